#!/usr/bin/env bash
# Races the JavaScript package against npm's bloomfilter and bloom-filters, and times the calculator's answers in Chromium.
# It rewrites results/javascript.csv and the figures in the manual, and wants an otherwise idle machine.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/build-web.sh
cargo build --quiet --release --locked

rows=$(cd crates/web && for keys in url word u32 u64; do npx tsx tools/race.ts "$keys" || exit; done)
printf 'variant,peer,keys,n,operation,api,ours_ns,peer_ns,speedup\n%s\n' "$rows" >results/javascript.csv
target/release/experiments report results --fill docs/web.md
cd crates/web && npx tsx tools/keystrokes.ts
