"""Write values for people."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from mletutor.checking.values import describe

MOST_SHOWN = 10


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
