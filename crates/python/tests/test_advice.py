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
    assert picks[-1]["skipped_reason"].startswith("lacks")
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
    ],
)
def test_a_refusals_advice_works(request_):
    with pytest.raises(ValueError) as refusal:
        bloomlab.pick(1e6, **request_)
    remedies = re.findall(r"\w+=(?:'[^']*'|\[[^]]*\]|True)", str(refusal.value))
    assert remedies and "--" not in str(refusal.value)
    for remedy in remedies:
        assert bloomlab.pick(1e6, **request_ | eval(f"dict({remedy})"))[0]["rank"] == 1


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    local = [example for example in examples(page) if "spark" not in example]
    assert local
    exec("\n".join(local), {})  # noqa: S102


def test_the_packages_own_example_runs():
    assert doctest.testmod(bloomlab) == (0, 4)
