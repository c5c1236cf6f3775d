#!/usr/bin/env bash
# Checks the library as its users meet it: the interfaces come through the crate `bloomlab`, each feature
# compiles alone, and its documentation needs no other crate.
set -euo pipefail
cd "$(dirname "$0")/.."

# Takes what is wrong with any lines that are found, and then the arguments of grep.
forbid() {
  if grep -rnE "${@:2}"; then
    echo "$1" >&2
    exit 1
  fi
}

forbid "an interface must come through the crate bloomlab" 'bloomlab[-_](core|runtime|interop)' crates/{cli,python,web}/{src,Cargo.toml}
forbid "what an interface calls must be documented" 'doc\(hidden\)' crates/*/src
forbid "the advisor must name no flag" '"[^"]*[ (]--[a-z]' --exclude building.rs crates/{advisor,runtime}/src
forbid "an example must compile for someone who has only bloomlab" '^ *//[/!] (.*[ =<])?bloomlab_[a-z]+::' \
  --exclude-dir={advisor,keys} --include '*.rs' crates

for features in '' counting scalable spectral compressed cuckoo quotient fuse ribbon window range sync runtime mapping,serde; do
  cargo clippy --quiet --locked -p bloomlab --no-default-features --features "$features" -- -D warnings -D unnameable-types
done

RUSTDOCFLAGS="-D warnings" cargo doc --quiet --locked --workspace --no-deps
forbid "bloomlab must export each type that it names" 'class="(struct|enum|trait|type)" href="[./]*bloomlab_[^"]*"' -o --include '*.html' target/doc/bloomlab
