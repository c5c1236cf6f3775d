#!/usr/bin/env bash
# Tests the Python package's Spark calls against real PySpark, in local mode. It needs Java 17 or later.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/python/environment.sh
install 'pyspark[sql]' polars pytest

SPARK_LOCAL_IP=127.0.0.1 pytest --quiet -p no:cacheprovider crates/python/tests/spark_check.py
