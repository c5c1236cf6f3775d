#!/usr/bin/env bash
# Checks, outside the checkout, that each package which scripts/package.sh builds installs and runs, that
# the library builds the README's example and pick's programs, and that both commands install from git.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$root/scripts/package.sh" "$scratch/dist" crates wheel npm
cd "$scratch"
export CARGO_TARGET_DIR=$scratch/target
# Speed is not what is checked, and optimising would take most of the time.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
"$root/scripts/package.sh" dist command

fail() {
  echo "$1" >&2
  exit 1
}

# Takes the command's path. It leaves keys.bloom.
command_runs() {
  seq -f 'key%g' 1000 >keys.txt
  "$1" build keys.txt -o keys.bloom
  "$1" query keys.bloom keys.txt | cmp - keys.txt
}

# Takes a pattern of crates, and then the arguments of `cargo tree`.
compiles_none_of() {
  local crates
  crates=$(cargo tree --edges normal --prefix none "${@:2}")
  if grep -E "^($1) " <<<"$crates"; then fail "cargo tree ${*:2} should list none of those"; fi
}

# Takes the archive's unpacked folder, and the file in it that is shown as its page.
is_described() {
  find "$1" -name LICENSE | grep -q . || fail "$1 has no licence"
  test -s "$2" || fail "$1 has no README"
  if grep -P '\]\((?!https://)' "$2"; then fail "those links of $2 lead nowhere outside the checkout"; fi
}

echo "== from git"
cargo install --quiet --locked --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" --root from-git experiments bloomlab-cli
from-git/bin/experiments compare --n 2k --variant standard --variant ribbon >table.txt
grep -q '^Smallest' table.txt
test -s out/report.html
command_runs from-git/bin/bloomlab

echo "== the command"
mkdir command
tar -xzf dist/*.tar.gz -C command
is_described command command/README.md
command_runs command/bloomlab

echo "== the wheel"
[ "$(uname)" != Linux ] || ls dist/*manylinux2014*.whl >/dev/null
python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check --no-index dist/*.whl
about=$(echo venv/lib/*/site-packages/bloomlab-*.dist-info)
is_described "$about" "$about/METADATA"
venv/bin/python -c 'import bloomlab; assert "key7" in bloomlab.load("keys.bloom")'
awk '/^```python/ { inside = 1; next } /^```/ { inside = 0 } inside' "$about/METADATA" | venv/bin/python

echo "== the npm package"
echo '{}' >package.json
npm install --silent --offline ./dist/*.tgz
is_described node_modules/bloomlab node_modules/bloomlab/README.md
node --input-type module -e 'import { load } from "bloomlab"; import { readFile } from "node:fs/promises";
  if (!(await load(readFile("keys.bloom"))).has("key7")) process.exit(1);'

echo "== the crates"
mkdir crates .cargo
# They name each other by version, so the unpacked ones stand in for a registry.
echo '[patch.crates-io]' >.cargo/config.toml
for crate in dist/*.crate; do
  name=$(basename "$crate" .crate)
  tar -xzf "$crate" -C crates
  is_described "crates/$name" "crates/$name/README.md"
  grep -q '^keywords' "crates/$name/Cargo.toml" || fail "$name has no keywords"
  echo "${name%-*} = { path = \"$scratch/crates/$name\" }" >>.cargo/config.toml
done
cargo install --quiet --path crates/bloomlab-cli-* --root from-crates
(cd "$root" && compiles_none_of 'experiments|plotters|statrs|rand|rayon' -p bloomlab-cli)
command_runs from-crates/bin/bloomlab

echo "== the library alone"
cargo new --quiet --vcs none reader
cd reader
echo 'bloomlab = "*"' >>Cargo.toml
"$scratch/from-git/bin/experiments" variants --format csv | tail -n +2 | while read -r listing; do
  request=(--variant "${listing%%,*}")
  if [ "${listing##*,}" = true ]; then request+=(--needs expire); fi
  "$scratch/from-git/bin/experiments" pick --instant --details --n 1000 "${request[@]}" 2>/dev/null | sed -n '/^use bloomlab/,$p' >src/main.rs
  cargo run --quiet
done
compiles_none_of 'plotters|clap|statrs|serde|memmap2'
sed -i 's/^bloomlab = .*/bloomlab = { version = "*", default-features = false }/' Cargo.toml
awk '/^```rust/ { inside = 1; next } /^```/ && inside { exit } inside' "$root/README.md" >src/main.rs
cargo run --quiet
compiles_none_of 'tempfile|same-file|rustix|memmap2|bloomlab-(runtime|cuckoo|ribbon|sync)'
echo "All work."
