"""Checks that the file pyarrow writes for KEYS at 1% holds the very bytes of FILTER."""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def main(keys_path: str, filter_path: str) -> None:
    keys = Path(keys_path).read_text(encoding="utf-8").splitlines()
    sink = pa.BufferOutputStream()
    options = {"key": {"ndv": len(keys), "fpp": 0.01}}
    pq.write_table(pa.table({"key": keys}), sink, bloom_filter_options=options)
    ours = Path(filter_path).read_bytes()
    if not ours or ours not in sink.getvalue().to_pybytes():
        sys.exit("pyarrow's filter differs from ours")


if __name__ == "__main__":
    main(*sys.argv[1:])
