"""Building a filter across a Spark cluster, and filtering by one. It needs PySpark 4.1
or later, and bloomlab on every worker."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql.pandas.functions import ArrowUDFType, arrow_udf
from pyspark.sql.pandas.types import to_arrow_type

from ._native import Filter, SystemFilter, variants

__all__ = ["build", "where"]

# A JVM array, and so a task's result, holds no more.
_MOST_BYTES = 2**31 - 2**20


def _column(df: DataFrame, column: str | Column) -> Column:
    return df[column] if isinstance(column, str) else column


def _no_keys(df: DataFrame, keys: Column) -> Any:
    """An empty column of the keys' type, to have that checked before any job starts."""
    return pa.array([], to_arrow_type(df.select(keys).schema[0].dataType))


def build(
    df: DataFrame,
    column: str | Column,
    fpr: float | str = 0.01,
    variant: str = "standard",
    *,
    capacity: int | str | None = None,
    seed: int = 0,
) -> Filter:
    """A filter of a column's keys, built by partition and merged in a tree.

    Unless `capacity` is given, the keys are counted first. The variant must be one that
    merges. A Bloom filter's bytes are those that one machine would build.
    """
    keys = df.select(_column(df, column).alias("key"))
    abilities = _variants_by_name().get(variant.partition(":")[0].strip().lower())
    if abilities is not None and not abilities["merge"]:
        merging = [name for name, it in _variants_by_name().items() if it["merge"]]
        raise TypeError(f"{variant} cannot be merged; these can: {', '.join(merging)}")
    no_keys = _no_keys(keys, keys["key"])
    Filter(1).contains(no_keys)
    if capacity is None:
        # Where copies of a key are stored, each may take room.
        stored = keys if abilities and abilities["remove"] else keys.distinct()
        capacity = stored.dropna().count()

    whole = Filter(capacity, fpr, variant, seed=seed)
    if whole.nbytes > _MOST_BYTES:
        raise ValueError(
            f"Spark cannot pass a filter of {whole.nbytes:,} bytes between tasks; "
            "split the keys among several, or raise fpr"
        )

    def fill(batches: Iterable[Any]) -> Iterator[Any]:
        part = Filter(capacity, fpr, variant, seed=seed)
        for batch in batches:
            part.update(batch.column(0))
        if part.key_type is not None:
            yield pa.record_batch([pa.array([part.to_bytes()])], ["part"])

    def merge(left: Filter | None, right: Filter | None) -> Filter | None:
        if left is None or right is None:
            return right if left is None else left
        left |= right
        return left

    parts = keys.mapInArrow(fill, "part binary").rdd
    filters = parts.map(lambda row: Filter.from_bytes(row.part))
    merged: Filter | None = filters.treeAggregate(None, merge, merge, depth=3)
    return whole if merged is None else merged


def _variants_by_name() -> dict[str, dict[str, Any]]:
    return {row["variant"]: row for row in variants()}


def where(
    df: DataFrame, column: str | Column, filter: Filter | SystemFilter
) -> DataFrame:
    """The rows whose key may be in the filter, which is broadcast as it now stands."""
    keys = _column(df, column)
    filter.contains(_no_keys(df, keys))
    shared = df.sparkSession.sparkContext.broadcast(filter)

    def passes(cells: pa.Array) -> pa.Array:
        return shared.value.contains(cells)

    return df.filter(arrow_udf(passes, "boolean", ArrowUDFType.SCALAR)(keys))
