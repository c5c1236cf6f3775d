#!/usr/bin/env bash
# Tests the Python package's Spark calls against real PySpark, in local mode: the newest, the same through
# Spark Connect, and 3.5. It needs Java 17.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/python/environment.sh
export SPARK_LOCAL_IP=127.0.0.1
check() { pytest --quiet -p no:cacheprovider crates/python/tests/spark_check.py; }

install spark 'pyspark[connect]' polars pytest
check
BLOOMLAB_CONNECT=1 check

install spark-3.5 'pyspark[sql]==3.5.*' 'pandas<3' 'pyarrow==16.*' polars pytest
check
