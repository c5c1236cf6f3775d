"""Compiles the code that `pick --levels` prints into real RocksDB and fjall, and reads their counters."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from live import ensure_near, output, pick, record

HERE = Path(__file__).resolve().parent
# The study `levels` has the same tree.
KEYS = 2_000_000
BITS_PER_KEY = 10
LEAST_GAIN = 2.5


def compile_rocksdb(code: str) -> Path:
    Path("printed.h").write_text(code, encoding="utf-8")
    flags = ["-std=c++20", "-O1", "-Wall", "-Wextra", "-Werror", "-I.", "-o", "store"]
    output("c++", *flags, HERE / "rocksdb_levels.cpp", "-lrocksdb")
    return Path("store").resolve()


def compile_fjall(code: str) -> Path:
    shutil.copytree(HERE / "fjall-levels", "fjall", dirs_exist_ok=True)
    Path("fjall/src/printed.rs").write_text(code, encoding="utf-8")
    target = HERE.parents[1] / "target/fjall"
    settings = os.environ | {"CARGO_TARGET_DIR": str(target)}
    output("cargo", "build", "--quiet", "--locked", cwd="fjall", env=settings)
    return target / "debug/fjall-levels"


def check(system: str, levels: int) -> list[dict[str, object]]:
    memory = KEYS * BITS_PER_KEY // 8
    rows = pick(
        "--for", system, "--n", KEYS, "--levels", levels, "--max-memory", memory
    )
    found = []
    for plan in ["uniform", "best"]:
        own = [row for row in rows if row["plan"] == plan]
        compiled = compile_rocksdb if system == "rocksdb" else compile_fjall
        store = compiled(own[0]["code"])
        with tempfile.TemporaryDirectory(dir=".") as folder:
            counted = json.loads(output(store, folder, *(row["n"] for row in own)))
        predicted = sum(row["wasted_reads"] for row in own)
        name = f"{system}, {levels} levels, {plan}"
        ensure_near(name, counted["wasted_reads"], predicted)
        if counted["filter_bits"] > 1.01 * 8 * memory:
            sys.exit(f"{name} takes {counted['filter_bits']} bits")
        case = {"system": system, "version": counted.pop("version"), "levels": levels}
        found.append(case | {"plan": plan, "predicted": predicted} | counted)
    gain = found[0]["wasted_reads"] / found[1]["wasted_reads"]
    if levels >= 4 and gain < LEAST_GAIN:
        sys.exit(f"{system} gains only {gain:.2f} times with {levels} levels")
    return found


if __name__ == "__main__":
    cases = [
        (system, levels) for system in ["rocksdb", "fjall"] for levels in [2, 4, 5]
    ]
    record("levels.csv", [row for case in cases for row in check(*case)])
