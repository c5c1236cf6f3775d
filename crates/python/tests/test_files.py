"""Files, which are those of Rust and of the command."""

import io
import pickle
import uuid

import bloomlab
import pytest
from bloomlab import Filter, FullError, SystemFilter
from conftest import ROOT

WORDS = [f"kéy {row % 900}" for row in range(1_000)]
LINES = "".join(f"{word}\n" for word in WORDS)


@pytest.mark.parametrize("row", bloomlab.variants(), ids=lambda row: row["variant"])
def test_the_command_builds_the_same_bytes(row, command, tmp_path):
    variant = row["variant"]
    command(f"build - -o theirs.bloom --variant {variant} --fpr 0.1%", LINES)
    Filter.from_keys(WORDS, "0.1%", variant).save(tmp_path / "ours.bloom")
    ours, theirs = (tmp_path / f"{name}.bloom" for name in ("ours", "theirs"))
    assert ours.read_bytes() == theirs.read_bytes()
    assert bloomlab.load(theirs, mmap=True) == bloomlab.load(str(theirs))


@pytest.mark.parametrize(
    "key_type,written,key",
    [("int", "-7", -7), ("hex", "00ff", b"\0\xff"), ("ip", "::1", "0::1")],
)
def test_typed_keys_cross_both_ways(key_type, written, key, command, tmp_path):
    command(f"build - -o theirs.bloom --key-type {key_type} --fpr 1e-9", written)
    assert key in bloomlab.load(tmp_path / "theirs.bloom")
    Filter.from_keys([key], key_type=key_type).save(tmp_path / "ours.bloom")
    assert command("query ours.bloom", written) == f"{written}\n"


def test_released_files_open():
    files = list((ROOT / "crates/bloomlab/tests/golden").glob("*.bloom"))
    assert len(files) > 20
    for path in files:
        filter = bloomlab.load(path)
        assert (-100 if filter.key_type == "int" else "kéy 1") in filter


def test_a_fault_in_a_file_is_named_and_loses_nothing(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("these are not to be lost")
    for filter in (Filter(10), SystemFilter("guava", 10)):
        with pytest.raises(FileExistsError):
            filter.save(notes)
    assert notes.read_text() == "these are not to be lost"
    with pytest.raises(ValueError, match="not a bloomlab filter"):
        bloomlab.load(notes)
    with pytest.raises(FileNotFoundError, match="missing"):
        bloomlab.load(tmp_path / "missing")


def test_an_empty_filter_is_still_untyped_after_pickling():
    assert pickle.loads(pickle.dumps(Filter(10))).add(5)


def test_a_secret_is_random_and_never_shown():
    assert Filter(10, hash="siphash") != Filter(10, hash="siphash")
    assert "98765" not in repr(Filter(10, hash="siphash", seed=98765))


@pytest.mark.parametrize(
    "system", ["guava", "spark", "spark-v1", "parquet", "redis-bloom", "redis-cuckoo"]
)
def test_other_systems_bytes_are_the_commands(system, command, tmp_path):
    command(f"build - -o theirs --for {system} --fpr 1%", LINES)
    theirs = SystemFilter.load(system, tmp_path / "theirs")
    assert SystemFilter.from_keys(system, WORDS).to_bytes() == theirs.to_bytes()
    assert (
        all(pickle.loads(pickle.dumps(theirs)).contains(WORDS)) and WORDS[0] in theirs
    )


def test_another_systems_filter_keeps_its_rate_and_its_type(tmp_path):
    left, right = SystemFilter("guava", 1_000), SystemFilter("guava", 1_000)
    left.update(range(500))
    right.add(999)
    left |= right
    left.save(tmp_path / "ids")
    assert 999 in left
    with pytest.raises(TypeError):
        left.add("1")
    with pytest.raises(TypeError, match="64-bit integers"):
        SystemFilter.load("guava", tmp_path / "ids").contains(map(str, range(500)))
    left.update(range(5_000))
    with pytest.raises(FullError):
        left.save(tmp_path / "ids")
    assert SystemFilter.load("guava", tmp_path / "ids").implied_fpr() < 0.01

    key = bytes(range(16))
    block = SystemFilter.from_keys("bip158", [b"script"], siphash_key=key)
    assert b"script" in pickle.load(io.BytesIO(pickle.dumps(block)))


def test_another_systems_filter_keeps_its_type_through_pickle_and_merge():
    key = uuid.UUID(int=7)
    ids = pickle.loads(pickle.dumps(SystemFilter.from_keys("parquet", [key])))
    assert str(key) in ids
    with pytest.raises(TypeError):
        ids |= SystemFilter.from_keys("parquet", [str(key)])
