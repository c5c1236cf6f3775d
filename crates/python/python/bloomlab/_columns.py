"""What the compiled part needs to know of other libraries. None is ever imported here:
an object can be one of theirs only if its caller has imported them already."""

import datetime
import decimal
import importlib.util
import ipaddress
import itertools
import operator
import sys
import uuid
from collections.abc import Sized
from typing import Any

_EPOCH_DAY = datetime.date(1970, 1, 1).toordinal()
_NANOSECONDS = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EXACT_BITS = {16: 11, 32: 24, 64: 53}


def _is(value: object, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return any(isinstance(value, getattr(module, name, ())) for name in classes)


def plain(key: Any) -> tuple[str, Any]:
    """The kind of a value of any unusual class, and what it holds in usual ones."""
    if _is(key, "pyarrow", "Scalar") and key.is_valid:
        if _is(key, "pyarrow", "StructScalar"):
            return "usual", tuple(key.values())
        if _is(key, "pyarrow", "TimestampScalar"):
            return "timestamp", key.value * _NANOSECONDS[key.type.unit]
        if sys.modules["pyarrow"].types.is_floating(key.type):
            return "float", (float(key.as_py()), _EXACT_BITS[key.type.bit_width])
        return "usual", key.as_py()
    if _is(key, "pyarrow", "Scalar") or any(key is null for null in _nulls()):
        return "usual", None
    if isinstance(key, bytearray | memoryview):
        return "usual", bytes(key)
    if isinstance(key, uuid.UUID):
        return "uuid", key.int
    if isinstance(key, ipaddress.IPv4Address | ipaddress.IPv6Address):
        return "ip", str(key)
    if isinstance(key, decimal.Decimal):
        return _plain_decimal(key)
    if isinstance(key, datetime.date):
        return _plain_time(key)
    if _is(key, "numpy", "generic"):
        return _plain_numpy(key)
    if hasattr(key, "__index__") and not isinstance(key, Sized):
        return "usual", operator.index(key)
    raise _no_key(key)


def _no_key(key: object) -> TypeError:
    return TypeError(
        "a key is a str, bytes, a number, a date, a UUID, an IP address or a tuple of "
        f"those, and not {type(key).__name__}"
    )


def _plain_decimal(key: decimal.Decimal) -> tuple[str, Any]:
    sign, digits, exponent = key.as_tuple()
    if not isinstance(exponent, int):
        return "usual", None if key.is_nan() else float(key)
    if len(digits) > 38 or abs(exponent) > 127:
        raise ValueError("a Decimal key has 38 digits at most; give it as a str")
    return "decimal", ((-1) ** sign * int("".join(map(str, digits))), -exponent)


def _plain_time(key: datetime.date) -> tuple[str, int]:
    days = key.toordinal() - _EPOCH_DAY
    if not isinstance(key, datetime.datetime):
        return "date", days
    time = datetime.timedelta(
        days, key.second, key.microsecond, 0, key.minute, key.hour
    )
    microseconds = (time - (key.utcoffset() or datetime.timedelta())) // time.resolution
    return "timestamp", 1000 * microseconds + getattr(key, "nanosecond", 0)


def _plain_numpy(key: Any) -> tuple[str, Any]:
    if key.dtype.kind in "biu":
        return "usual", key.item()
    if key.dtype.kind == "f" and key.itemsize <= 8:
        return "float", (float(key), _EXACT_BITS[8 * key.itemsize])
    if key.dtype.names:
        return "usual", tuple(key)
    if key.dtype.kind != "M":
        raise _no_key(key)
    ticks, is_null, tick = _times(key)
    if is_null:
        return "usual", None
    if tick == _NANOSECONDS["D"]:
        return "date", int(ticks)
    return "timestamp", int(ticks) * tick


def _times(times: Any) -> tuple[Any, Any, int]:
    """NumPy's dates or times as integers, their nulls, and a tick's nanoseconds."""
    numpy = sys.modules["numpy"]
    unit = numpy.datetime_data(times.dtype)[0]
    unit = {"h": "s", "m": "s", "ps": "ns", "fs": "ns", "as": "ns"}.get(unit, unit)
    unit = unit if unit in _NANOSECONDS else "D"
    ticks = times.astype(f"M8[{unit}]", copy=False).view("i8")
    return ticks, numpy.isnat(times), _NANOSECONDS[unit]


def _nulls() -> list[object]:
    marks = [("pandas", "NA"), ("pandas", "NaT"), ("numpy.ma", "masked")]
    return [getattr(sys.modules.get(module), name, None) for module, name in marks]


def source(keys: Any) -> tuple[Any, Any, int | None]:
    """What to read the keys from, a mask of its nulls if it does not mark them, and the
    nanoseconds in a tick if its integers are times."""
    if isinstance(keys, str | bytes | bytearray | memoryview):
        raise TypeError("this is one key, where many are wanted; put it in a list")
    if type(keys).__module__ not in ("numpy", "pyarrow.lib"):
        if _is(keys, "numpy.ma", "MaskedArray"):
            if keys.dtype.kind not in "iuSU" or keys.ndim != 1:
                return iter(keys), None, None
            return keys.data, sys.modules["numpy.ma"].getmaskarray(keys), None
        keys = _unwrapped(keys)
    if type(keys).__module__ == "numpy":
        return _times(keys) if keys.dtype.kind == "M" else (keys, None, None)
    if type(keys).__module__ == "pyarrow.lib" and hasattr(keys, "validate"):
        # Arrow's C interface does not say how long a buffer is.
        keys.validate()
    return keys, None, None


def _unwrapped(keys: Any) -> Any:
    if _is(keys, "pandas", "DataFrame"):
        return _of_frame([keys.iloc[:, place].array for place in range(keys.shape[1])])
    if _is(keys, "pandas", "MultiIndex"):
        return _unwrapped(keys.to_frame(index=False))
    if _is(keys, "pandas", "Series", "Index"):
        return _of_pandas(keys.array)
    if _is(keys, "pandas.api.extensions", "ExtensionArray"):
        return _of_pandas(keys)
    if _is(keys, "polars", "Series", "DataFrame"):
        return _of_polars(keys)
    return keys


def _pyarrow() -> Any:
    found = sys.modules.get("pyarrow") or importlib.util.find_spec("pyarrow")
    return found and importlib.import_module("pyarrow")


def _of_pandas(cells: Any) -> Any:
    if type(cells).__name__ in ("NumpyExtensionArray", "PandasArray"):
        return sys.modules["numpy"].asarray(cells)
    # pandas speaks Arrow only through pyarrow, which takes no UUID or mixed objects.
    if pyarrow := _pyarrow():
        try:
            return pyarrow.array(sys.modules["pandas"].Series(cells, copy=False))
        except (TypeError, pyarrow.ArrowException):
            pass
    return iter(cells)


def _of_frame(columns: list[Any]) -> Any:
    pandas, pyarrow = sys.modules["pandas"], _pyarrow()
    sources = [_of_pandas(cells) for cells in columns]

    def suits_arrow(cells: Any) -> Any:
        if not _is(cells, "numpy", "ndarray"):
            return _is(cells, "pyarrow", "Array", "ChunkedArray")
        return cells.dtype != object or pandas.api.types.infer_dtype(cells) == "string"

    if not pyarrow or not all(map(suits_arrow, sources)):
        return zip(*columns, strict=True)
    arrays = [
        pyarrow.array(it, from_pandas=True) if _is(it, "numpy", "ndarray") else it
        for it in sources
    ]
    return pyarrow.table(arrays, names=[str(place) for place in range(len(arrays))])


def _of_polars(keys: Any) -> Any:
    is_table = _is(keys, "polars", "DataFrame")
    types = keys.dtypes if is_table else [keys.dtype]
    if not any(_is(it, "polars", "Object", "Null") for it in types):
        if hasattr(keys, "__arrow_c_stream__"):
            return keys
        # Polars 1.0 cannot export a struct that an expression made.
        if not is_table and _is(keys.dtype, "polars", "Struct"):
            return _of_polars(keys.struct.unnest())
        if _pyarrow():
            return keys.to_arrow()
    return keys.iter_rows() if is_table else iter(keys)


def like(keys: Any, answers: Any) -> Any:
    """The answers as the keys' own library has columns, or else as a list."""
    if _is(keys, "polars", "Series", "DataFrame"):
        polars = sys.modules["polars"]
        name = keys.name if isinstance(keys, polars.Series) else ""
        if hasattr(keys, "__arrow_c_stream__"):
            return polars.Series(name, answers)
        dtype = polars.Boolean if answers.dtype == "bool" else polars.UInt64
        return polars.Series(name, answers.to_list(), dtype)
    if _is(keys, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch"):
        return sys.modules["pyarrow"].array(answers)
    if hasattr(keys, "__array__") and "numpy" in sys.modules:
        array = sys.modules["numpy"].frombuffer(answers.to_buffer(), answers.dtype)
        if _is(keys, "pandas", "Series", "DataFrame"):
            name = keys.name if keys.ndim == 1 else None
            return sys.modules["pandas"].Series(
                array, keys.index, name=name, copy=False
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


def plain_span(span: Any) -> Any:
    """NumPy's length of time as a timedelta, and anything else as it is."""
    return span.astype("m8[us]").item() if _is(span, "numpy", "timedelta64") else span


def lazily_between(filter: Any, low: Any, high: Any) -> Any:
    """If either end is an expression of Polars, the one that asks for those ranges."""
    lazy = [end for end in (low, high) if _is(end, "polars", "Expr")]
    if not lazy:
        return None
    polars = sys.modules["polars"]

    def ask(rows: Any) -> Any:
        columns = iter(rows.struct.unnest())
        ends = [
            next(columns) if _is(it, "polars", "Expr") else it for it in (low, high)
        ]
        return filter.overlaps(*ends)

    both = polars.struct(end.alias(str(place)) for place, end in enumerate(lazy))
    return both.map_batches(
        ask, return_dtype=polars.Boolean, is_elementwise=True
    ).alias("overlaps")


def listed_counts(keys: Any, counts: Any) -> list[int]:
    """The counts as plain integers, one for each key."""
    listed = [operator.index(count) for count in counts]
    if not isinstance(keys, Sized) or len(keys) != len(listed):
        raise ValueError("with counts, the keys must be a list or column as long")
    if min(listed, default=0) < 0:
        raise ValueError("a count cannot be negative")
    return listed
