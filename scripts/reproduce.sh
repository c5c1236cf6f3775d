#!/usr/bin/env bash
# Regenerates results/ and the generated blocks of the README and the manual.
# Arguments, such as --seed 7, go to every run. Timings want an otherwise idle machine.
set -euo pipefail
cd "$(dirname "$0")/.."

BLOOMLAB_COMMIT=$(git rev-parse --short HEAD 2>/dev/null || true)
export BLOOMLAB_COMMIT

cargo build --release --locked -p experiments
experiments() { cargo run --quiet --release --locked -- "$@"; }

experiments compare --out results "$@"
experiments fpr --out results "$@" >/dev/null
experiments study all --out results "$@"
experiments explain --bits 20 --k 3 P Q R --query X --out results >/dev/null
experiments report results --fill README.md --fill docs/variants.md --fill docs/choosing.md --fill docs/trees.md
