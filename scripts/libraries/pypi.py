"""A library from PyPI as a contender. Its name is the one argument."""

import json
import sys
from importlib import import_module
from pathlib import Path

# The module, its class, and how to learn a filter's bits.
LIBRARIES = {
    "abloom": ("abloom", "BloomFilter", "bit_count"),
    "pybloom-live": ("pybloom_live", "BloomFilter", "num_bits"),
    "pybloomfiltermmap3": ("pybloomfilter", "BloomFilter", "num_bits"),
    "rbloom": ("rbloom", "Bloom", "size_in_bits"),
}


def read(path: str, key_type: str) -> list[int] | list[str]:
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return list(map(int, lines)) if key_type == "int" else lines


def main() -> None:
    job = json.load(sys.stdin)
    module, kind, bits = LIBRARIES[sys.argv[1]]
    seen = getattr(import_module(module), kind)(job["n"], job["fpr"])
    for key in read(job["members"], job["key_type"]):
        seen.add(key)
    queries = read(job["queries"], job["key_type"])
    Path(job["answers"]).write_text("".join("01"[key in seen] for key in queries))
    print(json.dumps({"bits": getattr(seen, bits)}))


if __name__ == "__main__":
    main()
