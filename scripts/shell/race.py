"""Races the `bloomlab` command against other tools in the present folder, and prints CSV."""

import csv
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

ROUNDS = 5
LINES = 10_000_000
# Draws from this many ids leave about 5.7 million distinct.
IDS = 8_000_000
MEMBERS = 5_000_000
DISTINCT = "5750k"
HEADER = "job,input,peer,ours_ns,peer_ns,speedup,ours_bytes,peer_bytes"

# One round of one side: its seconds, and its peak memory in bytes if that is known.
Side = Callable[[], tuple[float, int | None]]

database = duckdb.connect()
database.execute("set enable_progress_bar = false")


def command(line: str, source: str = os.devnull) -> Side:
    def run() -> tuple[float, int | None]:
        words = ["time", "--format=%M", "--output=peak.txt", *line.split()]
        with open(source, "rb") as given:
            start = time.perf_counter()
            quiet = subprocess.DEVNULL
            subprocess.run(words, stdin=given, stdout=quiet, stderr=quiet, check=True)
            seconds = time.perf_counter() - start
        return seconds, 1024 * int(Path("peak.txt").read_text(encoding="utf-8"))

    return run


def semi_join(path: str, column: str) -> Side:
    """Its keys are in memory already, and its start is not timed."""

    def run() -> tuple[float, int | None]:
        start = time.perf_counter()
        query = f"select count(*) from '{path}' semi join members using ({column})"
        database.execute(query).fetchall()
        return time.perf_counter() - start, None

    return run


def in_python(code: str) -> Side:
    """A process of its own, so that its memory shows. Its start and its import are not timed."""
    module, work = code.split("; ", 1)
    clock = "time.perf_counter()"
    script = f"import time; {module}; start = {clock}; {work}; open('took.txt', 'w').write(str({clock} - start))"

    def run() -> tuple[float, int | None]:
        Path("peer.py").write_text(script, encoding="utf-8")
        peak = command(f"{sys.executable} peer.py")()[1]
        return float(Path("took.txt").read_text(encoding="utf-8")), peak

    return run


def copies() -> list[tuple[str, str, str, Side, Side]]:
    """Parquet to Parquet. Each peer keeps the rows in their order, where it can."""
    polars = "import polars as pl; pl.scan_parquet('rows.parquet').{}.sink_parquet('o.parquet', compression='snappy')"
    duck = "import duckdb; duckdb.execute(\"copy ({}) to 'o.parquet'\")"
    members = "pl.scan_parquet('members.parquet').select('id')"
    jobs = {
        "dedup": (
            "bloomlab dedup rows.parquet --column id",
            "unique('id', keep='first', maintain_order=True)",
            "select distinct on (id) * from 'rows.parquet'",
        ),
        "query --rows": (
            "bloomlab query id.bloom rows.parquet --column id --rows",
            f"join({members}, on='id', how='semi', maintain_order='left')",
            "from 'rows.parquet' semi join 'members.parquet' using (id)",
        ),
    }
    name = "10M rows, Parquet to Parquet"
    return [
        (job, name, peer, command(f"{ours} -o o.parquet"), in_python(code))
        for job, (ours, step, query) in jobs.items()
        for peer, code in [
            ("Polars", polars.format(step)),
            ("DuckDB", duck.format(query)),
        ]
    ]


def make_inputs() -> None:
    url = "'https://shop' || id % 1000 || '.example.org/catalog/item?id=' || id"
    spread = "(hash(number) % 10000000000000000)::bigint as id"
    draws = f"select hash(range) % {IDS} as number, range from range({LINES})"
    tables = {
        "rows": f"select id, {url} as url, range % 9973 as cents"
        f" from (select {spread}, range from ({draws}))",
        "members": f"select id, {url} as url"
        f" from (select {spread} from range({MEMBERS}) ids(number))",
    }
    for name, query in tables.items():
        database.execute(f"create table {name} as {query}")
    files = {
        "rows.parquet": "from rows",
        "rows.csv": "from rows",
        "rows.jsonl": "from rows",
        "members.parquet": "from members",
        "urls.txt": "select url from rows",
        "few.txt": "select url from rows limit 1000",
        "long.txt": "select repeat(url, 160) from rows limit 60000",
    }
    for path, query in files.items():
        bare = "(format csv, header false)" if path.endswith(".txt") else ""
        database.execute(f"copy ({query}) to '{path}' {bare}")
    database.execute("drop table rows")
    for column in ["id", "url"]:
        command(f"bloomlab build members.parquet --column {column} -o {column}.bloom")()


def races() -> list[tuple[str, str, str, Side, Side]]:
    """Each job and its input, the other tool, and the two sides."""
    found = []
    for path, name, keys in [
        ("urls.txt", "10M URLs", 5_750_000),
        ("few.txt", "1,000 URLs", 1_000),
        ("long.txt", "60,000 lines of 10 kB", 60_000),
    ]:
        create = command(f"bloom create -p 0.01 -n {keys} theirs.bloom", path)
        build = f"bloomlab build {path} -o ours.bloom"
        for job, peer, ours, theirs in [
            ("dedup", "huniq", f"bloomlab dedup {path}", command("huniq", path)),
            ("build", "DCSO bloom", build, create),
            ("build --capacity", "DCSO bloom", f"{build} --capacity {keys}", create),
            (
                "query",
                "DCSO bloom",
                f"bloomlab query ours.bloom {path}",
                command("bloom check theirs.bloom", path),
            ),
        ]:
            found.append((job, name, peer, command(ours), theirs))
    lossy = command(f"bloomlab dedup urls.txt --fpr 1e-6 --capacity {DISTINCT}")
    job = "dedup --fpr 1e-6 --capacity"
    found.insert(1, (job, "10M URLs", "huniq", lossy, command("huniq", "urls.txt")))
    for path in ["rows.parquet", "rows.csv", "rows.jsonl"]:
        for column, kind in [("id", "int64"), ("url", "URL")]:
            line = (
                f"bloomlab query {column}.bloom {path} --column {column} --rows --count"
            )
            name = f"10M rows of {path.removeprefix('rows.')}, by {kind}"
            sides = command(line), semi_join(path, column)
            found.append(("query --rows --count", name, "DuckDB", *sides))
    return found + copies()


def report(names: list[str], ours: Side, theirs: Side, count: int = ROUNDS) -> None:
    rounds = [(ours(), theirs()) for _ in range(count)]
    times = [statistics.median(it[side][0] for it in rounds) for side in (0, 1)]
    speedup = statistics.median(it[1][0] / it[0][0] for it in rounds)
    peaks = [side[1] for side in rounds[-1]]
    figures = [*(round(1e9 * seconds) for seconds in times), round(speedup, 3), *peaks]
    csv.writer(sys.stdout, lineterminator="\n").writerow([*names, *figures])
    sys.stdout.flush()


def main() -> None:
    make_inputs()
    print(HEADER)
    for job, name, peer, ours, theirs in races():
        report([job, name, peer], ours, theirs)


if __name__ == "__main__":
    main()
