"""Read a student's value in the shape of the right one, and write values for people."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mletutor.wording import counted

Floats = NDArray[np.float64]
MOST_SHOWN = 10


class ShapeError(Exception):
    """The value cannot be compared with the right one. The text says what each is."""


@dataclass(frozen=True)
class _Described:
    text: str
    function: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


def described(text: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Label a function that is passed to an answer, so that feedback can show it.

    Examples
    --------
    >>> square = mle.exercises.described("t ↦ t²", lambda t: t**2)
    >>> square(3), square.text
    (9, 't ↦ t²')
    """
    return _Described(text, function)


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


def show(value: Any, digits: int = 6, depth: int = 3) -> str:
    """Write a value briefly, as a student would type it.

    Examples
    --------
    >>> show((np.float64(1 / 3), np.arange(100)))
    '(0.333333, [0, 1, 2, 3, … 100 in all])'
    """
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, int) and abs(value) > 10**30:
        return f"{Decimal(value):.{digits}g}"
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    if value is None or isinstance(value, int | complex):
        return str(value)
    if isinstance(value, str):
        return repr(value[:80])
    if isinstance(value, _Described):
        return value.text
    if isinstance(value, np.random.Generator):
        return "a random generator"
    return "…" if depth == 0 else _show_container(value, digits, depth - 1)


def _show_container(value: Any, digits: int, depth: int) -> str:
    if isinstance(value, pd.Series) and pd.api.types.is_integer_dtype(value.index):
        value = value.to_numpy()
    if isinstance(value, Mapping | pd.Series | pd.DataFrame):
        items = list(value.items())
        shown = [f"{key}: {show(part, digits, depth)}" for key, part in items[:MOST_SHOWN]]
        if len(items) > MOST_SHOWN:
            shown.append("…")
        return "{" + ", ".join(shown) + "}"
    if isinstance(value, np.ndarray) and value.ndim <= 2:
        value = np.asarray(value)  # the rows of an np.matrix are matrices again
    elif not isinstance(value, tuple | list):
        return describe(value)
    if len(value) > MOST_SHOWN:
        shown = [*(show(part, digits, depth) for part in value[:4]), f"… {len(value):,} in all"]
    else:
        shown = [show(part, digits, depth) for part in value]
    return f"({', '.join(shown)})" if isinstance(value, tuple) else f"[{', '.join(shown)}]"
