"""Runs the DDL that `pick --for` prints in real ClickHouse and PostgreSQL, and counts what is read."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from chdb.session import Session
from live import ensure_near, output, pick, record

# The study `downstream` has the same cases.
SHARE = 0.05
UNITS = 500
GRANULE = 1_024
PAGES = 16
ROWS_IN_A_PAGE = 185

Run = Callable[[str], str]
Count = Callable[[Run, str, list[str]], int]


@contextmanager
def postgres() -> Iterator[Run]:
    """A server of its own, which listens only in its folder."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    with tempfile.TemporaryDirectory() as folder:
        # It will not run as root.
        owner = "postgres" if os.geteuid() == 0 else None
        if owner:
            shutil.chown(folder, owner)

        def call(name: str, *arguments: str, **options: str) -> str:
            return output(
                programs / name, *arguments, user=owner, cwd=folder, **options
            )

        call("initdb", "--no-sync", "--auth=trust", "data")
        settings = f"-k {folder} -c listen_addresses= -c fsync=off"
        call("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings)
        try:
            flags = ["-h", folder, "-qAt", "-v", "ON_ERROR_STOP=1", "postgres"]
            yield lambda sql: call("psql", *flags, input=sql)
        finally:
            call("pg_ctl", "stop", "-D", "data")


def ranges_read(run: Run, ddl: str, queries: list[str]) -> int:
    explained = "".join(f"EXPLAIN (ANALYZE) {query};" for query in queries)
    alone = "SET enable_seqscan = off; SET max_parallel_workers_per_gather = 0; SET jit = off;"
    plans = run(f"BEGIN; {ddl} {alone} {explained} ROLLBACK;")
    return sum(map(int, re.findall(r"lossy=(\d+)", plans))) // PAGES


def granules_read(run: Run, ddl: str, queries: list[str]) -> int:
    for statement in ddl.splitlines():
        run(statement)
    plans = [run(f"EXPLAIN indexes = 1 {query}") for query in queries]
    run("ALTER TABLE t DROP INDEX col_bloom")
    return sum(int(re.findall(r"Granules: (\d+)/", plan)[-1]) for plan in plans)


def check(
    system: str, run: Run, count: Count, *unit: object
) -> list[dict[str, object]]:
    version = run("SELECT version()").removeprefix("PostgreSQL ").split()[0]
    found: list[dict[str, object]] = []
    for values in [1, 10, 100]:
        flags = ["--for", system, *unit, "--fpr", SHARE, "--values-per-query", values]
        for row in pick(*flags):
            # About 2,000 units are read in all. The table's values are even, and these are odd.
            asked = max(4, round(2_000 / UNITS / row["share_read"]))
            starts = range(1, 2 * values * asked, 2 * values)
            lists = [range(start, start + 2 * values, 2) for start in starts]
            listed = [
                ", ".join(f"{value}::bigint" for value in absent) for absent in lists
            ]
            where = [f"col IN ({absent})" for absent in listed]
            read = count(
                run, row["setting"], [f"SELECT * FROM t WHERE {it}" for it in where]
            )
            name = f"{system}, {values} values, {row['role']}"
            ensure_near(name, read / (UNITS * asked), row["share_read"])
            case = {"system": system, "version": version, "values_per_query": values}
            predicted = {"role": row["role"], "predicted": row["share_read"]}
            found.append(
                case | predicted | {"units_read": read, "units": UNITS * asked}
            )
    return found


def check_clickhouse() -> list[dict[str, object]]:
    session = Session("clickhouse")

    def run(sql: str) -> str:
        return str(session.query(sql, "TabSeparatedRaw"))

    run(
        "SET mutations_sync = 2, use_skip_indexes_on_data_read = 0, use_query_condition_cache = 0"
    )
    layout = f"ENGINE MergeTree ORDER BY id SETTINGS index_granularity = {GRANULE}"
    run(f"CREATE TABLE t (id Int64, col Int64) {layout}")
    run(f"INSERT INTO t SELECT number, 2 * number FROM numbers({UNITS * GRANULE})")
    return check("clickhouse", run, granules_read, "--n", GRANULE)


def check_postgres() -> list[dict[str, object]]:
    keys = PAGES * ROWS_IN_A_PAGE
    with postgres() as run:
        numbers = f"generate_series(1::int8, {UNITS * keys}) AS id"
        run(f"CREATE TABLE t AS SELECT id, 2 * id AS col FROM {numbers};")
        if (
            json.loads(run("SELECT count(*) FROM t WHERE ctid < '(1,0)';"))
            != ROWS_IN_A_PAGE
        ):
            sys.exit("a page has another number of rows")
        # The largest filter that is advised must fit its page.
        largest = pick("--for", "postgres-brin", "--n", 6_760, "--pages-per-range", 36)
        run(f"BEGIN; {largest[0]['setting']} ROLLBACK;")
        return check(
            "postgres-brin", run, ranges_read, "--n", keys, "--pages-per-range", PAGES
        )


if __name__ == "__main__":
    record("skipping.csv", check_clickhouse() + check_postgres())
