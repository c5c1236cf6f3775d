#!/usr/bin/env bash
# Fuzzes one target, `decode`, `view`, `sketch`, `design` or `foreign`, for five minutes.
# Needs cargo-fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${1:?usage: scripts/fuzz.sh decode|view|sketch|design|foreign [SECONDS]}
corpus=fuzz/corpus/$target
mkdir -p "$corpus"

# Each golden file is a seed, and so is the design written in it.
for golden in crates/bloomlab/tests/golden/{.,format-*}/*.bloom; do
  name=$(basename "$golden" .bloom)
  if [[ $target == @(decode|view) ]]; then
    cp "$golden" "$corpus/$name-$(cksum <"$golden" | cut -d" " -f1)"
  elif [ "$target" = design ]; then
    length=$(od -An -tu1 -j52 -N1 "$golden")
    printf '1e4 1%% %s' "$name" >"$corpus/$name-bare"
    printf '200 9k %s' "$(head -c $((58 + length)) "$golden" | tail -c +59)" >"$corpus/$name"
  fi
done
if [ "$target" = foreign ]; then
  cp crates/interop/tests/golden/*.bin "$corpus"
fi

# Its flags are not stable yet.
RUSTC_BOOTSTRAP=1 cargo fuzz run "$target" -- -max_total_time="${2:-300}" -timeout=20 -malloc_limit_mb=256
