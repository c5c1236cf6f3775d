#!/usr/bin/env bash
# Runs the command's tests on Windows, under Wine. It installs what is missing with rustup and apt-get.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v wine >/dev/null || ! command -v x86_64-w64-mingw32-gcc >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends wine wine64 gcc-mingw-w64-x86-64
fi
rustup --quiet target add x86_64-pc-windows-gnu
export WINEPREFIX=$PWD/target/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
wineboot --init 2>/dev/null

# Rust's standard library needs this, and Wine has it only from version 8.15.
library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
[ -f "$library" ] || x86_64-w64-mingw32-gcc -shared -Wall -Werror -o "$library" scripts/windows/process_prng.c -ladvapi32

cargo test --locked --target x86_64-pc-windows-gnu --config "target.x86_64-pc-windows-gnu.runner='wine'" \
  -p bloomlab-cli --test cli "$@"
