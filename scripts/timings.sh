#!/usr/bin/env bash
# Rewrites the timings that `pick` starts from, for the variants named or else for all, and then measures
# how near it comes to the fastest design. Run it on an idle machine when a variant is added or its speed
# changes. All of them take about ten minutes. Then run scripts/build-web.sh, since the page holds them too.
set -euo pipefail
cd "$(dirname "$0")/.."

table=crates/advisor/timings.csv
experiments() { cargo run --quiet --release --locked -- "$@"; }

timings=$(experiments bench timings "${@/#/--variant=}")
if [ $# -gt 0 ]; then
  names=$(IFS='|' && echo "$*")
  timings=$(grep -Ev "^\"?($names):" "$table" && tail -n +3 <<<"$timings")
fi
echo "$timings" >"$table"
experiments bench pick --out results
experiments report results --fill docs/choosing.md
