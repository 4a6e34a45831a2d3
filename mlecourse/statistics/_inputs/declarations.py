"""Check what the user declares to `Model`: its function and its bounds."""

import inspect
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.statistics._common import listing
from mlecourse.statistics._inputs.columns import Column
from mlecourse.statistics._inputs.options import Bounds

_BROADCASTING = (
    "This is usually a broadcasting slip: an n-by-1 column has met a flat array of n. Flatten the "
    "column with .ravel(), or write data['x'] for data[['x']]."
)


def require_arguments(logpdf: Any, names: tuple[str, ...]) -> None:
    """Refuse a function that cannot be called with these parameters by name."""
    if not callable(logpdf):
        raise ValueError("logpdf must be a function. Pass its name, without calling it.")
    try:
        inspect.signature(logpdf).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise ValueError(
            f"logpdf cannot be called with {listing(names)}: {error}.\n"
            "Its arguments must be the names in start, and it takes the data from outside."
        ) from None


def read_bounds(bounds: Any, names: tuple[str, ...]) -> Bounds:
    """Return a (low, high) pair for each parameter, infinite where there is no bound."""
    bounds = {} if bounds is None else bounds
    if not isinstance(bounds, Mapping):
        raise ValueError('bounds must be a dict, such as {"sigma": (0, None)}.')
    result = dict.fromkeys(names, (-np.inf, np.inf))
    for name, ends in bounds.items():
        if name not in names:
            raise ValueError(f"bounds names {name!r}, but start has only {listing(names)}.")
        if np.shape(ends) == (2,) and all(end is None or isinstance(end, Real) for end in ends):
            low = -np.inf if ends[0] is None else float(ends[0])
            high = np.inf if ends[1] is None else float(ends[1])
            if low < high:
                result[name] = (low, high)
                continue
        raise ValueError(
            f"The bounds of {name!r} must be a pair (low, high) with low < high, such as "
            f"(0, None), but are {ends!r}."
        )
    return list(result.values())


def read_log_densities(call: Callable[[], Any], parameters: int) -> Column:
    """Return what `logpdf` gives at the start, if it is one real number for each observation."""
    try:
        with np.errstate(all="ignore"):
            result = call()
    except MemoryError:
        raise ValueError(f"logpdf ran out of memory.\n{_BROADCASTING}") from None
    except (ArithmeticError, ValueError) as error:
        raise ValueError(f"logpdf fails at the start: {error}. Check it, and the start.") from error
    labels = result.index if isinstance(result, pd.Series | pd.DataFrame) else None
    if isinstance(result, pd.Series) and result.dtype.kind in "fiu":
        result = result.to_numpy(float, na_value=np.nan)
    values = np.asarray(result)
    if values.dtype.kind not in "fiu":
        raise ValueError(
            f"logpdf must return an array of real numbers, but returned {type(result).__name__} "
            f"of {values.dtype}. Does it end with a return statement?"
        )
    if values.ndim == 0:
        raise ValueError(
            "logpdf returned a single number, but must return one log density for each "
            "observation.\nLeave out the sum, and do not negate it."
        )
    if values.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"logpdf returned a matrix of shape {values.shape}, not one value for each "
            f"observation.\n{_BROADCASTING}"
        )
    if values.size < max(2, parameters):
        raise ValueError(
            f"Too few rows: logpdf returned {values.size} for {parameters} parameters.\n"
            "It must return one log density for each observation, not their sum."
        )
    return Column("logpdf", values.astype(float).ravel(), labels)
