"""Read a student's value in the shape of the right one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mletutor.wording import counted

Floats = NDArray[np.float64]


class ShapeError(Exception):
    """The value cannot be compared with the right one. The text says what each is."""


def is_blank(value: Any) -> bool:
    """Whether the starter's ``...`` is still there, in whole or in part."""
    if isinstance(value, tuple | list):
        return any(part is ... for part in value)
    return value is ...


def flatten(value: Any, like: Any = None) -> Floats:
    """The numbers in `value`, in the order of those in `like` (by default, its own).

    The container is not what is being taught, so a list will do for a tuple or an array, a column
    for a vector, and an array of one for a number. Labels that match are used, in any order.
    """
    like = value if like is None else like
    if _is_labelled(like):
        if _is_labelled(value) and set(value.keys()) == set(like.keys()):
            value = [value[key] for key in list(like.keys())]
        like = [like[key] for key in list(like.keys())]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(like, tuple | list) and any(map(_is_container, like)):
        if not _is_container(value) or len(value) != len(like):
            raise ShapeError(f"{describe(value)}, where the exercise asks for {describe(like)}")
        pieces = []
        for place, pair in enumerate(zip(value, like, strict=True), start=1):
            try:
                pieces.append(flatten(*pair))
            except ShapeError as error:
                raise ShapeError(f"several values, of which number {place} is {error}") from None
        return np.concatenate(pieces)
    numbers = _as_floats(value)
    if numbers is None or numbers.squeeze().shape != np.squeeze(like).shape:
        raise ShapeError(f"{describe(value)}, where the exercise asks for {describe(like)}")
    return numbers.ravel()


def numbers_in(value: Any, like: Any = None) -> Floats | None:
    """As `flatten`, but None if the value has the wrong shape."""
    try:
        return flatten(value, like)
    except (ShapeError, RecursionError):
        return None


def parts(flat: NDArray[Any], like: Any) -> list[NDArray[Any]]:
    """Cut a flat array into one piece for each part of `like`, if that is a tuple."""
    if not isinstance(like, tuple):
        return [flat]
    return np.split(flat, np.cumsum([flatten(part).size for part in like])[:-1])


def _is_labelled(value: Any) -> bool:
    return isinstance(value, Mapping) or (isinstance(value, pd.Series) and value.index.is_unique)


def _is_container(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, tuple | list | Mapping | pd.Series | pd.DataFrame | pd.Index)


def _as_floats(value: Any) -> Floats | None:
    try:
        if isinstance(value, tuple | list) and any(map(_is_container, value)):
            value = [np.squeeze(part) for part in value]
        array = np.asarray(value)
        if array.dtype.kind == "c" and not array.imag.any():
            array = array.real
        # NumPy would turn text and None into floats, and drop an imaginary part.
        if array.dtype.kind == "O" and not any(v is None or isinstance(v, str) for v in array.flat):
            return array.astype(float)
        return array.astype(float) if array.dtype.kind in "biuf" else None
    except (TypeError, ValueError, OverflowError):
        return None


def describe(value: Any) -> str:
    """Say what kind of thing a value is.

    Examples
    --------
    >>> describe(np.eye(2)), describe((1, 2)), describe("0.5")
    ('a 2 × 2 array', 'a tuple of 2 values', 'text')
    """
    if value is None:
        return "None"
    if isinstance(value, str):
        return "text"
    if isinstance(value, complex):
        return "a complex number"
    if callable(value):
        return "a function"
    if isinstance(value, tuple | list):
        kind = "tuple" if isinstance(value, tuple) else "list"
        return f"a {kind} of {counted(len(value), 'value')}"
    numbers = _as_floats(value)
    if numbers is None:
        return f"an object of type {type(value).__name__}"
    if numbers.ndim == 0:
        return "a single number"
    if numbers.ndim == 1:
        return f"an array of {counted(numbers.size, 'number')}"
    return f"a {' × '.join(map(str, numbers.shape))} array"
