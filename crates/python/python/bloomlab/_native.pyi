from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address
from os import PathLike
from typing import (
    Any,
    ClassVar,
    Literal,
    Self,
    SupportsIndex,
    TypeAlias,
    final,
    overload,
)
from uuid import UUID

_Number: TypeAlias = SupportsIndex | float | Decimal
_Address: TypeAlias = IPv4Address | IPv6Address
_Field: TypeAlias = str | bytes | _Number | date | UUID | _Address | None
_Key: TypeAlias = _Field | tuple[_Field, ...]
# An iterable, a column or an expression of Polars. The answer is of the same library.
_Keys: TypeAlias = Any
_Count: TypeAlias = SupportsIndex | float | str
_Rate: TypeAlias = float | str
_Path: TypeAlias = str | PathLike[str]
# "text", "caseless", "int", "decimal", "date", "timestamp", "hex", "bytes", "uuid" or
# "ip", or one for each field of a tuple, as in "text,int".
_KeyType: TypeAlias = str
_Hash: TypeAlias = Literal["xxh3", "murmur3", "siphash"]
# A file may also hold a RangeFilter, which isinstance tells apart.
_Loaded: TypeAlias = Filter | Any
_Rows: TypeAlias = list[dict[str, Any]]

__all__ = [
    "Answers",
    "Filter",
    "FullError",
    "RangeFilter",
    "SystemFilter",
    "__version__",
    "_capacity_for",
    "_diff",
    "_unpickle",
    "load",
    "pick",
    "size",
    "sketch",
    "variants",
]
__version__: str

class FullError(Exception):
    new: Any
    reached: int

@final
class Filter:
    def __new__(
        cls,
        capacity: _Count,
        fpr: _Rate | None = None,
        variant: str | None = None,
        *,
        bits_per_key: float | None = None,
        window: float | timedelta | None = None,
        key_type: _KeyType | None = None,
        hash: _Hash | None = None,
        seed: int | None = None,
    ) -> Self: ...
    @overload
    @staticmethod
    def from_keys(
        keys: _Keys,
        fpr: _Rate | None = None,
        variant: str | None = None,
        *,
        bits_per_key: float | None = None,
        counts: Iterable[SupportsIndex] | None = None,
        exclude: _Keys = None,
        closed: bool = False,
        ranges: None = None,
        key_type: _KeyType | None = None,
        hash: _Hash | None = None,
        seed: int | None = None,
    ) -> Filter: ...
    @overload
    @staticmethod
    def from_keys(
        keys: _Keys,
        fpr: _Rate | None = None,
        *,
        ranges: _Count | timedelta,
        bits_per_key: float | None = None,
        key_type: _KeyType | None = None,
        hash: _Hash | None = None,
        seed: int | None = None,
    ) -> RangeFilter: ...
    @staticmethod
    def from_bytes(data: bytes | bytearray) -> _Loaded: ...
    def add(self, key: _Key, /) -> bool: ...
    def update(
        self, keys: _Keys, counts: Iterable[SupportsIndex] | None = None
    ) -> None: ...
    def add_each(self, keys: _Keys) -> Any: ...
    def __contains__(self, key: _Key, /) -> bool: ...
    def contains(self, keys: _Keys) -> Any: ...
    def count(self, key: _Key, /) -> int: ...
    def counts(self, keys: _Keys) -> Any: ...
    def discard(self, key: _Key, /) -> bool: ...
    def remove(self, key: _Key, /) -> None: ...
    def difference_update(self, keys: _Keys) -> int: ...
    def advance(self, now: float | timedelta) -> None: ...
    def clear(self) -> None: ...
    def copy(self) -> Filter: ...
    def __or__(self, other: Filter, /) -> Filter: ...
    def __ror__(self, other: Filter, /) -> Filter: ...
    def __ior__(self, other: Filter, /) -> Self: ...
    def __and__(self, other: Filter, /) -> Filter: ...
    def __rand__(self, other: Filter, /) -> Filter: ...
    def __iand__(self, other: Filter, /) -> Self: ...
    def __eq__(self, other: object, /) -> bool: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]
    def __bool__(self) -> bool: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: _Path) -> None: ...
    def estimated_keys(self) -> float: ...
    def implied_fpr(self) -> float: ...
    @property
    def variant(self) -> str: ...
    @property
    def design(self) -> str: ...
    @property
    def abilities(self) -> list[str]: ...
    @property
    def key_type(self) -> str | None: ...
    @property
    def capacity(self) -> int | None: ...
    @property
    def fpr(self) -> float | None: ...
    @property
    def nbytes(self) -> int: ...

@final
class RangeFilter:
    def overlaps(self, low: _Keys, high: _Keys) -> Any: ...
    def __contains__(self, key: _Key, /) -> bool: ...
    def contains(self, keys: _Keys) -> Any: ...
    def __eq__(self, other: object, /) -> bool: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]
    def to_bytes(self) -> bytes: ...
    def save(self, path: _Path) -> None: ...
    def implied_fpr(self) -> float: ...
    @property
    def variant(self) -> str: ...
    @property
    def ranges(self) -> int: ...
    @property
    def key_type(self) -> str: ...
    @property
    def capacity(self) -> int: ...
    @property
    def fpr(self) -> float: ...
    @property
    def nbytes(self) -> int: ...

@final
class SystemFilter:
    def __new__(
        cls,
        system: str,
        capacity: _Count,
        fpr: _Rate | None = None,
        *,
        redis_key: str | None = None,
    ) -> Self: ...
    @staticmethod
    def from_keys(
        system: str,
        keys: _Keys,
        fpr: _Rate | None = None,
        *,
        siphash_key: bytes | None = None,
        redis_key: str | None = None,
    ) -> SystemFilter: ...
    @staticmethod
    def from_bytes(
        system: str,
        data: bytes | bytearray,
        fpr: _Rate | None = None,
        siphash_key: bytes | None = None,
    ) -> SystemFilter: ...
    @staticmethod
    def load(
        system: str,
        path: _Path,
        fpr: _Rate | None = None,
        siphash_key: bytes | None = None,
    ) -> SystemFilter: ...
    def add(self, key: _Key, /) -> None: ...
    def update(self, keys: _Keys) -> None: ...
    def __contains__(self, key: _Key, /) -> bool: ...
    def contains(self, keys: _Keys) -> Any: ...
    def __ior__(self, other: SystemFilter, /) -> Self: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: _Path) -> None: ...
    def implied_fpr(self) -> float: ...

@final
class Answers:
    @property
    def dtype(self) -> str: ...
    def to_list(self) -> list[Any]: ...
    def to_buffer(self) -> bytearray: ...
    def __arrow_c_array__(
        self, requested_schema: object = None
    ) -> tuple[object, object]: ...

def load(path: _Path, *, mmap: bool = False) -> _Loaded: ...
def variants() -> _Rows: ...
def size(
    n: _Count,
    fpr: _Rate | None = None,
    variants: str | Iterable[str] | None = None,
    *,
    bits_per_key: float | None = None,
    ranges: _Count | timedelta | None = None,
) -> _Rows: ...
def pick(
    n: _Count | None = None,
    fpr: _Rate | None = None,
    needs: str | Iterable[str] | None = None,
    *,
    optimize: Literal["balanced", "space", "speed", "wire", "cost"] | None = None,
    max_memory: int | str | None = None,
    capacity: _Count | None = None,
    grow_to: _Count | None = None,
    rough_counts: bool = False,
    hit_rate: float | None = None,
    miss_cost: float | None = None,
    variants: str | Iterable[str] | None = None,
    system: str | None = None,
    levels: int | None = None,
    size_ratio: float | None = None,
    level_keys: Sequence[_Count] | None = None,
    values_per_query: _Count | None = None,
    pages_per_range: int | None = None,
    ranges: _Count | timedelta | None = None,
) -> _Rows: ...
def sketch(
    keys: _Keys,
    differences: _Count | None = None,
    *,
    key_type: _KeyType | None = None,
    hash: _Hash | None = None,
    seed: int | None = None,
) -> bytes: ...
def _diff(sketch: bytes, keys: _Keys) -> tuple[Any, int]: ...
def _unpickle(data: bytes, is_typed: bool, follows_clock: bool) -> Filter: ...
def _capacity_for(variant: str, copies_and_keys: list[tuple[int, int]]) -> int: ...
