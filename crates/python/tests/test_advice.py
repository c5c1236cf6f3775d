"""`variants`, `size` and `pick`, and the manual."""

import doctest
import re

import bloomlab
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT


def test_rows_make_a_data_frame():
    sizes = bloomlab.size(1e6, fpr=0.01)
    picks = bloomlab.pick("1M", fpr="1%", needs=["remove"])
    settings = bloomlab.pick(108_000, system="parquet")
    for rows in (bloomlab.variants(), sizes, picks, settings):
        assert pl.DataFrame(rows).shape == pd.DataFrame(rows).shape
        assert all(row.keys() == rows[0].keys() for row in rows)
    assert sizes[0]["bytes"] == bloomlab.Filter(1_000_000).nbytes
    assert picks[0]["variant"].startswith("cuckoo") and "pick" in picks[0]["roles"]
    assert any(row["skipped_reason"] == "lacks remove" for row in picks)
    assert settings[0]["predicted_fpr"] <= 0.01 < settings[1]["predicted_fpr"]


@pytest.mark.parametrize("needs", [[], "remove", ["count", "merge"], "grow", "expire"])
def test_the_code_for_each_design_builds_it(needs):
    keys = range(3_000)
    for row in bloomlab.pick(len(keys), 0.001, needs):
        if row["rank"]:
            built = eval(row["python"], {"bloomlab": bloomlab, "keys": keys})
            assert built.design == row["design"] and built.fpr == 0.001


@pytest.mark.parametrize(
    "request_",
    [
        {"fpr": 1e-6, "max_memory": "1MB"},
        {"max_memory": 1_000},
        {"needs": ["intersect", "remove"]},
        {"needs": "count", "variants": "spectral-banded"},
        {"needs": "expire", "rough_counts": True},
        {"needs": "remove", "variants": "standard"},
        {"needs": "remove", "system": "parquet"},
        {"system": "postgres-brin"},
        {"system": "clickhouse", "values_per_query": 500},
        {"levels": 4, "fpr": 1e-4, "max_memory": "1MB"},
    ],
)
def test_a_refusals_advice_works(request_):
    with pytest.raises(ValueError) as refusal:
        bloomlab.pick(1e6, **request_)
    message = str(refusal.value)
    assert "--" not in message
    for way in message.split("Ask again with ")[1].split("; or "):
        changes = eval(f"dict({way.replace(' and ', ', ')})")
        assert bloomlab.pick(**{"n": 1e6} | request_ | changes)


def test_a_tree_and_an_index_that_skips_data():
    rows = bloomlab.pick("1B", levels=7, max_memory="2GB")
    wasted = pl.DataFrame(rows).group_by("plan").agg(pl.col("wasted_reads").sum())
    best, uniform = wasted.sort("plan")["wasted_reads"]
    assert uniform > 4.5 * best
    rocksdb = bloomlab.pick(level_keys=[1_000, "1M"], system="rocksdb")
    assert "class FilterByLevel" in rocksdb[0]["code"]
    rows = bloomlab.pick(8_192, "5%", system="clickhouse", values_per_query=100)
    shares = {row["role"]: row["share_read"] for row in rows}
    assert shares["advised"] <= 0.05 and shares["default"] > 0.9


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/ranges.md"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    local = [example for example in examples(page) if "spark" not in example]
    assert local
    exec("\n".join(local), {})  # noqa: S102


def test_the_packages_own_example_runs():
    assert doctest.testmod(bloomlab) == (0, 4)
