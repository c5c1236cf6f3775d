"""What the compiled part needs to know of other libraries. None is ever imported here:
an object can be one of theirs only if its caller has imported them already."""

import importlib.util
import ipaddress
import itertools
import math
import operator
import re
import sys
import uuid
from collections.abc import Sized
from typing import Any


def _is(value: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return any(isinstance(value, getattr(module, name, ())) for name in classes)


def plain(key: Any) -> tuple[str, Any]:
    """The type of a key of any unusual class, and its value in a usual one."""
    if _is(key, "pyarrow", "Scalar") and not isinstance(key.as_py(), float):
        key = key.as_py()
    if key is None or any(key is null for null in _nulls()):
        return "null", None
    if isinstance(key, str):
        return "text", str.encode(key)
    if isinstance(key, bytes | bytearray | memoryview):
        return "bytes", bytes(key)
    if isinstance(key, uuid.UUID):
        return "uuid", str(key).encode()
    if isinstance(key, ipaddress.IPv4Address | ipaddress.IPv6Address):
        return "ip", str(key).encode()
    if _is(key, "numpy", "floating") and key.itemsize <= 8:
        exact_bits = sys.modules["numpy"].finfo(key.dtype).nmant + 1
        if math.isnan(key):
            return "null", None
        return "float", (float(key), exact_bits)
    if hasattr(key, "__index__") and not isinstance(key, bool | Sized):
        return "int", operator.index(key)
    raise TypeError(
        "a key is a str, bytes, an integer, a UUID or an IP address, "
        f"and not {type(key).__name__}"
    )


def _nulls() -> list[object]:
    marks = [("pandas", "NA"), ("numpy.ma", "masked")]
    return [getattr(sys.modules.get(module), name, None) for module, name in marks]


def source(keys: Any) -> tuple[Any, Any]:
    """What to read the keys from, and a mask of its nulls if it does not mark them."""
    if isinstance(keys, str | bytes | bytearray | memoryview):
        raise TypeError("this is one key, where many are wanted; put it in a list")
    if type(keys).__module__ in ("numpy", "pyarrow.lib"):
        return keys, None
    if any(_is(keys, library, "DataFrame") for library in ("pandas", "polars")):
        raise TypeError("this is a table; pass one of its columns")
    if _is(keys, "pandas", "Series", "Index"):
        return _of_pandas(keys.array), None
    if _is(keys, "pandas.api.extensions", "ExtensionArray"):
        return _of_pandas(keys), None
    if _is(keys, "polars", "Series") and _is(keys.dtype, "polars", "Object", "Null"):
        return iter(keys), None
    if _is(keys, "numpy.ma", "MaskedArray"):
        if keys.dtype.kind not in "iuSU" or keys.ndim != 1:
            return iter(keys), None
        return keys.data, sys.modules["numpy.ma"].getmaskarray(keys)
    return keys, None


def _of_pandas(cells: Any) -> Any:
    pandas = sys.modules["pandas"]
    if type(cells) is pandas.arrays.NumpyExtensionArray:
        return sys.modules["numpy"].asarray(cells)
    # pandas speaks Arrow only through pyarrow.
    if importlib.util.find_spec("pyarrow"):
        return _Stream(pandas.Series(cells, copy=False))
    return iter(cells)


class _Stream:
    def __init__(self, series: Any) -> None:
        self.__arrow_c_stream__ = series.__arrow_c_stream__


def like(keys: Any, answers: Any) -> Any:
    """The answers as the keys' own library has columns, or else as a list."""
    if _is(keys, "polars", "Series"):
        return sys.modules["polars"].Series(keys.name, answers)
    if _is(keys, "pyarrow", "Array", "ChunkedArray"):
        return sys.modules["pyarrow"].array(answers)
    if hasattr(keys, "__array__") and "numpy" in sys.modules:
        array = sys.modules["numpy"].frombuffer(answers.to_buffer(), answers.dtype)
        if _is(keys, "pandas", "Series"):
            return sys.modules["pandas"].Series(
                array, keys.index, name=keys.name, copy=False
            )
        return array
    return answers.to_list()


def kept(keys: Any, mask: Any) -> Any:
    """The keys that a mask from `like` marks."""
    if isinstance(mask, list):
        return list(itertools.compress(keys, mask))
    is_indexed = _is(mask, "numpy", "ndarray") or _is(mask, "pandas", "Series")
    return keys[mask] if is_indexed else keys.filter(mask)


def lazily(filter: Any, method: str, keys: Any) -> Any:
    """For an expression of Polars, the one that applies the method to its values."""
    if not _is(keys, "polars", "Expr"):
        return None
    polars = sys.modules["polars"]
    return keys.map_batches(
        getattr(filter, method),
        return_dtype=polars.Boolean if method == "contains" else polars.UInt64,
        is_elementwise=True,
    )


def listed_counts(keys: Any, counts: Any) -> list[int]:
    """The counts as plain integers, one for each key."""
    listed = [operator.index(count) for count in counts]
    if not isinstance(keys, Sized) or len(keys) != len(listed):
        raise ValueError("with counts, the keys must be a list or column as long")
    if min(listed, default=0) < 0:
        raise ValueError("a count cannot be negative")
    return listed


def in_keywords(advice: str) -> str:
    """Advice that names the command's flags, with `pick`'s keywords in their place."""

    def keyword(flag: re.Match[str]) -> str:
        name, value = flag[1].replace("-", "_"), flag[2]
        if name == "rough_counts":
            return "rough_counts=True"
        if value is None:
            return name
        return f"{name}={value.split(',') if name == 'needs' else value!r}"

    abilities = r"(?:insert|remove|count|merge|intersect|grow|expire)"
    value = rf"\d[\w.%-]*[\w%]|\d|{abilities}(?:,{abilities})*"
    return re.sub(rf"--([a-z-]+)(?: ({value}))?", keyword, advice)
