#!/usr/bin/env bash
# Runs what `pick --for` prints in real Spark, parquet-java, RocksDB, fjall, ClickHouse and PostgreSQL, and measures
# it. Name some of `rates`, `levels` and `skipping` to run only those. With --record, the figures of the last two go
# to experiments/src/studies/live. It needs Python, a JDK of 17 or later, and Debian's librocksdb-dev and postgresql.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
record=()
if [ "${1:-}" = --record ]; then
  record=("$root/experiments/src/studies/live")
  shift
fi
[ $# -gt 0 ] || set -- rates levels skipping

cargo build --quiet --release --locked
python3 -m venv target/advice
export PATH=$root/target/advice/bin:$root/target/release:$PATH
install() { pip install --quiet --disable-pip-version-check "$@"; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
for check; do
  case $check in
    rates)
      install pyspark pyarrow
      SPARK_LOCAL_IP=127.0.0.1 python "$root/scripts/interop/advice_check.py"
      ;;
    levels) python "$root/scripts/interop/levels_check.py" "${record[@]}" ;;
    skipping)
      install chdb
      python "$root/scripts/interop/skipping_check.py" "${record[@]}"
      ;;
    *) echo "unknown check $check; the choices are rates, levels and skipping" >&2 && exit 2 ;;
  esac
done
echo "Every setting does what was predicted."
