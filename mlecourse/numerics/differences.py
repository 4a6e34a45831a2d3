"""Derivatives by central differences, with steps that are fitted to the function.

No fixed step suits both a rate of 1e-8 and an income of 1e8. So each step is stretched or shrunk
until the log-likelihood bends by a set amount across it: enough to stand clear of rounding error,
and little enough that it is still a parabola. That is about 1/300 of a standard error.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from mlecourse.common import Array, blocks
from mlecourse.numerics.objective import Objective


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
        return np.linalg.eigh(self.information)

    def sharpened(self) -> "Differences":
        """Average the cross terms with those on the other side, which cancels their error."""
        if self.other_side is None:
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
    if not f.bases:
        return _along_steps(f, point, loglik, steps, bend)
    return _remeasured(f, point, loglik, RowDifferences(f, point, steps).totals(loglik, bend), bend)


def _along_steps(
    f: Objective, point: Array, loglik: float, steps: Array, bend: float
) -> Differences:
    fitted = [_fit_step(f, point, loglik, loglik, step, bend) for step in steps]
    steps, up, down = (np.array(part) for part in zip(*fitted, strict=True))

    def information(steps: Array, singly: Array) -> Array:
        terms = np.diag(2 * loglik - up - down)
        for i in range(len(steps)):
            for j in range(i):
                together = f(point + steps[i] + steps[j])
                terms[i, j] = terms[j, i] = (singly[i] - loglik) + (singly[j] - together)
        return terms

    other_side = partial(information, -steps, down)
    return Differences(steps, (up - down) / 2, information(steps, up), other_side)


class RowDifferences:
    """Derivatives of each row's log density, from moves of whole equations and other parameters.

    If row i's log density has slope sᵢ and curvature cᵢ in its index xᵢᵀβ, the score is Σ sᵢxᵢ
    and the information is Σ cᵢxᵢxᵢᵀ, so more regressors need no more calls. A parameter outside
    the equations has xᵢ = 1. An equation's steps must be equal, and along its own coordinates.
    """

    def __init__(self, f: Objective, point: Array, steps: Array) -> None:
        self._f, (self._indices, self._centre) = f, f.indices_and_rows(point)
        self._origin = np.concatenate([np.zeros(len(f.bases)), point[f.coefficients :]])
        leading = f.leading(point)
        firsts = [j for j in leading if j < len(steps)]  # a parameter on its bound has no step
        self._moves, self._count = steps[firsts][:, leading], len(steps)
        self._places = [slice(*ends) for ends in pairwise([*firsts, len(steps)])]
        ones = np.full((len(self._centre), 1), 1 / f.scale)
        self._bases = [*f.bases, *(ones for _ in firsts[len(f.bases) :])]

    def _rows(self, values: Array) -> Array:
        """Return the log densities, given a shift in each index and then the other coordinates."""
        indices = [v + by if by else v for v, by in zip(self._indices, values, strict=False)]
        return self._f.densities(indices, values[len(indices) :])

    def _moved(self, move: Array) -> Array:
        return self._rows(self._origin + move)

    def _add_up(self, slopes: Iterable[Array]) -> Array:
        sums = [slope @ basis for slope, basis in zip(slopes, self._bases, strict=True)]
        return self._f.scale * np.concatenate(sums)

    def rough_gradient(self) -> Array:
        """Return the gradient by forward differences, which take half the calls."""
        return self._add_up(self._moved(move) - self._centre for move in self._moves)

    def totals(self, loglik: float, bend: float) -> Differences:
        """Return the derivatives of the log-likelihood, after fitting the length of each move."""
        centre, bases, places = self._centre, self._bases, self._places
        fitted = [_fit_step(self._rows, self._origin, centre, loglik, m, bend) for m in self._moves]
        moves, up, down = zip(*fitted, strict=True)
        diagonal = np.zeros((self._count, self._count))
        for basis, place, u, d in zip(bases, places, up, down, strict=True):
            diagonal[place, place] = _sum_over_rows(basis, 2 * centre - u - d, basis)

        def information(side: int, singly: Any) -> Array:
            terms = diagonal.copy()
            for j, i in combinations(range(len(moves)), 2):
                together = self._moved(side * (moves[i] + moves[j]))
                curvature = (singly[i] - centre) + (singly[j] - together)
                terms[places[i], places[j]] = _sum_over_rows(bases[i], curvature, bases[j])
                terms[places[j], places[i]] = terms[places[i], places[j]].T
            return terms * self._f.scale**2

        steps = np.diag(np.repeat(np.diagonal(moves), [basis.shape[1] for basis in bases]))
        gradient = self._add_up(u - d for u, d in zip(up, down, strict=True)) / 2
        return Differences(steps, gradient, information(1, up), partial(information, -1, down))

    def scores(self) -> Array:
        """Return the rise in each row's log density along each step."""
        scores = np.empty((len(self._centre), self._count), order="F")
        for move, basis, place in zip(self._moves, self._bases, self._places, strict=True):
            rise = (self._moved(move) - self._moved(-move)) / 2
            np.multiply(basis, self._f.scale * rise[:, None], out=scores[:, place])
        return scores

    def row_information(self) -> tuple[Array, Array]:
        """Return L and R such that row i's information along the steps is L[i].T @ R[i]."""

        def curvature(move: Array) -> Array:
            return 2 * self._centre - self._moved(move) - self._moved(-move)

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
    if not local.is_finite or np.abs(local.principal[0]).min() > 1e-3 * local.principal[0][-1]:
        return local
    if not (local := local.sharpened()).is_finite:
        return local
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


def _fit_step(
    f: Callable[[Array], Any], point: Array, centre: Any, loglik: float, step: Array, target: float
) -> tuple[Array, Any, Any]:
    """Return a step of the right length, and f one step up and down: a total, or row by row."""
    steepest = 0.1 + 1e-3 * abs(loglik)
    too_short, too_long, length = 0.0, math.inf, 1.0
    for _ in range(40):
        # Use the step that floating-point addition really takes.
        taken = (point + length * step) - point
        up, down = f(point + taken), f(point - taken)
        bend, rise = abs(2 * centre - up - down), up - down
        if not isinstance(bend, float):
            bend, rise = bend.sum(), rise.sum()
        size = math.inf
        if math.isfinite(bend):
            size = max(math.sqrt(bend / target), abs(rise) / steepest)
        if 0.3 < size < 3 or too_long < 1.5 * too_short:
            break
        too_short, too_long = (length, too_long) if size < 1 else (too_short, length)
        length /= min(max(size, 1e-3), 1e3)
        if not too_short < length < too_long:
            length = math.sqrt(too_short * too_long)
    return taken, up, down
