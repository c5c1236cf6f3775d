"""A Bloom filter as a contender: experiments compare --contender 'mine=python3 contender.py'"""

import json
import math
import sys
from hashlib import shake_128
from pathlib import Path
from struct import unpack

job = json.load(sys.stdin)
bits_per_key = job.get("bits_per_key") or -math.log(job["fpr"]) / math.log(2) ** 2
bits = math.ceil(bits_per_key * job["n"])
probes = max(1, round(bits_per_key * math.log(2)))
table = bytearray((bits + 7) // 8)


def places(key: bytes) -> list[int]:
    digest = shake_128(b"%d %b" % (job["seed"], key)).digest(8 * probes)
    return [word % bits for word in unpack(f"<{probes}Q", digest)]


def contains(key: bytes) -> bool:
    return all(table[place // 8] >> place % 8 & 1 for place in places(key))


for member in Path(job["members"]).read_bytes().splitlines():
    for place in places(member):
        table[place // 8] |= 1 << place % 8

queries = Path(job["queries"]).read_bytes().splitlines()
Path(job["answers"]).write_text("".join("01"[contains(key)] for key in queries))
print(json.dumps({"bits": bits}))
