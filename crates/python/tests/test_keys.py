"""One key means the same by every route, and a wrong one is an error."""

import array
import decimal
import enum
import ipaddress
import subprocess
import sys
import tracemalloc
import uuid

import bloomlab
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from bloomlab import Filter

# More than one piece, so that rows and answers must line up across them.
IDS = [(row * 7) % 101 for row in range(40_000)]
WORDS = [f"wörd {id}" * (id % 5) for id in IDS]
INTEGER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def with_nulls(keys):
    return [None if row % 3 == 1 else key for row, key in enumerate(keys)]


def integer_columns(keys):
    for name in INTEGER_TYPES + ["float32", "float64", "float16", pa.decimal128(21, 0)]:
        yield pa.array(keys).cast(name)
    yield pd.Series(keys)
    yield pd.Series(keys, dtype="Int32")
    yield pd.Series(keys, dtype="int64[pyarrow]")
    yield pd.array(keys, dtype="UInt64")
    yield pl.Series(keys, dtype=pl.UInt16)
    yield np.array(keys, dtype=float)
    yield np.ma.array([key or 0 for key in keys], mask=[key is None for key in keys])
    if None not in keys:
        yield from (
            np.array(keys, name) for name in [*INTEGER_TYPES, ">i8", ">u2", "f2"]
        )
        yield np.array(keys[::-1])[::-1]
        yield np.repeat(keys, 3)[::3]
        yield np.rec.fromarrays([np.array(keys, "i1"), keys]).f1
        yield array.array("i", keys)
        yield [np.int32(key) for key in keys]


def string_columns(keys):
    for name in ["string", "large_string", "string_view"]:
        yield pa.array(keys, name)
    encoded = [key if key is None else key.encode() for key in keys]
    for name in ["binary", "large_binary", "binary_view"]:
        yield pa.array(encoded, name)
    yield from (
        pd.Series(keys, dtype=it) for it in ["string[pyarrow]", "string", object]
    )
    yield from (pl.Series(keys, dtype=it) for it in [pl.String, pl.Categorical])
    yield encoded
    if None not in keys:
        yield from (np.array(keys, it) for it in [str, ">U60"])
        if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
            yield np.array(keys, np.dtypes.StringDType())
        yield np.array(encoded)


def any_columns(keys):
    whole = pa.array(keys)
    yield from (iter(keys), tuple(keys), np.array(keys, object), pd.Index(keys))
    yield whole.dictionary_encode()
    yield whole.dictionary_encode(null_encoding="encode")
    yield pa.array(keys[:3] + keys + keys[:5])[3:-5]
    yield pa.chunked_array([whole[:5], whole[5:5], whole[5:]])
    yield pl.concat([pl.Series(keys[:9]), pl.Series(keys[9:])], rechunk=False)
    yield pd.Series(keys, dtype="category")


def listed(mask):
    return mask.to_pylist() if isinstance(mask, pa.Array) else list(mask)


@pytest.mark.parametrize("holes", [list, with_nulls])
@pytest.mark.parametrize("keys,own", [(IDS, integer_columns), (WORDS, string_columns)])
def test_every_column_gives_the_lists_filter_and_answers(keys, own, holes):
    members, keys = set(keys[:30]), holes(keys)
    known = Filter.from_keys(members, 1e-12)
    expected = Filter(200, 1e-12)
    expected.update(set(keys) - {None})
    for columns in (own, any_columns):
        for asked, added in zip(columns(keys), columns(keys), strict=True):
            mask = listed(known.contains(asked))
            assert mask == [key in members for key in keys], type(asked)
            built = Filter(200, 1e-12, key_type=expected.key_type)
            built.update(added)
            assert built == expected, type(added)


def test_a_mask_is_of_the_columns_own_library():
    known, ids = Filter.from_keys([1, 3], 1e-9, "cuckoo"), [1, 2, 3]
    frame = pd.DataFrame({"id": ids}, index=[9, 8, 7])
    assert list(frame[known.contains(frame["id"])].index) == [9, 7]
    assert list(np.array(ids)[known.contains(np.array(ids))]) == [1, 3]
    table = pa.table({"id": ids})
    assert table.filter(known.contains(table["id"]))["id"].to_pylist() == [1, 3]
    eager = pl.DataFrame({"id": [*ids, None]})
    assert eager.filter(known.contains(eager["id"]))["id"].to_list() == [1, 3]
    lazy = eager.lazy().filter(~known.contains(pl.col("id")))
    assert lazy.collect()["id"].to_list() == [2, None]
    assert eager.select(known.counts(pl.col("id")))["id"].to_list() == [1, 0, 1, 0]
    assert known.counts(frame["id"]).to_dict() == {9: 1, 8: 0, 7: 1}
    sketch = bloomlab.sketch([1, 3])
    for column in (frame["id"], frame["id"].to_numpy(), eager["id"], pd.Index(ids)):
        assert list(bloomlab.diff(sketch, column).they_lack) == [2]


def test_an_integer_is_its_value():
    five = enum.IntEnum("Five", {"FIVE": 5}).FIVE
    known = Filter.from_keys([5, -1, 2**63], 1e-12)
    for key in (5.0, np.int32(5), np.float32(5), pa.scalar(5), five, np.uint64(2**63)):
        assert key in known
    assert known.contains(np.array([-1, 5], "i1")).all() and 2**64 - 1 not in known
    assert known.contains(np.array([2**63, 2**64 - 1], "u8")).tolist() == [True, False]
    with pytest.raises(OverflowError):
        known.contains([2**64])


def test_nulls_are_skipped_and_never_match():
    for key in ("a", 1):
        full = Filter(64, bits_per_key=1)
        full.update([key * (row + 1) for row in range(2_000)])
        for null in (None, float("nan"), pd.NA, np.float32("nan"), pa.scalar(None)):
            assert null not in full and not full.add(null)
        for blank in (pa.nulls(2), pl.Series([None, None]), np.full(2, np.nan)):
            assert listed(full.contains(blank)) == [False, False]


@pytest.mark.parametrize(
    "keys",
    [
        ["5"],
        [b"5"],
        [5.5],
        [2.0**53],
        [float("inf")],
        [np.float32(2**24)],
        [True],
        [np.True_],
        [(5,)],
        [decimal.Decimal("5.5")],
        [(5, 5)],
        [((5, 5), 5)],
        [np.timedelta64(5)],
        [np.array([5])],
        "55",
        b"55",
        5,
        np.array([5.5]),
        np.array([2**24], "f4"),
        np.array([True]),
        np.array([5j]),
        np.array([[5]]),
        np.array(["2024"], "datetime64[ns]"),
        np.array(["5"]),
        pa.array([], pa.string()),
        pa.array([2.0**60]),
        pa.array([5], pa.date32()),
        pa.array([[5]]),
        pa.table({"id": [5]}),
        pd.DataFrame({5: [5]}),
        pd.Series(pd.to_datetime([5])),
        pd.Series(pd.period_range("2024", periods=1)),
        pl.Series([True]),
        pl.Series(["5"]),
        pl.Series([5], dtype=pl.Time),
    ],
    ids=repr,
)
def test_a_wrong_key_is_a_type_error_and_never_a_miss(keys):
    ids = Filter(10, key_type="int")
    for call in (ids.contains, ids.update, ids.add_each):
        with pytest.raises(TypeError):
            call(keys)
    if isinstance(keys, list):
        with pytest.raises(TypeError):
            _ = keys[0] in ids
    assert not ids


def test_the_first_key_settles_the_type():
    seen = Filter(10)
    assert 5 not in seen and seen.contains(["5"]) == [False] and seen.key_type is None
    with pytest.raises(TypeError):
        seen.update(iter(["a", 5]))
    assert "a" in seen and seen.key_type == "text"
    with pytest.raises(TypeError):
        seen.add(5)


def test_uuids_and_addresses_are_one_key_as_objects_and_as_text():
    id, address = uuid.UUID(int=7), ipaddress.ip_address("10.0.0.7")
    ids, addresses = Filter.from_keys([id], 1e-9), Filter.from_keys([address], 1e-9)
    assert str(id).upper() in ids and "::ffff:a00:7" in addresses
    raw = pa.array([id.bytes], pa.binary(16))
    for column in (pa.array([str(id)]), raw, [id.bytes], np.array([id.hex])):
        assert listed(ids.contains(column)) == [True]
    with pytest.raises(ValueError):
        ids.contains(["alice"])


def test_a_column_is_not_copied():
    ids, seen = np.arange(2_000_000), Filter(2_000_000)
    columns = [
        ids,
        ids[::2],
        pd.Series(ids),
        pa.array(ids),
        pd.Series(ids, dtype="Int64"),
    ]
    seen.update(pd.Series([1], dtype="Int64"))
    tracemalloc.start()
    for column in columns:
        seen.update(column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < ids.nbytes / 10


def test_no_other_library_is_needed():
    program = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["pyarrow", "polars"]))
        import bloomlab
        known = bloomlab.Filter.from_keys(range(9), 1e-9)
        assert known.contains({8}) == [True] and "numpy" not in sys.modules
        import pandas as pd
        ids = pd.Series([8, None, 9], dtype="Int64")
        assert known.contains(ids).tolist() == [True, False, False]
    """
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_digest_that_numpy_would_cut_is_refused():
    with pytest.raises(TypeError, match="zeros"):
        Filter.from_keys(np.array([b"\xff\x00"], "S2"))
