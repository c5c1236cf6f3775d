"""Filters as sets."""

import collections
import copy
import datetime
import functools
import operator
import pickle
import random

import bloomlab
import pytest
from bloomlab import Filter, FullError


def having(*abilities):
    rows = bloomlab.variants()
    return [row["variant"] for row in rows if all(row[it] for it in abilities)]


@pytest.mark.parametrize("variant", having())
def test_every_variant_holds_its_keys_at_its_rate(variant):
    known = Filter.from_keys(range(20_000), fpr=0.01, variant=variant)
    assert all(known.contains(range(20_000))) and 19_999 in known
    assert sum(known.contains(range(20_000, 120_000))) < 1_150
    for twin in (pickle.loads(pickle.dumps(known)), known.copy(), copy.deepcopy(known)):
        assert twin == known and twin is not known
    assert known.variant == variant and variant in repr(known)


@pytest.mark.parametrize("variant", having("insert", "remove"))
def test_changes_agree_with_a_counter(variant):
    held, model = Filter(2_000, 1e-9, variant), collections.Counter()
    rng = random.Random(1)
    for _ in range(3_000):
        key = f"key {rng.randrange(600)}"
        if rng.random() < 0.6:
            assert held.add(key) == (model[key] == 0)
            model[key] += 1
        else:
            assert held.discard(key) == (model[key] > 0)
            model -= {key: 1}
    if "count" in held.abilities:
        assert held.counts(list(model)) == list(model.values())
    assert held.difference_update(model.elements()) == model.total()
    assert not held
    with pytest.raises(KeyError):
        held.remove("key 1")


@pytest.mark.parametrize("variant", having("insert", "merge"))
def test_a_union_is_the_filter_of_both(variant):
    def part(keys):
        filter = Filter(1_000, variant=variant)
        filter.update(keys)
        return filter

    parts = [part([]), part(range(400)), part([]), part(range(400, 900))]
    whole = functools.reduce(operator.or_, parts)
    assert all(whole.contains(range(900))) and not parts[0]
    with pytest.raises(FullError, match="larger capacity"):
        whole |= part(range(1_000, 1_900))
    assert whole == parts[1] | parts[3]


def test_intersection_clear_and_update_from_a_filter():
    left, right = Filter(1_000, 1e-6), Filter(1_000, 1e-6)
    left.update(["a", "c"])
    right.update(["c", "d"])
    assert (left & right).contains(["a", "c", "d"]) == [False, True, False]
    left.update(right)
    left |= left
    assert "d" in left and left != right and left != {"d"}
    left.clear()
    assert not left and left.key_type == "text"
    with pytest.raises(TypeError):
        hash(left)
    with pytest.raises(ValueError, match="different designs"):
        _ = left | Filter(5_000)


def test_passing_the_promise_raises_and_denies_no_member():
    seen = Filter(1_000)
    with pytest.raises(FullError):
        seen.update(range(50_000))
    with pytest.raises(FullError):
        seen.add(50_000)
    assert all(seen.contains(range(50_001)))
    with pytest.raises(FullError):
        Filter(1_000, variant="cuckoo").update(range(2_000))
    grown = Filter(1_000, variant="scalable")
    grown.update(range(50_000))
    assert grown.implied_fpr() < 0.01


def test_add_each_marks_first_occurrences():
    assert Filter(100, 1e-9).add_each([1, 2, None, 1]) == [True, True, False, False]


def test_counts_are_weights():
    keys, counts = ["a", None, "b"], [5, 9, 70_000]
    visits = Filter(100, 1e-6, "spectral")
    visits.update(keys, counts)
    assert visits.counts(keys) == [5, 0, 70_000]
    assert Filter.from_keys(keys, 1e-6, "cuckoo", counts=counts).count("b") == 70_000
    with pytest.raises(ValueError):
        visits.update(["a"], [1, 2])


def test_a_call_that_the_variant_lacks_is_a_type_error():
    known = Filter.from_keys([1], variant="ribbon")
    for call in (known.add, known.remove, known.count, known.advance):
        with pytest.raises(TypeError, match="ribbon"):
            call(1)
    with pytest.raises(TypeError, match="from_keys"):
        Filter(10, variant="fuse")


def test_windows_forget():
    last = Filter(1_000, 1e-9, "window")
    last.update(range(5_000))
    assert all(last.contains(range(4_000, 5_000))) and 7 not in last

    hour = Filter(100, 1e-9, window=datetime.timedelta(hours=1))
    hour.advance(0)
    hour.add("alice")
    hour = pickle.loads(pickle.dumps(hour))
    hour.advance(3_600)
    assert "alice" in hour
    hour.advance(datetime.timedelta(hours=2))
    assert "alice" not in hour


def test_a_window_follows_the_clock_until_it_is_given_a_time():
    old = Filter(100, 1e-9, window=60)
    old.advance(0)
    old.add("alice")
    assert "alice" in old and "alice" not in Filter.from_bytes(old.to_bytes())

    running = Filter(100, window=60)
    running.add("alice")
    with pytest.raises(ValueError, match="before anything else"):
        running.advance(5)


def test_an_exact_filter_passes_no_excluded_key():
    bad = Filter.from_keys(
        range(2_000), exclude=iter(range(2_000, 90_000)), closed=True
    )
    assert bad.contains(range(90_000)) == [key < 2_000 for key in range(90_000)]
    with pytest.raises(ValueError, match='"b" is both'):
        Filter.from_keys(["a", "b"], exclude=["b"])
    with pytest.raises(TypeError):
        Filter.from_keys(["1"], exclude=[1])


def test_a_sketch_finds_the_difference():
    sketch = bloomlab.sketch(range(50_000), differences=20)
    assert len(sketch) < 2_000
    assert bloomlab.diff(sketch, iter(range(3, 50_002))) == ([50_000, 50_001], 3)
    with pytest.raises(ValueError, match="more differences"):
        bloomlab.diff(sketch, range(40_000))
    with pytest.raises(TypeError):
        bloomlab.diff(sketch, ["1"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: Filter(-1),
        lambda: Filter(1.5),
        lambda: Filter(10, 0),
        lambda: Filter(10, 1),
        lambda: Filter(10, float("nan")),
        lambda: Filter(10, 1e-30),
        lambda: Filter(2**64 - 1),
        lambda: Filter(10**15),
        lambda: Filter(10, bits_per_key=float("inf")),
        lambda: Filter(10, bits_per_key=-1),
        lambda: Filter(10, variant="standard:k=0"),
        lambda: Filter(10, variant="cukoo"),
        lambda: Filter(10, window=0),
        lambda: Filter(10, window=-1),
        lambda: Filter(10, window=1e300),
        lambda: Filter(10, hash="md5"),
        lambda: Filter(10, key_type="fields"),
        lambda: Filter.from_bytes(b"nonsense"),
        lambda: Filter.from_bytes(Filter(10).to_bytes()[:-1]),
        lambda: bloomlab.diff(b"", [1]),
        lambda: bloomlab.SystemFilter("rocksdb", 10),
        lambda: bloomlab.SystemFilter.from_bytes("guava", b"\1"),
        lambda: bloomlab.size(10, 2),
        lambda: bloomlab.pick(10, needs="fly"),
        lambda: bloomlab.pick(10, optimize="cost"),
        lambda: bloomlab.pick(10, hit_rate=2),
    ],
)
def test_bad_arguments_get_an_ordinary_error(make):
    with pytest.raises((ValueError, MemoryError)):
        make()
