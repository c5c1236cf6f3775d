"""A call that fails loses no answer, and nothing crashes the interpreter."""

import pickle

import bloomlab
import numpy as np
import pyarrow as pa
import pytest
from bloomlab import Filter, FullError


def failing():
    yield from ["a", "b", "a"]
    raise OSError("the connection is lost")


@pytest.mark.parametrize(
    "keys,error,new",
    [
        (failing, OSError, [True, True, False]),
        (lambda: ["a", "a", 5, "b"], TypeError, [True, False, False, False]),
    ],
)
def test_an_error_carries_the_mask(keys, error, new):
    with pytest.raises(error) as raised:
        Filter(99, 1e-9).add_each(keys())
    assert raised.value.new == new and raised.value.reached in (2, 3)


@pytest.mark.parametrize("variant", ["standard", "cuckoo", "quotient"])
def test_a_full_filter_says_which_keys_it_took(variant):
    seen, ids = Filter(20_000, 1e-9, variant), np.arange(50_000)
    with pytest.raises(FullError) as raised:
        seen.add_each(ids)
    new, held = raised.value.new, seen.contains(ids)
    assert new[:20_000].all() and held[new].all()
    assert held[: raised.value.reached].all() and not new[raised.value.reached :].any()
    assert (held & ~new).sum() <= (50 if variant == "standard" else 0)


def test_an_overfull_window_says_whether_a_key_was_new():
    recent = Filter(100, 1e-9, window=3600)
    with pytest.raises(FullError):
        recent.update(range(150))
    for new in (True, False):
        with pytest.raises(FullError) as raised:
            recent.add(999)
        assert raised.value.new is new


def test_a_damaged_mapped_file_is_never_passed_on(tmp_path):
    sound = Filter.from_keys(range(50_000))
    damaged = bytearray(sound.to_bytes())
    damaged[9_000:19_000] = bytes(10_000)
    (tmp_path / "f").write_bytes(damaged)
    mapped = bloomlab.load(tmp_path / "f", mmap=True)
    for call in (
        lambda: mapped.save(tmp_path / "g"),
        lambda: mapped.copy().to_bytes(),
        lambda: pickle.dumps(mapped),
        lambda: sound | mapped,
    ):
        with pytest.raises(ValueError, match="damaged"):
            call()


def damaged_columns():
    def buffer(numbers):
        return pa.py_buffer(np.array(numbers, "i4"))

    data = pa.py_buffer(b"abcdefgh")
    for middle in (2**30, -(2**30)):
        parts = [None, buffer([0, middle, 8]), data]
        strings = pa.Array.from_buffers(pa.string(), 2, parts)
        yield from (strings, pa.table([strings, [1, 2]], names=["a", "b"]))
        yield pa.DictionaryArray.from_arrays([0, 1], strings)
    yield pa.DictionaryArray.from_arrays([0, 9], ["a", None], safe=False)


def test_a_damaged_column_is_an_error():
    for column in damaged_columns():
        for call in (Filter(9).contains, Filter(9).update, bloomlab.sketch):
            with pytest.raises(ValueError):
                call(column)


def test_an_answer_that_no_memory_would_hold_is_an_error():
    with pytest.raises(MemoryError):
        Filter(9).contains(np.broadcast_to(np.int64(1), 10**15))
