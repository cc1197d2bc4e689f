"""Python values as the library takes them: the text of options, and arrays of float64."""

import datetime
import json
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._library import Floats, InputError


def convert_floats(name: str, value: ArrayLike) -> Floats:
    """The value as float64. Raises InputError if that drops a unit, a mask or an imaginary part."""
    if type(value) is float or type(value) is int:
        return np.asarray(value, np.float64)
    array = np.asarray(value)
    if array.dtype.kind in "mMc":
        raise InputError(f"{name} has the dtype {array.dtype}; it must be real numbers")
    if array is not value and not isinstance(value, np.generic):
        if _has_attribute(value, "unit", "units"):
            raise InputError(f"{name} has a unit; it must be plain numbers")
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
            raise InputError(f"{name} has masked elements; fill or remove them")
    return np.asarray(array, np.float64)


def format_value(value: Any) -> str:
    """The value as it would be typed on the command line, with its labels and its unit."""
    if type(value) in (float, int, str):  # first, since a matrix has millions
        return str(value)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return _format_duration(value)
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple | range):
        if value and _has_attribute(value[0], "iloc"):  # each Series has its own order of labels
            return _format_frame(sys.modules["pandas"].DataFrame(value))
        return f"[{','.join(map(format_value, value))}]"
    if isinstance(value, np.datetime64) or _has_attribute(value, "unit", "units"):
        return repr(value)  # the library rejects it; its bare number would be misread
    if _has_attribute(value, "tocoo"):
        return _format_sparse(value.tocoo())
    if _has_attribute(value, "coords") and value.ndim == 2:  # xarray
        return _format_frame(value.to_pandas())
    if _has_attribute(value, "columns"):
        return _format_frame(value)
    return _format_array(value) if hasattr(value, "__array__") else str(value)


def _has_attribute(value: object, *names: str) -> bool:
    """Looks at the class, since pandas exposes labels as attributes of an instance."""
    return any(hasattr(type(value), name) for name in names)


def _format_duration(duration: datetime.timedelta | np.timedelta64) -> str:
    try:
        return f"{np.timedelta64(duration) / np.timedelta64(1, 's'):.9f}s"
    except (TypeError, OverflowError) as error:
        raise InputError(f"{duration!r} cannot be converted to seconds") from error


def _format_array(value: Any) -> str:
    array = np.asanyarray(value)  # a masked element becomes None, which the library rejects
    if array.dtype.kind in "mM":  # tolist would drop the unit
        return format_value(list(array) if array.ndim else array[()])
    items = array.tolist()
    return format_value(items) if array.ndim else str(items)


def _format_frame(frame: Any) -> str:
    """A data frame of pandas, or one without an index, as in Polars."""
    axes = [axis for axis in ("index", "columns") if _has_attribute(frame, axis)]
    labels = {axis: [str(label) for label in getattr(frame, axis)] for axis in axes}
    return json.dumps({**labels, "data": _format_array(frame)})


def _format_sparse(matrix: Any) -> str:
    """A SciPy matrix in coordinate format, as Matrix Market text."""
    values = matrix.data.astype(int) if matrix.dtype == bool else matrix.data
    entries = zip(matrix.row.tolist(), matrix.col.tolist(), values.tolist(), strict=True)
    sizes = " ".join(map(str, (*matrix.shape, len(values))))
    lines = "".join(f"{row + 1} {column + 1} {value}\n" for row, column, value in entries)
    return f"%%MatrixMarket matrix coordinate real general\n{sizes}\n{lines}"
