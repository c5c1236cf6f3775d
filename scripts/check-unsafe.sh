#!/usr/bin/env bash
# Runs the tests that reach `unsafe` code under AddressSanitizer, with each kernel. It takes about five minutes.
set -euo pipefail
cd "$(dirname "$0")/.."

# The sanitizer ships with stable Rust, but its flag is not stable yet.
export RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address CARGO_TARGET_DIR=target/sanitized
# Some tests ask for more memory than there is, and expect an error.
export ASAN_OPTIONS=allocator_may_return_null=1
sanitized=(cargo test --quiet --locked --target "$(rustc --print host-tuple)" --package=bloomlab{,-core,-fuse,-ribbon})

for kernel in portable avx2 best; do
  echo "== $kernel"
  BLOOMLAB_KERNEL=$kernel "${sanitized[@]}" --lib --test={views,files,threads,golden,conformance}
done
