#!/usr/bin/env bash
# Races our filters against other libraries: with the best kernel, with AVX2, and without huge pages. It rewrites
# their results and the figures in the manual, takes about 40 minutes and 12 GB, and wants an otherwise idle machine.
#
# BOOST_INCLUDE must name the headers of Boost 1.90 or later, unless the C++ compiler finds them.
set -euo pipefail
cd "$(dirname "$0")/.."

# Rust is built for the default target, as a user's program would be. Boost chooses its vectors when it is compiled.
unset RUSTFLAGS
cargo build --release --locked -p experiments
cargo build --release --locked -p bloomlab-bench
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
boost() {
  c++ -std=c++17 -O3 -DNDEBUG -Wall -Wextra -Werror -march="$1" -shared -fPIC ${BOOST_INCLUDE:+-isystem "$BOOST_INCLUDE"} \
    crates/bench/src/peers/boost.cpp -o "$scratch/boost-$1.so"
  echo "$scratch/boost-$1.so"
}
best=$(boost native)
avx2=$(boost x86-64-v3)
versus() { cargo run --quiet --release --locked -p bloomlab-bench -- "$@"; }

{
  versus --boost "$best" --sizes 1k,100k,10M --sibling-sizes 1M
  versus --boost "$best" --sizes 100M --sibling-sizes 100M --keys u64 \
    standard split-block counting scalable spectral cuckoo quotient fuse ribbon shared threads range siblings | tail -n +2
  versus --sizes 100M --keys url,word standard split-block cuckoo | tail -n +2
} >"$scratch/versus.csv"
BLOOMLAB_KERNEL=avx2 versus --boost "$avx2" --sizes 100k,10M --sibling-sizes 1M --keys u64,url >"$scratch/versus-avx2.csv"
versus --small-pages --boost "$best" --sizes 10M,100M --keys u64 standard split-block cuckoo ribbon >"$scratch/versus-small-pages.csv"
cp "$scratch"/versus*.csv results

cargo run --quiet --release --locked -p experiments -- report results
cargo run --quiet --release --locked -p experiments -- report results --fill README.md --fill docs/performance.md
