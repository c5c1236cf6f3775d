#!/usr/bin/env bash
# Checks our filters against real Guava, pyarrow and DuckDB. It installs what is missing
# with apt-get and pip. After a failure the keys stay in target/interop.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
guava=/usr/share/java/guava.jar

if ! { test -f "$guava" && command -v javac && python3 -c 'import ensurepip'; } >/dev/null 2>&1; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends default-jdk-headless libguava-java python3-venv
fi
# The commands as the tests build them.
cargo test --quiet --locked --no-run --test cli
bloomlab() { "$root/target/debug/bloomlab" "$@"; }

mkdir -p target/interop
cd target/interop
python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check duckdb pyarrow ruff mypy
venv/bin/ruff check --quiet --no-cache "$root/scripts" "$root/experiments/examples"
venv/bin/ruff format --quiet --check --no-cache "$root/scripts" "$root/experiments/examples"
venv/bin/mypy --strict --ignore-missing-imports --allow-untyped-calls "$root/scripts" "$root/experiments/examples"
javac -Xlint:all,-classfile,-path -Werror -cp "$guava" -d . "$root/scripts/interop/GuavaCheck.java" "$root/scripts/libraries/Guava.java"
real_guava() { java -cp "$guava:." GuavaCheck "$@"; }

head -c 450000 /dev/urandom | base64 -w 20 >queries
head -n 10000 queries >keys
rm -f ./*.filter

echo "== Guava writes, we read"
real_guava build keys theirs.filter
bloomlab build keys -o same.filter --for guava --system-sizing
cmp theirs.filter same.filter
cmp <(real_guava query queries theirs.filter) <(bloomlab query theirs.filter queries --from guava)

echo "== we write, Guava reads"
bloomlab build keys -o ours.filter --for guava --fpr 0.1%
real_guava query keys ours.filter | cmp - keys
cmp <(real_guava query queries ours.filter) <(bloomlab query ours.filter queries --from guava)

echo "== pyarrow's bitset"
bloomlab build keys -o parquet.filter --for parquet --system-sizing
venv/bin/python "$root/scripts/interop/parquet_check.py" keys parquet.filter

echo "== Parquet files from pyarrow and DuckDB"
venv/bin/python "$root/scripts/interop/tables_check.py" "$root/target/debug/bloomlab"
echo "All agree."
