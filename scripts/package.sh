#!/usr/bin/env bash
# Builds what is published into a folder: the crates, the wheel, the npm package and the command.
#
#     scripts/package.sh dist             # all four
#     scripts/package.sh dist wheel npm   # some
#
# The wheel needs Python 3.11 with venv, and the npm package rustup and Node 20.
set -euo pipefail
mkdir -p "${1:?usage: scripts/package.sh FOLDER [crates] [wheel] [npm] [command]}"
folder=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
version=$(cargo pkgid bloomlab)
version=${version##*[#@]}

build_crates() {
  local published
  published=$(grep -L '^publish = false' crates/*/Cargo.toml | xargs grep -h -m1 '^name = ' | cut -d'"' -f2)
  for name in $published; do set -- "$@" -p "$name"; done
  cargo package --quiet --locked --allow-dirty --no-verify --target-dir target "$@"
  for name in $published; do cp "target/package/$name-$version.crate" "$folder"; done
}

# On Linux it is linked by Zig against glibc 2.17, and so runs on systems older than this one.
build_wheel() {
  local tools=$PWD/target/python/builder portable=()
  python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check 'maturin[zig]>=1.9,<2'
  [ "$(uname)" != Linux ] || portable=(--config-settings 'build-args=--zig --compatibility manylinux2014')
  PATH=$tools/bin:$PATH pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
    "${portable[@]}" --wheel-dir "$folder" .
}

build_npm() {
  npm pack --silent --pack-destination "$folder" ./crates/web >/dev/null
  test -f "$folder/bloomlab-$version.tgz" || {
    echo "crates/web/package.json should have the version $version" >&2
    exit 1
  }
}

build_command() {
  local host built=${CARGO_TARGET_DIR:-$PWD/target}
  host=$(rustc --print host-tuple)
  cargo build --quiet --release --locked --target-dir "$built" -p bloomlab-cli
  tar -czf "$folder/bloomlab-$version-$host.tar.gz" LICENSE -C crates/cli README.md -C "$built/release" bloomlab
}

[ $# -gt 0 ] || set -- crates wheel npm command
for kind; do
  case $kind in
    crates) build_crates ;;
    wheel) build_wheel ;;
    npm) build_npm ;;
    command) build_command ;;
    *) echo "unknown package $kind; the choices are crates, wheel, npm and command" >&2 && exit 2 ;;
  esac
done
