"""Derivatives by central differences, with steps that are fitted to the function.

No fixed step suits both a rate of 1e-8 and an income of 1e8. So each step is stretched or shrunk
until the log-likelihood bends by a set amount across it: enough to stand clear of rounding error,
and little enough that it is still a parabola. That is about 1/300 of a standard error.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import combinations, islice, pairwise
from typing import Any

import numpy as np
from scipy.linalg import lapack

from mlecourse.common import Array, blocks
from mlecourse.numerics.objective import Objective

# A function at each of some points: its totals, or its values row by row.
AtEach = Callable[[Array], Iterator[Any]]


@dataclass
class Differences:
    """The slope and curvature of a function, measured in `steps`, one step a row."""

    steps: Array
    gradient: Array
    information: Array  # minus the Hessian
    # The cross terms are one-sided at first: half the work, and enough to steer by.
    other_side: Callable[[], Array] | None = None
    # Where a step follows a curved ridge, rows must be differenced along these others.
    short_steps: Array | None = None

    @cached_property
    def is_finite(self) -> bool:
        """Whether the numbers are small enough to be squared."""
        return bool(np.abs(self.information).max() < 1e150 and np.abs(self.steps).max() < 1e150)

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        """The curvatures along the principal axes, least first, and those axes as columns."""
        return lapack.dsyev(self.information, lower=True)[:2]  # np.linalg.eigh, less its checks

    def sharpened(self) -> "Differences":
        """Average the cross terms with those on the other side, which cancels their error."""
        if self.other_side is None or len(self.steps) == 1:
            return self
        return Differences(self.steps, self.gradient, (self.information + self.other_side()) / 2)


def bend_for(loglik: float) -> float:
    """Return the second difference to aim for, on a log-likelihood of this size."""
    return max(1e-5, 1e-8 * abs(loglik))


def first_steps(f: Objective, point: Array) -> Array:
    """Return steps to begin from when nothing is known."""
    lengths = 1e-3 * np.where(point == 0, 1, np.abs(point))
    lengths[[*range(f.coefficients), *(j for j, _ in f.bounds)]] = 2e-4  # indices and logarithms
    return np.diag(lengths)


def differentiate(f: Objective, point: Array, steps: Array | None = None) -> Differences:
    """Return the derivatives at a point, after fitting the length of each step."""
    loglik = f(point)
    steps = first_steps(f, point) if steps is None else steps
    return one_sided(f, point, loglik, steps, bend_for(loglik)).sharpened()


def one_sided(f: Objective, point: Array, loglik: float, steps: Array, bend: float) -> Differences:
    """Return derivatives with one-sided cross terms."""
    if f.bases:
        local = RowDifferences(f, point, steps).totals(loglik, bend)
    else:
        local = _along_steps(f, point, loglik, steps, bend)
    if not local.is_finite or np.abs(local.principal[0]).min() > 1e-3 * local.principal[0][-1]:
        return local
    # Their error would pass for the curvature along a ridge, and send a step far down it.
    local = local.sharpened()
    return _remeasured(f, point, loglik, local, bend) if f.bases and local.is_finite else local


def _along_steps(
    f: Objective, point: Array, loglik: float, steps: Array, bend: float
) -> Differences:
    steps, up, down, together = _fit_steps(f.at_each, point, loglik, loglik, steps, bend)

    def information(singly: list[float], together: Iterable[float]) -> Array:
        terms = np.diag(2 * loglik - np.array(up) - down)
        for (j, i), both in zip(combinations(range(len(steps)), 2), together, strict=True):
            terms[i, j] = terms[j, i] = (singly[i] - loglik) + (singly[j] - both)
        return terms

    def other_side() -> Array:
        return information(down, f.at_each(point - _in_pairs(len(steps)) @ steps))

    return Differences(steps, np.subtract(up, down) / 2, information(up, together), other_side)


class RowDifferences:
    """Derivatives of each row's log density, from moves of whole equations and other parameters.

    If row i's log density has slope sᵢ and curvature cᵢ in its index xᵢᵀβ, the score is Σ sᵢxᵢ
    and the information is Σ cᵢxᵢxᵢᵀ, so more regressors need no more calls. A parameter outside
    the equations has xᵢ = 1. An equation's steps must be equal, and along its own coordinates.
    """

    def __init__(self, f: Objective, point: Array, steps: Array) -> None:
        self._f, self._point, self._indices = f, point, f.indices(point)
        self._origin = np.concatenate([np.zeros(len(f.bases)), point[f.coefficients :]])
        leading = f.leading(point)
        firsts = [j for j in leading if j < len(steps)]  # a parameter on its bound has no step
        self._moves, self._count = steps[firsts][:, leading], len(steps)
        self._places = [slice(*ends) for ends in pairwise([*firsts, len(steps)])]
        ones = np.full((len(f.bases[0] if f.bases else self._centre), 1), 1 / f.scale)
        self._bases = [*f.bases, *(ones for _ in firsts[len(f.bases) :])]

    @property
    def _centre(self) -> Array:
        return self._f.rows(self._point)

    def _moved(self, moves: Array) -> Iterator[Array]:
        return self._f.shifted(self._indices, self._origin + moves)

    def _add_up(self, slopes: Iterable[Array]) -> Array:
        sums = [slope @ basis for slope, basis in zip(slopes, self._bases, strict=True)]
        return self._f.scale * np.concatenate(sums)

    def rough_gradient(self) -> Array:
        """Return the gradient by forward differences, which take half the calls."""
        centre, *ups = self._moved(np.vstack([0 * self._origin, self._moves]))
        return self._add_up(up - centre for up in ups)

    def totals(self, loglik: float, bend: float) -> Differences:
        """Return the derivatives of the log-likelihood, after fitting the length of each move."""
        centre, bases, places = self._centre, self._bases, self._places
        moves, up, down, together = _fit_steps(
            partial(self._f.shifted, self._indices), self._origin, centre, loglik, self._moves, bend
        )
        diagonal = np.zeros((self._count, self._count))
        for basis, place, u, d in zip(bases, places, up, down, strict=True):
            diagonal[place, place] = _sum_over_rows(basis, 2 * centre - u - d, basis)

        def information(singly: list[Array], together: Iterable[Array]) -> Array:
            terms = diagonal.copy()
            for (j, i), both in zip(combinations(range(len(moves)), 2), together, strict=True):
                curvature = (singly[i] - centre) + (singly[j] - both)
                terms[places[i], places[j]] = _sum_over_rows(bases[i], curvature, bases[j])
                terms[places[j], places[i]] = terms[places[i], places[j]].T
            return terms * self._f.scale**2

        def other_side() -> Array:
            return information(down, self._moved(-_in_pairs(len(moves)) @ moves))

        steps = np.diag(moves.diagonal().repeat([basis.shape[1] for basis in bases]))
        gradient = self._add_up(u - d for u, d in zip(up, down, strict=True)) / 2
        return Differences(steps, gradient, information(up, together), other_side)

    def scores(self) -> Array:
        """Return the rise in each row's log density along each step."""
        scores = np.empty((len(self._centre), self._count), order="F")
        ups, downs = self._moved(self._moves), self._moved(-self._moves)
        for up, down, basis, place in zip(ups, downs, self._bases, self._places, strict=True):
            np.multiply(basis, self._f.scale / 2 * (up - down)[:, None], out=scores[:, place])
        return scores

    def row_information(self) -> tuple[Array, Array]:
        """Return L and R such that row i's information along the steps is L[i].T @ R[i]."""

        def curvature(move: Array) -> Array:
            up, down = self._moved(np.array([move, -move]))
            return 2 * self._centre - up - down

        moves, rows = self._moves, len(self._centre)
        left = np.zeros((rows, len(moves), self._count))
        curvatures = np.empty((rows, len(moves), len(moves)))
        for i, move in enumerate(moves):
            left[:, i, self._places[i]] = self._f.scale * self._bases[i]
            curvatures[:, i, i] = curvature(move)
            for j in range(i):
                cross = curvature(move + moves[j]) - curvatures[:, i, i] - curvatures[:, j, j]
                curvatures[:, i, j] = curvatures[:, j, i] = cross / 2
        return left, curvatures @ left


def _remeasured(
    f: Objective, point: Array, loglik: float, local: Differences, bend: float
) -> Differences:
    """Measure the flattest directions directly, if shifts of single equations all but cancel there.

    They do when a threshold has to make up for a regressor such as the year.
    """
    curvatures, directions = local.principal
    flat = np.argsort(np.abs(curvatures))[: min(3, len(point) - 1)]
    V, sizes = directions[:, flat], np.maximum(np.abs(curvatures[flat]), 1e-10 * bend)
    guesses = (V * np.sqrt(bend / sizes)).T @ local.steps
    direct = _along_steps(f, point, loglik, guesses, bend).sharpened()
    lengths = np.vecdot(direct.steps / local.steps.diagonal(), V.T)
    slopes = direct.gradient / lengths - local.gradient @ V
    bends = direct.information / np.outer(lengths, lengths) - np.diag(curvatures[flat])
    if not np.isfinite(bends).all():
        return local
    return Differences(
        local.steps, local.gradient + V @ slopes, local.information + V @ bends @ V.T
    )


def _sum_over_rows(left: Array, values: Array, right: Array) -> Any:
    """Return leftᵀ diag(values) right, in pieces that are small enough to stay in the cache."""
    if left.size <= 2**17:
        return (left.T * values) @ right
    pieces = blocks(len(values), 2**17 // left.shape[1])
    return sum(_sum_over_rows(left[rows], values[rows], right[rows]) for rows in pieces)


@cache
def _in_pairs(count: int) -> Array:
    """Return the matrix that adds up each pair of steps."""
    first, second = np.triu_indices(count, 1)
    return np.eye(count)[first] + np.eye(count)[second]


def _fit_steps(
    f: AtEach, point: Array, centre: Any, loglik: float, steps: Array, target: float
) -> tuple[Array, list[Any], list[Any], Iterator[Any]]:
    """Return steps of the right length, and f one step up, one down, and up each pair of steps."""
    steps, count = (point + steps) - point, len(steps)  # those that floating point really takes
    values = f(point + np.concatenate([steps, -steps, _in_pairs(count) @ steps]))
    up, down = list(islice(values, count)), list(islice(values, count))
    size_of = partial(_relative_size, centre, target, 0.1 + 1e-3 * abs(loglik))
    is_changed = False
    for i in range(count):
        too_short, too_long, length = 0.0, math.inf, 1.0
        step, is_level = steps[i].copy(), True
        for _ in range(40):
            if 0.3 < (size := size_of(up[i], down[i])) < 3 or too_long < 1.5 * too_short:
                break
            is_level &= size in (0, math.inf)
            too_short, too_long = (length, too_long) if size < 1 else (too_short, length)
            length /= min(max(size, 1e-3), 1e3)
            if not too_short < length < too_long:
                length = math.sqrt(too_short * too_long)
            steps[i], is_changed = (point + length * step) - point, True
            up[i], down[i] = f(np.array([point + steps[i], point - steps[i]]))
        if too_short and size in (0, math.inf) and is_level:
            steps[i], up[i], down[i] = step, centre, centre
    return steps, up, down, f(point + _in_pairs(count) @ steps) if is_changed else values


def _relative_size(centre: Any, target: float, steepest: float, up: Any, down: Any) -> float:
    """Return how many times too long a step is, by its second difference or by its first."""
    bend, rise = abs(2 * centre - up - down), up - down
    if not isinstance(bend, float):
        bend, rise = bend.sum(), rise.sum()
    return max(math.sqrt(bend / target), abs(rise) / steepest) if math.isfinite(bend) else math.inf
