#!/usr/bin/env bash
# Races our filters against other crates, and rewrites results/versus.csv, its chart and the figures
# in the manual. It takes about five minutes and 2 GB, and wants an otherwise idle machine.
set -euo pipefail
cd "$(dirname "$0")/.."

# Both sides are built for the default target, as a user's program would be.
unset RUSTFLAGS
cargo build --release --locked -p experiments
cargo build --release --locked -p bloomlab-bench

rows=$(mktemp)
trap 'rm -f "$rows"' EXIT
cargo run --quiet --release --locked -p bloomlab-bench >"$rows"
mkdir -p results
cat "$rows" >results/versus.csv

cargo run --quiet --release --locked -p experiments -- report results
cargo run --quiet --release --locked -p experiments -- report results --fill README.md --fill docs/performance.md
