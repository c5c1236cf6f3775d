#!/usr/bin/env bash
# Times a clean build of a program with one Bloom filter, against the same with fastbloom, in three
# interleaved rounds. It wants an otherwise idle machine.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Takes its name, its dependency and how it makes a filter.
program() {
  cargo new --quiet --vcs none "$scratch/$1"
  echo "$2" >>"$scratch/$1/Cargo.toml"
  echo "fn main() { let mut seen = $3; _ = seen.insert(\"a\"); assert!(seen.contains(\"a\")); }" >"$scratch/$1/src/main.rs"
  cargo fetch --quiet --manifest-path "$scratch/$1/Cargo.toml"
}

ours='bloomlab::StandardBloom::with_fpr(1000, 0.01).unwrap()'
program peer "$(grep '^fastbloom =' "$root/crates/bench/Cargo.toml")" 'fastbloom::BloomFilter::with_false_pos(0.01).expected_items(1000)'
program no-features "bloomlab = { path = \"$root/crates/bloomlab\", default-features = false }" "$ours"
program default-features "bloomlab.path = \"$root/crates/bloomlab\"" "$ours"

for profile in {dev,release}{,,}; do
  for name in peer no-features default-features; do
    rm -rf "$scratch/$name/target"
    TIMEFORMAT="$profile $name %1R s"
    time cargo build --quiet --profile "$profile" --manifest-path "$scratch/$name/Cargo.toml"
  done
done
