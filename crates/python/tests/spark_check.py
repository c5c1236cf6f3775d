"""`bloomlab.spark` on real PySpark, in local mode. `scripts/check-spark.sh` runs it."""

import os
from decimal import Decimal

import numpy as np
import pytest
from bloomlab import Filter, SystemFilter
from bloomlab import spark as across
from pyspark import TaskContext
from pyspark.sql import SparkSession, functions
from test_advice import examples


@pytest.fixture(scope="module")
def spark():
    # Two threads, and three tries for each task.
    builder = SparkSession.builder.config("spark.ui.enabled", False)
    builder = builder.config("spark.driver.maxResultSize", "20m")
    builder = builder.config("spark.sql.session.timeZone", "Asia/Tokyo")
    start = builder.remote if os.environ.get("BLOOMLAB_CONNECT") else builder.master
    session = (
        start("local[2,3]").config("spark.sql.shuffle.partitions", 4).getOrCreate()
    )
    yield session
    session.stop()


@pytest.mark.parametrize("partitions", [1, 3, 17])
def test_the_bytes_are_one_machines(spark, partitions):
    words = spark.range(30_000).selectExpr("'wörd ' || nullif(id % 9000, 7) as word")
    expected = Filter.from_keys(f"wörd {id}" for id in range(9_000) if id != 7)
    assert across.build(words.repartition(partitions), "word") == expected


def test_a_retried_task_changes_nothing(spark, tmp_path):
    def failing_at_first(batches):
        yield from batches
        if TaskContext.get().attemptNumber() == 0:
            (tmp_path / "failed").touch()
            raise RuntimeError("this try is meant to fail")

    ids = spark.range(50_000, numPartitions=3).mapInArrow(failing_at_first, "id long")
    for variant in ("split-block", "counting"):
        built = across.build(ids, "id", variant=variant, capacity=50_000)
        assert built == Filter.from_keys(range(50_000), variant=variant)
    assert (tmp_path / "failed").exists()


def test_sparks_own_caps_do_not_apply(spark):
    built = across.build(
        spark.range(6_000_000, numPartitions=4), "id", 0.001, capacity=6_000_000
    )
    assert 8 * built.nbytes > 2**26
    assert built == Filter.from_keys(np.arange(6_000_000), 0.001)


def test_rows_pass_as_their_keys_do(spark):
    large = 2**60 + 1
    rows = spark.createDataFrame([(large,), (large + 1,), (None,)], "id long")
    for filter in (
        Filter.from_keys([large], 1e-9),
        SystemFilter.from_keys("spark", [large]),
    ):
        assert [row.id for row in across.where(rows, "id", filter).collect()] == [large]
    odd = across.where(rows, functions.col("id") % 2, Filter.from_keys([0], 1e-9))
    assert [row.id for row in odd.collect()] == [large + 1]


@pytest.mark.parametrize(
    "cell,key",
    [
        ("7.0D", 7),
        ("7BD", 7),
        ("12.50BD", Decimal("12.5")),
        ("true", True),
        ("''", ""),
        ("X'00ff'", b"\0\xff"),
        ("date '2024-01-31'", "2024-01-31"),
        ("timestamp '2024-01-31 23:59:00.25Z'", "2024-01-31 23:59:00.250"),
        ("timestamp_ntz '2024-01-31 23:59:00'", "2024-01-31 23:59:00"),
    ],
)
def test_a_value_is_the_key_that_it_is_anywhere(spark, cell, key):
    rows = spark.range(2).selectExpr(f"if(id = 0, {cell}, null) as cell", "id")
    for columns, expected in [("cell", key), (["cell", "id"], (key, 0))]:
        built = across.build(rows, columns, 1e-9)
        assert built == Filter.from_keys([expected], 1e-9)
        assert across.where(rows, columns, built).collect() == rows.collect()[:1]


def test_keys_are_counted_as_the_filter_tells_them_apart(spark):
    words = [f"{case}{id}" for id in range(500) for case in ("a", "A")]
    rows = spark.createDataFrame([(it,) for it in words], "word string")
    caseless = across.build(rows, "word", key_type="caseless")
    assert caseless == Filter.from_keys(words, key_type="caseless")
    if spark.version >= "4":
        collated = rows.selectExpr("word collate UTF8_LCASE as word")
        assert across.build(collated, "word") == Filter.from_keys(words)


def test_what_cannot_work_is_refused(spark):
    ids = spark.range(5_000)
    with pytest.raises(TypeError, match="holds strings"):
        across.where(ids, "id", Filter.from_keys(["1"]))
    with pytest.raises(TypeError, match="List"):
        across.build(ids, functions.array("id"))
    with pytest.raises(TypeError, match="cannot be merged"):
        across.build(ids, "id", variant="ribbon")
    with pytest.raises(ValueError, match="Spark cannot pass"):
        across.build(ids, "id", capacity="3B")
    with pytest.raises(Exception, match="promised for 3,000 keys"):
        across.build(ids, "id", capacity=3_000)
    assert not across.build(ids.limit(0), "id")


def test_the_manuals_example_runs(spark):
    (example,) = [it for it in examples("docs/python.md") if "spark" in it]
    exec(example, {"spark": spark})  # noqa: S102
