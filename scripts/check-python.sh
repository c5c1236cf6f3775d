#!/usr/bin/env bash
# Builds the Python package as pip does, and lints, type-checks and tests what that installs,
# with the newest data libraries and with the oldest.
# It installs what is missing with apt-get and pip.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/python/environment.sh
install newest numpy pandas polars pyarrow pytest ruff mypy

ruff check --quiet --no-cache crates/python
ruff format --quiet --check --no-cache crates/python
mypy --strict --ignore-missing-imports --cache-dir target/python/mypy crates/python/python
python -m mypy.stubtest --concise bloomlab._native

# The commands as the tests build them.
cargo test --quiet --locked --no-run --test cli
timeout 300 pytest --quiet -p no:cacheprovider crates/python/tests

# The oldest that docs/python.md says will work.
install oldest 'numpy==1.24.*' 'pandas==2.0.*' 'polars==1.0.*' 'pyarrow==16.0.*' pytest
timeout 300 pytest --quiet -p no:cacheprovider crates/python/tests
