#!/usr/bin/env bash
# Races the bloomlab command against huniq, DCSO's bloom, DuckDB and Polars, and rewrites results/shell.csv and the
# figures in the manual. It installs them with cargo, apt-get and pip, takes about five minutes and 4 GB of
# disk, and wants an otherwise idle machine.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
tools=$root/target/shell

if ! { command -v bloom && type -P time; } >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq golang-github-dcso-bloom-cli time
fi
cargo install --quiet --root "$tools" huniq
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check duckdb polars
cargo build --quiet --release --locked

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rows=$(cd "$scratch" && PATH=$tools/bin:$root/target/release:$PATH python "$root/scripts/shell/race.py")
echo "$rows" >results/shell.csv
target/release/experiments report results
target/release/experiments report results --fill README.md --fill docs/performance.md
