"""Building a filter across a Spark cluster, and filtering by one. It needs PySpark 3.5
or later, in its classic mode or through Connect, and bloomlab on every worker."""

import copy
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import DataType, StringType, StructType, TimestampType

from ._native import Filter, SystemFilter, _capacity_for, variants

__all__ = ["build", "where"]

_Columns: TypeAlias = str | Column | Sequence[str | Column]

# A JVM array, and so a task's result, holds no more.
_MOST_BYTES = 2**31 - 2**20
# The partitions' filters are merged by so many tasks, and then by one.
_MERGERS = 8


def _keys(df: DataFrame, columns: _Columns) -> Column:
    """One column, or a struct of several."""
    listed: Sequence[Any] = columns if isinstance(columns, list | tuple) else [columns]
    fields = [df[it] if isinstance(it, str) else it for it in listed]
    if len(fields) == 1:
        return fields[0]
    return functions.struct(*(it.alias(f"_{at}") for at, it in enumerate(fields)))


def _arrow_type(own: DataType) -> Any:
    # Releases of PySpark differ in how they are told a timestamp's zone.
    if isinstance(own, StructType):
        return pa.struct([(it.name, _arrow_type(it.dataType)) for it in own])
    if isinstance(own, TimestampType):
        return pa.timestamp("us", "UTC")
    return to_arrow_type(own)


def _no_keys(df: DataFrame, keys: Column) -> Any:
    """An empty column of the keys' type, to have that checked before any job starts."""
    return pa.array([], _arrow_type(df.select(keys).schema[0].dataType))


def _as_compared(keys: DataFrame, key_type: str | None) -> DataFrame:
    """Each field as a filter tells it from others, whatever its collation."""
    if isinstance(keys.schema[0].dataType, StructType):
        keys = keys.select("key.*")
        keys = keys.toDF(*(f"_{at}" for at in range(len(keys.columns))))
    names = (key_type or "").replace(" ", "").split(",")
    fields = []
    for at, field in enumerate(keys.schema):
        cells = keys[field.name]
        if isinstance(field.dataType, StringType):
            if names[min(at, len(names) - 1)] == "caseless":
                cells = functions.lower(cells)
            cells = cells.cast("binary")
        fields.append(cells.alias(field.name))
    return keys.select(fields).dropna()


def _batch_of(part: Filter | None) -> Iterator[Any]:
    if part:
        yield pa.record_batch([pa.array([part.to_bytes()])], ["part"])


def _merge(batches: Iterable[Any]) -> Iterator[Any]:
    parts = (Filter.from_bytes(it.as_py()) for batch in batches for it in batch[0])
    first = next(parts, None)
    return _batch_of(first and reduce(operator.ior, parts, first))


def build(
    df: DataFrame,
    column: _Columns,
    fpr: float | str = 0.01,
    variant: str = "standard",
    *,
    capacity: int | str | None = None,
    key_type: str | None = None,
    seed: int = 0,
) -> Filter:
    """A filter of a column's keys, built by partition and merged in a tree.

    A list of columns is one key of all. Unless `capacity` is given, the keys are counted
    first. The variant must be one that merges. A Bloom filter's bytes are those that one
    machine would build.
    """
    keys = df.select(_keys(df, column).alias("key"))
    abilities = _variants_by_name().get(variant.partition(":")[0].strip().lower())
    if abilities is not None and not abilities["merge"]:
        merging = [name for name, it in _variants_by_name().items() if it["merge"]]
        raise TypeError(f"{variant} cannot be merged; these can: {', '.join(merging)}")
    Filter(1, key_type=key_type).contains(_no_keys(keys, keys["key"]))
    if capacity is None:
        stored = _as_compared(keys, key_type)
        copies = stored.groupBy(stored.columns).count()
        tally = copies.withColumnRenamed("count", "n").groupBy("n").count().collect()
        capacity = _capacity_for(variant, [(row[0], row[1]) for row in tally])

    def empty() -> Filter:
        return Filter(capacity, fpr, variant, key_type=key_type, seed=seed)

    whole = empty()
    if whole.nbytes > _MOST_BYTES:
        raise ValueError(
            f"Spark cannot pass a filter of {whole.nbytes:,} bytes between tasks; "
            "split the keys among several, or raise fpr"
        )

    def fill(batches: Iterable[Any]) -> Iterator[Any]:
        part = empty()
        for batch in batches:
            part.update(batch.column(0))
        return _batch_of(part)

    parts = keys.mapInArrow(fill, "part binary")
    for tasks in (_MERGERS, 1):
        parts = parts.repartition(tasks).mapInArrow(_merge, "part binary")
    rows = parts.collect()
    return Filter.from_bytes(rows[0].part) if rows else whole


def _variants_by_name() -> dict[str, dict[str, Any]]:
    return {row["variant"]: row for row in variants()}


def where(df: DataFrame, column: _Columns, filter: Filter | SystemFilter) -> DataFrame:
    """The rows whose key may be in the filter, which is sent as it now stands."""
    keys = _keys(df, column)
    filter.contains(_no_keys(df, keys))
    # Spark Connect pickles a function only when its query runs.
    sent = copy.copy(filter)

    def passes(cells: pa.Array) -> pa.Array:
        return sent.contains(cells)

    def passing(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            *cells, key = batch.columns
            rows = pa.record_batch(cells, batch.schema.names[:-1])
            yield rows.filter(passes(key))

    if arrow_udf := getattr(functions, "arrow_udf", None):
        return df.filter(arrow_udf(passes, "boolean")(keys))
    # Before 4.1, only whole rows reach Python with their types unchanged.
    return df.select("*", keys.alias("_bloomlab_key")).mapInArrow(passing, df.schema)
