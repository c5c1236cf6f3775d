#!/usr/bin/env bash
# Checks that other platforms give the same bytes and answers: aarch64 and big-endian s390x under qemu,
# and wasm32 under node; and that the commands compile for Windows and macOS.
# It installs what is missing with rustup and apt-get.
# With BLOOMLAB_VECTORS set, it checks the recorded output of other systems too.
set -euo pipefail
cd "$(dirname "$0")/.."

for tool in qemu-{aarch64,s390x} {aarch64,s390x}-linux-gnu-gcc; do
  if ! command -v "$tool" >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends qemu-user gcc-{aarch64,s390x}-linux-gnu libc6-dev-{arm64,s390x}-cross
  fi
done
command -v node >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends nodejs; }
rustup --quiet target add {aarch64,s390x}-unknown-linux-gnu wasm32-wasip1

# Optimising would take most of the time. Only the two crates that size and probe other systems' filters need it.
export CARGO_PROFILE_DEV_OPT_LEVEL=0

for cpu in aarch64 s390x; do
  echo "== $cpu"
  target=$cpu-unknown-linux-gnu
  emulated=(
    cargo test --quiet --locked --target "$target" -p bloomlab -p bloomlab-interop
    --config profile.dev.package.bloomlab-core.opt-level=2 --config profile.dev.package.bloomlab-interop.opt-level=2
    --config "target.$target.linker='$cpu-linux-gnu-gcc'"
    --config "target.$target.runner=['qemu-$cpu', '-L', '/usr/$cpu-linux-gnu']"
  )
  "${emulated[@]}" --test golden --test formats
  if [ "$cpu" = aarch64 ]; then
    # The NEON kernel against its portable twin.
    "${emulated[@]}" -p bloomlab-core --lib every_kernel
  fi
  if [ -n "${BLOOMLAB_VECTORS:-}" ]; then
    "${emulated[@]}" --test recorded -- --ignored
  fi
done

echo "== wasm32"
host='const args = process.argv.slice(1), preopens = { "/": "/" };
  const wasi = new (require("wasi").WASI)({ version: "preview1", args, preopens, returnOnExit: false });
  const code = new WebAssembly.Module(require("fs").readFileSync(args[0]));
  wasi.start(new WebAssembly.Instance(code, { wasi_snapshot_preview1: wasi.wasiImport }));'
cargo test --quiet --locked --target wasm32-wasip1 -p bloomlab --test golden \
  --config "target.wasm32-wasip1.runner=['node', '--no-warnings', '-e', '''$host''', '--']"
echo "All three agree."

echo "== Windows and macOS compile"
rustup --quiet target add x86_64-pc-windows-gnu aarch64-apple-darwin
for target in x86_64-pc-windows-gnu aarch64-apple-darwin; do
  # Nothing is linked, so zstd's C need not be built.
  CC=true AR=true cargo clippy --quiet --locked --target "$target" -p bloomlab-cli -p experiments --all-targets -- -D warnings
done
