#!/usr/bin/env bash
# Times every command and Python call beside its plain sibling, for every variant, system and format. It rewrites
# results/sweep.csv, whose report flags each path that takes over three times as long. It takes about five minutes,
# and wants an otherwise idle machine.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

type -P time >/dev/null || { apt-get update -qq && apt-get install -y -qq time; }
source scripts/python/environment.sh
install sweep duckdb numpy polars
cargo build --quiet --release --locked

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rows=$(cd "$scratch" && PATH=$root/target/release:$PATH python -B "$root/scripts/shell/sweep.py")
echo "$rows" >results/sweep.csv
target/release/experiments report results
