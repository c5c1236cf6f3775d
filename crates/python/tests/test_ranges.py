"""Range filters, on numbers and on columns."""

import bisect
import datetime as dt
import pickle
import random

import bloomlab
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from bloomlab import Filter, RangeFilter


@pytest.mark.parametrize("column", [list, np.array, pa.array, pl.Series, pd.Series])
def test_columns_agree_with_a_sorted_list(column):
    rng = random.Random(1)
    keys = sorted(rng.randrange(-(10**12), 10**12) for _ in range(5_000))
    lows = [key + rng.randrange(-40, 40) for key in keys * 4]
    highs = [low + 31 for low in lows]
    known = Filter.from_keys(column(keys), ranges=32)
    answers = np.asarray(known.overlaps(column(lows), column(highs)))
    holds = np.array(
        [bisect.bisect_left(keys, a) < bisect.bisect(keys, a + 31) for a in lows]
    )
    assert answers[holds].all() and answers[~holds].mean() < 0.015
    assert list(answers[:500]) == list(map(known.overlaps, lows[:500], highs))
    assert np.asarray(known.contains(column(keys))).all() and keys[7] in known


def test_ends_may_be_open_or_null_but_not_reversed():
    known = Filter.from_keys([5, 90, 2**64 - 1], fpr=1e-9, ranges=10)
    assert known.overlaps(None, 5) and not known.overlaps(None, 4)
    assert known.overlaps(-(2**70), float("inf"))
    assert known.overlaps([6, None, 91], None) == [True] * 3
    assert known.overlaps([1, 1, None], [4, None, 4]) == [False, True, False]
    frame = pl.DataFrame({"a": [1, 6, None], "b": [5, 9, 90]})
    assert frame.filter(known.overlaps(pl.col("a"), pl.col("b"))).height == 2
    assert frame.filter(known.overlaps(6, pl.col("b").clip(6))).height == 1
    with pytest.raises(ValueError, match="reversed in row 1"):
        known.overlaps([1, 9], [5, 8])
    with pytest.raises(ValueError, match="as many rows"):
        known.overlaps([1, 2], [5])
    with pytest.raises(TypeError, match="integers, dates or timestamps"):
        Filter.from_keys(["a"], ranges=10)


def test_times_are_keys_from_any_library(tmp_path):
    noon, hour = dt.datetime(2024, 1, 31, 12), dt.timedelta(hours=1)
    times = [noon + 37 * step * step * hour for step in range(200)]
    known = Filter.from_keys(times, ranges=hour)
    for column in (pd.Series(times), pl.Series(times), np.array(times, "M8[s]")):
        assert Filter.from_keys(column, ranges=np.timedelta64(1, "h")) == known
    assert known.overlaps(noon - hour, noon) and not known.overlaps(None, noon - hour)
    assert known.overlaps("2024-01-31T13:00:00+01:00", "2024-01-31 12:00:00")
    assert known.overlaps([noon, noon], [noon, dt.datetime.max]) == [True, True]
    with pytest.raises(TypeError, match="holds timestamps"):
        known.overlaps(noon.date(), noon.date())
    with pytest.raises(TypeError, match="timedelta"):
        Filter.from_keys(times, ranges=3600)
    days = Filter.from_keys([it.date() for it in times], ranges=7)
    assert days.key_type == "date" and noon.date() in days

    known.save(tmp_path / "f")
    loaded = bloomlab.load(tmp_path / "f", mmap=True)
    assert isinstance(loaded, RangeFilter)
    assert loaded == known == pickle.loads(pickle.dumps(known))


def test_the_advice_builds_what_it_promises():
    keys = np.random.default_rng(1).integers(0, 2**63, 50_000)
    rows = bloomlab.pick(len(keys), ranges=1_000)
    assert rows == bloomlab.size(len(keys), ranges=1_000)
    assert eval(rows[0]["python"]).nbytes == rows[0]["bytes"]
