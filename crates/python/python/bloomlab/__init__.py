"""The Bloom filter family, for keys, lists and whole columns.

>>> import bloomlab
>>> seen = bloomlab.Filter(1_000_000, fpr=0.01)
>>> seen.add("alice")
True
>>> seen.contains(["alice", "bob"])
[True, False]
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _columns
from ._native import (
    Filter,
    FullError,
    RangeFilter,
    SystemFilter,
    __version__,
    _diff,
    load,
    pick,
    size,
    sketch,
    variants,
)

__all__ = [
    "Difference",
    "Filter",
    "FullError",
    "RangeFilter",
    "SystemFilter",
    "__version__",
    "diff",
    "load",
    "pick",
    "size",
    "sketch",
    "variants",
]


class Difference(NamedTuple):
    """What two sets do not share."""

    they_lack: Any
    """Our keys that the sketch's owner lacks, once each, as a list or a like column."""
    we_lack: int
    """How many keys only the sketch's owner has. Send it a sketch to learn which."""


def diff(sketch: bytes, keys: Any) -> Difference:
    """Compares our keys with the set that `sketch` was made from."""
    if isinstance(keys, Iterator):
        keys = list(keys)
    mask, we_lack = _diff(sketch, keys)
    return Difference(_columns.kept(keys, mask), we_lack)
