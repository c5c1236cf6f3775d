#!/usr/bin/env bash
# Builds the JavaScript package into crates/web/dist, and the calculator into results/calculator.html.
# Give `package` for the package alone, or another path for the page. It needs rustup and Node 20.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
page=${1:-$root/results/calculator.html}
[[ $page == package || $page == /* ]] || page=$PWD/$page
cd "$root/crates/web"

rustup --quiet target add wasm32-unknown-unknown
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --silent --ignore-scripts
bindgen=$(cargo pkgid wasm-bindgen)
cargo install --quiet --locked --debug --root "$root/target/tools" --bin wasm-bindgen "wasm-bindgen-cli@${bindgen##*@}" \
  --config 'profile.dev.debug=false'

# The module would otherwise hold the paths of the machine that built it.
flags=(-Ctarget-feature=+simd128 "--remap-path-prefix=$(rustc --print sysroot)=rust")
cargo fetch --quiet --locked --target wasm32-unknown-unknown
for sources in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
  flags+=("--remap-path-prefix=$sources=crates")
done

# Takes the module's name, and then cargo's flags.
compile() {
  CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
    cargo build --quiet --locked --profile web --target wasm32-unknown-unknown --target-dir "$root/target" "${@:2}"
  "$root/target/tools/bin/wasm-bindgen" --target web --omit-default-module-path --remove-name-section \
    --remove-producers-section --out-dir wasm --out-name "$1" "$root/target/wasm32-unknown-unknown/web/bloomlab_web.wasm"
}

compile package --no-default-features
rm -rf dist
npx tsx tools/bundle.ts
npx tsc -p tsconfig.types.json
cp "$root/LICENSE" dist/

if [ "$page" != package ]; then
  compile calculator
  npx tsx tools/bundle.ts "$page"
fi
