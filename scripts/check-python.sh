#!/usr/bin/env bash
# Builds the Python package as pip does, and lints, type-checks and tests what that installs.
# It installs what is missing with apt-get and pip.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/python/environment.sh
install numpy pandas polars pyarrow pytest ruff mypy

ruff check --quiet --no-cache crates/python
ruff format --quiet --check --no-cache crates/python
mypy --strict --ignore-missing-imports --cache-dir target/python/mypy crates/python/python
python -m mypy.stubtest --concise bloomlab._native

cargo build --quiet --release --locked -p bloomlab-cli
timeout 300 pytest --quiet -p no:cacheprovider crates/python/tests
