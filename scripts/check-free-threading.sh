#!/usr/bin/env bash
# Tests the Python package's threads with no interpreter lock. Give a free-threaded Python, such as python3.14t.
set -euo pipefail
cd "$(dirname "$0")/.."

"${1:-python3.14t}" -m venv target/python/free
CARGO_TARGET_DIR=target/python/free/build target/python/free/bin/pip install --quiet --disable-pip-version-check . numpy pytest
PYTHON_GIL=0 target/python/free/bin/pytest --quiet -p no:cacheprovider crates/python/tests/test_threads.py
