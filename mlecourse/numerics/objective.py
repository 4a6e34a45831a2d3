"""A log-likelihood of unknown shape, as a search sees it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from mlecourse.common import Array, blocks

# A bound, as the coordinate that reaches it at infinity, and the sign of that infinity.
Bound = tuple[int, int]


class Objective:
    """A log-likelihood over points whose coordinates may take any value.

    A point begins with coordinates for each equation, which multiply the columns of its basis to
    give its index in every row. The others stand for one parameter each. A basis times `scale`
    has uncorrelated columns of mean square 1. `coefficients` counts the equations' coordinates.
    """

    precision = 5e-10  # what may be left to gain at a maximum
    stack_size = 1  # how many points to evaluate at once

    def __init__(
        self, bases: Sequence[Array] = (), scale: float = 1.0, bounds: Sequence[Bound] = ()
    ) -> None:
        self.bases, self.scale, self.bounds = bases, scale, bounds
        *self._starts, self.coefficients = 0, *accumulate(basis.shape[1] for basis in bases)
        self._last = b"?", np.empty(0)

    def densities(self, indices: list[Array], others: Array) -> Array:
        """Return each row's log density, given the indices and the other coordinates."""
        raise NotImplementedError

    def stacked(self, indices: list[Array], others: Array) -> Iterable[Array]:
        """Do the same for a stack of points, which the leading axes index."""
        for i, coordinates in enumerate(others):
            yield self.densities([index[i] for index in indices], coordinates)

    def __call__(self, point: Array) -> float:
        """Return the log-likelihood: −inf, never NaN, where it is not defined."""
        return _total(self.rows(point) if self.bases else self.densities([], point))

    def at_each(self, points: Array) -> Iterator[float]:
        """Yield the log-likelihood at each point."""
        return map(_total, self.rows_at_each(points))

    def rows(self, point: Array) -> Array:
        """Return each row's log density. Derivatives follow a step, so the last are kept."""
        if point.tobytes() != self._last[0]:
            rows = self.densities(self.indices(point), point[self.coefficients :])
            self._last = point.tobytes(), rows
        return self._last[1]

    def rows_at_each(self, points: Array) -> Iterator[Array]:
        """Yield them at each point."""
        for block in blocks(len(points), self.stack_size):
            stack = points[block]
            yield from self.stacked(self.indices(stack), stack[:, self.coefficients :])

    def shifted(self, indices: list[Array], values: Array) -> Iterator[Array]:
        """Yield them at each row of `values`: a shift in each index, then other coordinates."""
        for block in blocks(len(values), self.stack_size):
            moved = [index + values[block, i, None] for i, index in enumerate(indices)]
            yield from self.stacked(moved, values[block, len(indices) :])

    def indices(self, points: Array) -> list[Array]:
        """Return each equation's index in every row, at a point or a stack of them."""
        return [
            (self.scale * points[..., start : start + basis.shape[1]]) @ basis.T
            for basis, start in zip(self.bases, self._starts, strict=True)
        ]

    def leading(self, point: Array) -> list[int]:
        """Return where each equation begins, and the place of every other coordinate."""
        return [*self._starts, *range(self.coefficients, len(point))]


class Function(Objective):
    """Any function of a point."""

    def __init__(self, function: Callable[[Array], Any]) -> None:
        super().__init__()
        self._function = function

    def densities(self, indices: list[Array], others: Array) -> Array:
        return self._function(others)


class Holding(Objective):
    """An objective with some coordinates, outside its equations, held as they are at a point."""

    def __init__(self, f: Objective, point: Array, held: Sequence[int]) -> None:
        super().__init__(f.bases, f.scale)
        self.free = np.setdiff1d(np.arange(len(point)), held)
        self._f, self._point = f, point.copy()

    def densities(self, indices: list[Array], others: Array) -> Array:
        self._point[self.free[self.coefficients :]] = others
        return self._f.densities(indices, self._point[self.coefficients :])


def _total(rows: Array) -> float:
    loglik = float(np.add.reduce(rows, axis=None))
    return -math.inf if math.isnan(loglik) else loglik
