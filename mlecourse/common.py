"""Types, exceptions and wording that the whole package shares."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

# Throughout the package, leading axes index replicates and the last axis indexes observations or
# parameters. One formula thus serves a single sample and a stack of ten thousand.
Array = NDArray[Any]

# The values of the parameters that are held fixed, by position.
Held = dict[int, Any]

EPSILON = float(np.finfo(float).eps)

T = TypeVar("T")


class NoMaximumError(ValueError):
    """The likelihood has no unique maximum, or the search did not reach one."""


class BoundaryWarning(UserWarning):
    """A value lies on the edge of the parameter space, where the usual approximations fail."""


def listing(names: Iterable[Any]) -> str:
    """Join names for a message: 'a', 'b' and 'c'."""
    *rest, last = [repr(name) for name in names] or ["nothing"]
    if len(rest) > 40:  # a dummy for each of hundreds of groups would bury the advice
        rest, last = rest[:20], f"{len(rest) - 19} more"
    return f"{', '.join(rest)} and {last}" if rest else last


def assignments(pairs: Iterable[tuple[str, Any]]) -> str:
    """Write out a point for a message: mu = 1.5, sigma = 2."""
    return ", ".join(f"{name} = {value:.6g}" for name, value in pairs)


def blocks(length: int, size: int) -> list[slice]:
    """Cut range(length) into slices, to keep temporary arrays small."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def row_lengths(matrix: Array) -> Array:
    """Return the Euclidean length of each row, without overflow in the squares."""
    with np.errstate(over="ignore"):
        lengths = np.sqrt(np.einsum("...i,...i->...", matrix, matrix))
    if ((lengths > 1e-140) & (lengths < 1e140)).all():
        return lengths
    return np.hypot.reduce(matrix, axis=-1, initial=0.0)  # safe, but many times slower


def with_progress(items: Sequence[T], description: str) -> Iterator[T]:
    """Iterate, showing a progress bar if the loop turns out to be long."""
    if len(items) < 2:
        return iter(items)
    from tqdm import tqdm

    return iter(tqdm(items, desc=description, delay=3, leave=False))
