"""The same column of every type gives the same bytes, by every way in."""

import collections
import datetime as dt
import uuid
from decimal import Decimal

import bloomlab
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bloomlab import Filter, SystemFilter

TIME = dt.datetime(2024, 1, 31, 23, 59, 0, 250_000, dt.UTC)
NAIVE = TIME.replace(tzinfo=None)
TIMES = "2024-01-31 23:59:00.250\n1969-01-31 23:59:00.250\n"
# Each column, its own key type, and its keys as a person writes them.
COLUMNS = {
    "int8": (pa.array([-7, None, 42], "int8"), "int", "-7\n42\n"),
    "uint64": (pa.array([2**64 - 1, None], "uint64"), "int", f"{2**64 - 1}\n"),
    "double": (pa.array([7.0, None, float("nan"), 42.0]), "int", "7\n42\n"),
    "float": (pa.array([7.0, None], "float32"), "int", "7\n"),
    "half": (pa.array(np.array([7, np.nan], "f2")), "int", "7\n"),
    "whole": (pa.array([Decimal(7), None], pa.decimal128(38, 0)), "int", "7\n"),
    "cents": (pa.array([Decimal("-0.50"), Decimal("7.00")]), "decimal", "-.5\n7\n"),
    "bool": (pa.array([True, None, False]), "text", "true\nfalse\n"),
    "date": (pa.array([dt.date(1969, 12, 31), None]), "text", "1969-12-31\n"),
    "string": (pa.array(["zoë", None, "7"]), "text", "zoë\n7\n"),
    "empty": (pa.array(["a", "", None]), "text", None),
    "category": (pa.array(["b", None, "b"]).dictionary_encode(), "text", "b\n"),
    "binary": (pa.array([b"\0a", None]), "bytes", "\0a\n"),
}
for unit in ("ms", "us", "ns"):
    for zone, time in [(None, NAIVE), ("+05:00", TIME)]:
        times = pa.array([time, None, time.replace(1969)], pa.timestamp(unit, zone))
        COLUMNS[f"{unit} {zone}"] = (times, "text", TIMES)


def forms(column):
    yield from (column, list(column), column.to_pylist(), column.to_pandas())
    yield pd.Series(column, dtype=pd.ArrowDtype(column.type))
    yield list(column.to_pandas())
    yield column.to_numpy(zero_copy_only=False)
    if column.type != pa.float16():
        yield pl.from_arrow(column)


@pytest.mark.parametrize("name", COLUMNS)
def test_every_way_in_gives_the_same_bytes(name, command, tmp_path):
    column, key_type, lines = COLUMNS[name]
    pq.write_table(pa.table({"key": column}), tmp_path / "t.parquet")
    command("build t.parquet -o parquet.bloom --fpr 1e-9")
    expected = bloomlab.load(tmp_path / "parquet.bloom")
    assert expected.key_type == key_type
    if lines:
        command(f"build - -o lines.bloom --fpr 1e-9 --key-type {key_type}", lines)
        assert bloomlab.load(tmp_path / "lines.bloom") == expected
    # NumPy has no integers with gaps.
    for form in [column] if name == "uint64" else forms(column):
        assert Filter.from_keys(form, 1e-9) == expected, type(form)


def test_a_row_is_the_key_that_a_tuple_is(command, tmp_path):
    day = dt.date(2024, 1, 31)
    rows = [("ab", 7, day), ("a", None, day), (None, 8, day), ("", 9, day)]
    table = pa.table(list(zip(*rows, strict=True)), names=["tenant", "id", "day"])
    pq.write_table(table, tmp_path / "t.parquet")
    columns = "--column tenant --column id --column day"
    command(f"build t.parquet {columns} -o t.bloom --fpr 1e-9")
    expected, frame = bloomlab.load(tmp_path / "t.bloom"), pl.from_arrow(table)
    assert expected.key_type == "text,int,text"
    pandas, struct = table.to_pandas(), table.to_struct_array()
    times = pandas.assign(day="2024-01-31")
    for form in (rows, table, struct, list(struct), frame, frame.to_struct(), times):
        assert Filter.from_keys(form, 1e-9) == expected, type(form)
    assert list(pandas[expected.contains(pandas)].index) == [0, 3]
    assert table.filter(expected.contains(table))["id"].to_pylist() == [7, 9]
    assert frame.filter(expected.contains(pl.struct(pl.all()))).height == 2
    assert ("ab", 7.0, "2024-01-31") in expected and ("ab", None, day) not in expected
    for wrong in [("ab", "7", day), ("ab", 7), "ab"]:
        with pytest.raises(TypeError, match="tuples of text,int,text"):
            _ = wrong in expected
    assert ("a", "bc") not in Filter.from_keys([("ab", "c")], 1e-9)


def test_a_saved_filter_remembers_that_it_has_no_case():
    names = Filter.from_keys([("Zoë", 1)], 1e-9, key_type="caseless,int")
    assert ("ZOË", 1) in Filter.from_bytes(names.to_bytes())
    names = Filter.from_keys(pa.array(["Zoë"]), 1e-9, key_type="caseless")
    assert "ZOË" in names and names.contains(["zoË", "zoe"]) == [True, False]


def test_a_number_is_its_value_at_any_scale():
    prices = Filter.from_keys([Decimal("12.50"), 7], 1e-9)
    assert prices.contains([12.5, Decimal("12.500"), "1.25e1", 7.0]) == [True] * 4
    assert prices.contains(np.array([12.5, np.nan, 7])).tolist() == [True, False, True]


def test_a_uuid_is_its_bytes(command, tmp_path):
    id = uuid.UUID(int=7)
    pq.write_table(pa.table({"id": [id.bytes]}), tmp_path / "t.parquet")
    command("build t.parquet -o t.bloom --key-type uuid")
    for keys in ([id], [id.bytes], pa.array([id.bytes]), pd.Series([id])):
        built = Filter.from_keys(keys, key_type="uuid")
        assert built == bloomlab.load(tmp_path / "t.bloom")


def test_another_system_gets_no_value_that_it_would_hash_otherwise():
    for keys in ([True], [TIME], [(1, 2)], pa.array([Decimal("1.5")])):
        with pytest.raises(TypeError):
            SystemFilter.from_keys("spark", keys)


@pytest.mark.parametrize("variant", ["spectral", "cuckoo"])
def test_a_counter_gives_its_counts(variant):
    counter, counted = collections.Counter(a=5, b=0), Filter(99, 1e-6, variant)
    counted.update(counter)
    for it in (counted, Filter.from_keys(counter, 1e-6, variant)):
        assert it.counts(["a", "b"]) == [5, 0]
    assert counted.difference_update(counter) == 5 and "a" not in counted


def test_a_difference_is_a_set():
    assert bloomlab.diff(bloomlab.sketch([1]), [1, 7, 7]) == ([7], 0)
    assert bloomlab.diff(bloomlab.sketch([]), [1]) == ([1], 0)
    assert bloomlab.diff(bloomlab.sketch([(1, "a")]), [(1, "b")]) == ([(1, "b")], 1)


@pytest.mark.parametrize(
    "first,second",
    [
        (pa.array([5], pa.duration("s")), pa.array([5_000], pa.duration("ms"))),
        tuple(
            pa.array(["a"]).cast(pa.dictionary(codes, pa.string()))
            for codes in (pa.int8(), pa.int16())
        ),
        tuple(pl.Series([it], dtype=pl.Enum([it])) for it in "ab"),
    ],
)
def test_files_of_unlike_arrow_types_are_not_joined(first, second, command, tmp_path):
    for id, column in enumerate([first, second]):
        if isinstance(column, pl.Series):
            frame = pl.DataFrame({"id": [id], "other": column})
            frame.write_parquet(tmp_path / f"{id}.parquet")
        else:
            table = pa.table({"id": [id], "other": column})
            pq.write_table(table, tmp_path / f"{id}.parquet")
    command("dedup 0.parquet 0.parquet --column id -o same.parquet")
    assert pq.read_table(tmp_path / "same.parquet").equals(
        pq.read_table(tmp_path / "0.parquet")
    )
    try:
        command("dedup 0.parquet 1.parquet --column id -o both.parquet")
    except AssertionError as refusal:
        assert "Arrow types" in str(refusal)
    else:
        # Early Polars keeps an enum's values in the column itself.
        both = pq.read_table(tmp_path / "both.parquet")
        assert both["other"].to_pylist() == ["a", "b"] and isinstance(first, pl.Series)


@pytest.mark.parametrize(
    "column,cause", [(pa.array([5], pa.duration("s")), "durations"), ([[5]], "lists")]
)
def test_what_is_no_key_is_refused_by_both(column, cause, command, tmp_path):
    table = pa.table({"key": column})
    pq.write_table(table, tmp_path / "t.parquet")
    with pytest.raises(AssertionError, match=cause):
        command("build t.parquet --column key -o t.bloom")
    with pytest.raises(TypeError):
        Filter.from_keys(table["key"])
