"""Times the Python package against others, and prints the rows as CSV.

The argument is the program that times our own Rust batches.
"""

import csv
import gc
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import abloom
import bloomlab
import numpy as np
import polars as pl
import pyarrow as pa
import rbloom

FPR = 0.01
ROUNDS = 7
# A small filter is timed over at least this many keys.
LEAST_KEYS = 500_000

Timer = Callable[[], float]
Row = dict[str, Any]


def keys_of(kind: str, start: int, count: int) -> list[Any]:
    ids = [row * 0x9E3779B97F4A7C15 % 2**40 for row in range(start, start + count)]
    return ids if kind == "int" else [f"user{id}@example.org" for id in ids]


def timed(work: Callable[[], object], keys: int) -> float:
    start = time.perf_counter_ns()
    work()
    return (time.perf_counter_ns() - start) / keys


def add_each(filter: Any, keys: list[Any]) -> None:
    add = filter.add
    for key in keys:
        add(key)


def ask_each(filter: Any, keys: list[Any]) -> list[bool]:
    return [key in filter for key in keys]


def update(filter: Any, keys: Any) -> None:
    filter.update(keys)


def contains(filter: Any, keys: Any) -> Any:
    return filter.contains(keys)


def filling(make: Callable[[], Any], fill: Callable[..., Any], keys: Any) -> Timer:
    def time_once() -> float:
        filters = [make() for _ in range(max(1, LEAST_KEYS // len(keys)))]
        return timed(
            lambda: [fill(it, keys) for it in filters], len(filters) * len(keys)
        )

    return time_once


def asking(filter: Any, ask: Callable[..., Any], keys: Any) -> Timer:
    return lambda: timed(lambda: ask(filter, keys), len(keys))


def race(ours: Timer, peer: Timer, /, **case: Any) -> Row:
    laps = []
    for round in range(ROUNDS):
        laps.append((ours(), peer()) if round % 2 else (peer(), ours())[::-1])
    medians = {
        "ours_ns": statistics.median(lap[0] for lap in laps),
        "peer_ns": statistics.median(lap[1] for lap in laps),
        "speedup": statistics.median(lap[1] / lap[0] for lap in laps),
    }
    return case | {name: f"{value:.3f}" for name, value in medians.items()}


def in_rust(kind: str, n: int, queries: int, call: str) -> float:
    words = [sys.argv[1], kind, str(n), str(queries), call]
    return float(subprocess.run(words, check=True, capture_output=True).stdout)


def calls(kind: str, n: int) -> Iterator[Row]:
    members = keys_of(kind, 0, n)
    # Half of the queries are for members.
    half = max(n, LEAST_KEYS) // 2
    queries = keys_of(kind, 0, min(n, half)) * max(1, half // n) + keys_of(
        kind, n, half
    )
    column: Callable[[list[Any]], Any] = np.array if kind == "int" else pa.array
    makers: dict[str, Callable[[], Any]] = {
        "split-block": lambda: bloomlab.Filter(n, FPR, "split-block"),
        "standard": lambda: bloomlab.Filter(n, FPR),
        "abloom": lambda: abloom.BloomFilter(n, FPR, serializable=True),
        "rbloom": lambda: rbloom.Bloom(n, FPR),
    }
    full = {name: make() for name, make in makers.items()}
    for filter in full.values():
        filter.update(members)
        assert all(ask_each(filter, members[:1_000]))

    def row(variant: str, peer: str, call: str, api: str, *timers: Timer) -> Row:
        case = {"variant": variant, "peer": peer, "keys": kind, "n": n}
        return race(timers[0], timers[1], **case, operation=call, api=api)

    for pair in [("split-block", "abloom"), ("standard", "rbloom")]:
        adds = (filling(makers[it], add_each, members) for it in pair)
        yield row(*pair, "add", "single", *adds)
        yield row(
            *pair, "in", "single", *(asking(full[it], ask_each, queries) for it in pair)
        )

    ours = "split-block"
    forms: dict[str, Callable[[list[Any]], Any]] = {"list": list, "column": column}
    for api, form in forms.items():
        fills = filling(makers[ours], update, form(members))
        asks = asking(full[ours], contains, form(queries))
        their_update = filling(makers["abloom"], update, members)
        yield row(ours, "abloom", "update", api, fills, their_update)
        yield row(
            ours,
            "abloom",
            "contains",
            api,
            asks,
            asking(full["abloom"], ask_each, queries),
        )
    for call, timer in [("update", fills), ("contains", asks)]:
        rust = partial(in_rust, kind, n, len(queries), call)
        yield row(ours, "our Rust", call, "column", timer, rust)


def sized(ids: pl.Series) -> bloomlab.Filter:
    filter = bloomlab.Filter(len(ids))
    filter.update(ids)
    return filter


def join(name: str, build: Callable[[pl.Series], bloomlab.Filter]) -> Row:
    ids, rows = 5_000_000, 10_000_000
    rng = np.random.default_rng(1)
    wanted = pl.Series(rng.integers(2**40, size=ids))
    others = pl.Series(rng.integers(2**40, size=rows - ids // 5))
    column = pl.concat([wanted[: ids // 5], others], rechunk=True).shuffle(1)
    return race(
        lambda: timed(lambda: build(wanted).contains(column), rows),
        lambda: timed(lambda: column.is_in(wanted.implode()), rows),
        variant="standard",
        peer="Polars' is_in",
        keys="int",
        n=ids,
        operation=f"join by {name}",
        api="column",
    )


def main() -> None:
    gc.disable()
    sizes = [1_000, 100_000, 5_000_000]
    rows = [row for n in sizes for kind in ("int", "str") for row in calls(kind, n)]
    out = csv.DictWriter(sys.stdout, rows[0], lineterminator="\n")
    out.writeheader()
    out.writerows(
        [*rows, join("update", sized), join("from_keys", bloomlab.Filter.from_keys)]
    )


if __name__ == "__main__":
    main()
