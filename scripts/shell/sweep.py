"""Times every command and Python call beside its plain sibling, and prints CSV.

It works in the present folder. Each path runs in turn with its sibling.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bloomlab
import polars as pl
from race import HEADER, Side, command, database, report

ROUNDS = 3
LARGE = 1_000_000
SYSTEMS = ["guava", "spark", "parquet", "redis-bloom", "redis-cuckoo", "bip158"]
FORMATS = ["csv", "csv.gz", "jsonl", "parquet"]

# A path and its sibling's name, and then the two themselves.
Pair = tuple[str, str, Side, Side]


def having(ability: str = "variant") -> list[str]:
    return [row["variant"] for row in bloomlab.variants() if row[ability]]


def make_inputs(rows: int, ids: int) -> None:
    """Every id comes once if there are as many as rows, and else they are drawn."""
    number = "range" if ids == rows else f"hash(range) % {ids}"
    numbers = f"select (hash({number}) >> 8)::bigint as id from range({rows})"
    url = "'https://shop' || id % 1000 || '.example.org/item?id=' || id"
    database.execute(
        f"create or replace table t as select id, {url} url from ({numbers})"
    )
    for name in FORMATS:
        database.execute(f"copy t to 't.{name}'")
    for column in ["id", "url"]:
        bare = "(format csv, header false)"
        database.execute(f"copy (select {column} from t) to '{column}.txt' {bare}")


def run(line: str, copied: str = "") -> Side:
    """A command that changes a filter is given a fresh copy of it, as `changed`."""

    def once() -> tuple[float, int | None]:
        if copied:
            Path("changed").write_bytes(Path(copied).read_bytes())
        return command(f"bloomlab {line}")()

    return once


def commands(rows: int) -> Iterator[Pair]:
    build, query = run("build url.txt -o plain"), run("query plain url.txt --count")
    room = f"--capacity {3 * rows}"
    run(f"build url.txt -o roomy {room}")()
    add = run("add changed url.txt", "roomy")
    for name in having():
        own = run(f"build url.txt -o f --variant {name}")
        yield f"build {name}", "build", own, build
        yield f"query {name}", "query", run("query f url.txt --count"), query
        yield f"inspect {name}", "query", run("inspect f"), query
        if name in having("count"):
            yield (
                f"query --frequency {name}",
                "query",
                run("query f url.txt --frequency"),
                query,
            )
        if name in having("remove"):
            yield f"remove {name}", "add", run("remove changed url.txt", "f"), add
        if name in having("insert"):
            run(f"build url.txt -o f --variant {name} {room}")()
            yield f"add {name}", "add", run("add changed url.txt", "f"), add
        if name in having("merge"):
            yield f"merge {name}", "add", run("merge f f -o changed"), add
    for name in SYSTEMS:
        flags = name + (f" --siphash-key {'07' * 16}" if name == "bip158" else "")
        own = run(f"build url.txt -o {name} --key-type text --for {flags}")
        yield f"build --for {name}", "build", own, build
        own = run(f"query {name} url.txt --count --key-type text --from {flags}")
        yield f"query --from {name}", "query", own, query
    dedup = run("dedup url.txt")
    for name in FORMATS:
        table, copy = f"t.{name} --column url", f"-o o.{name.removesuffix('.gz')}"
        yield f"build {name}", "build", run(f"build {table} -o f"), build
        yield f"query {name}", "query", run(f"query plain {table} --count"), query
        yield (
            f"query --rows {name}",
            "dedup",
            run(f"query plain {table} --rows {copy}"),
            dedup,
        )
        yield f"dedup {name}", "dedup", run(f"dedup {table} {copy}"), dedup
    for flags in ["--fpr 1e-6", f"--fpr 1e-6 --window {rows}", "-i"]:
        yield (
            f"dedup {flags.removesuffix(f' {rows}')}",
            "dedup",
            run(f"dedup url.txt {flags}"),
            dedup,
        )
    yield "build --ranges", "build", run("build id.txt --ranges 32 -o f"), build
    yield "query range", "query", run("query f id.txt --count"), query
    yield "sketch", "build", run("sketch url.txt -o s --differences 1000"), build
    yield "diff", "build", run("diff s url.txt"), build


def call(work: Callable[..., object], *given: Any, **named: Any) -> Side:
    def once() -> tuple[float, int | None]:
        start = time.perf_counter()
        work(*given, **named)
        return time.perf_counter() - start, None

    return once


def calls(rows: int) -> Iterator[Pair]:
    table, make = pl.read_parquet("t.parquet"), bloomlab.Filter.from_keys
    ids, plain = table["id"], make(table["id"])
    build, query = call(make, ids), call(plain.contains, ids)

    def fill(variant: str) -> None:
        bloomlab.Filter(rows, variant=variant).update(ids)

    for name in having():
        own = make(ids, variant=name)
        yield f"from_keys {name}", "from_keys", call(make, ids, variant=name), build
        yield f"contains {name}", "contains", call(own.contains, ids), query
        if name in having("insert"):
            yield f"update {name}", "update", call(fill, name), call(fill, "standard")
        if name in having("count"):
            yield f"counts {name}", "contains", call(own.counts, ids), query
    for name in SYSTEMS:
        key = bytes(16) if name == "bip158" else None
        foreign = partial(bloomlab.SystemFilter.from_keys, name, ids, siphash_key=key)
        yield f"from_keys {name}", "from_keys", call(foreign), build
        yield f"contains {name}", "contains", call(foreign().contains, ids), query
    forms = {
        "list": ids.to_list(),
        "numpy": ids.to_numpy(),
        "strings": table["url"],
        "tuples": table,
    }
    for name, keys in forms.items():
        yield f"from_keys {name}", "from_keys", call(make, keys), build
        yield f"contains {name}", "contains", call(make(keys).contains, keys), query
    yield "from_keys ranges", "from_keys", call(make, ids, ranges=32), build
    yield (
        "overlaps",
        "contains",
        call(make(ids, ranges=32).overlaps, ids, ids + 31),
        query,
    )
    yield "sketch", "from_keys", call(bloomlab.sketch, ids, 1_000), build


def main() -> None:
    print(HEADER)
    for name, rows, ids in [
        ("1k distinct", 1_000, 1_000),
        ("1k with repeats", 1_000, 700),
        ("1M distinct", LARGE, LARGE),
        ("1M with repeats", LARGE, 7 * LARGE // 10),
    ]:
        make_inputs(rows, ids)
        for prefix, pairs in [("", commands(rows)), ("Python ", calls(rows))]:
            for job, sibling, ours, theirs in pairs:
                report([prefix + job, name, sibling], ours, theirs, ROUNDS)


if __name__ == "__main__":
    main()
