#!/usr/bin/env bash
# Races the Python package against abloom, rbloom, Polars and our own Rust. It rewrites results/python.csv
# and the figures in the manual, takes about three minutes, and wants an otherwise idle machine.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/python/environment.sh
install race abloom rbloom numpy polars pyarrow
cargo build --release --locked -p experiments
cargo build --release --locked -p bloomlab-bench

rows=$(python scripts/python/versus.py target/release/batches)
echo "$rows" >results/python.csv
cargo run --quiet --release --locked -- report results
cargo run --quiet --release --locked -- report results --fill docs/python.md
