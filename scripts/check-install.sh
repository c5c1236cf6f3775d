#!/usr/bin/env bash
# Checks, outside the checkout, that the command installs from its packages and from git, and that
# the library builds the README's example and pick's snippets without the command's dependencies.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$scratch/target

runs_compare() {
  (cd "$1" && bin/experiments compare --n 10k >table.txt && grep -q '^Smallest' table.txt && test -s out/report.html)
}

echo "== from cargo package"
(cd "$root" && cargo package --quiet --locked --allow-dirty --no-verify)
mkdir -p "$scratch/crates" "$scratch/.cargo"
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
  tar -xzf "$crate" -C "$scratch/crates"
done
# The packages name each other by version, so the unpacked ones stand in for a registry.
{
  echo '[patch.crates-io]'
  for folder in "$scratch"/crates/bloomlab*; do
    name=$(basename "$folder")
    echo "${name%-*} = { path = \"$folder\" }"
  done
} >"$scratch/.cargo/config.toml"
cd "$scratch"
cargo install --quiet --path crates/experiments-* --root from-package
runs_compare from-package

echo "== the library alone"
cargo new --quiet --vcs none reader
cd reader
echo 'bloomlab = "*"' >>Cargo.toml
awk '/^```rust/ { inside = 1; next } /^```/ && inside { exit } inside' "$root/README.md" >src/main.rs
cargo run --quiet
for variant in $("$scratch/from-package/bin/experiments" variants --format csv | tail -n +2 | cut -d, -f1); do
  "$scratch/from-package/bin/experiments" pick --n 1000 --variant "$variant" 2>/dev/null | sed -n '/^use bloomlab/,$p' >src/main.rs
  cargo run --quiet
done
if cargo tree --prefix none | grep -E '^(plotters|clap|statrs) '; then
  echo "the library pulls in the command's dependencies" >&2
  exit 1
fi

echo "== from git"
rm -r "$scratch/.cargo"
cd "$scratch"
cargo install --quiet --locked --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" --root from-git experiments
runs_compare from-git
echo "All three work."
