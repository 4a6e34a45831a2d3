"""A user's log-likelihood, in coordinates that are unbounded and well conditioned."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Self

import numpy as np

from mlecourse.common import Array, Held
from mlecourse.inputs.logpdf import LogDensity
from mlecourse.numerics.design import Equation
from mlecourse.numerics.differences import Differences, RowDifferences
from mlecourse.numerics.maximum import Derivatives
from mlecourse.numerics.objective import Objective
from mlecourse.numerics.space import Space


class Reparametrised(Objective):
    """The weighted sum of the log densities, as a function of the parameters that are not held.

    Each equation's coefficients are rotated so that its regressors are uncorrelated and of equal
    size. A parameter with one bound becomes the logarithm of its distance from it, and one with two
    a logit. A coefficient with a bound or a tie cannot be rotated, and counts among the others.
    """

    def __init__(
        self,
        density: LogDensity,
        equations: Iterable[Equation],
        weights: Array | None,
        space: Space,
        held: Held,
    ) -> None:
        self.density, self._weights, self._space, self.held = density, weights, space, held
        self.counts = np.ones(density.rows) if weights is None else weights
        self._limits, scale = space.limits(held), float(self.counts.sum()) ** 0.5
        self._theta = np.array([held.get(j, 0) for j in range(len(space.bounds))], dtype=float)
        tied = [j for row in space.ties.values() for j in np.flatnonzero(row)]
        unrotated = {*held, *self._limits, *tied}
        self._rotation = np.eye(len(self._theta) - len(held))
        self._offsets = []  # each equation that has unrotated coefficients, with their columns
        self._first_other, rotated, bases = 0, list[int](), []
        for i, equation in enumerate(equations):
            design, first = equation.design, equation.place.start
            self._first_other = equation.place.stop
            rest = [j for j in range(len(design.names)) if first + j in unrotated]
            columns = [j for j in range(len(design.names)) if j not in rest]
            if rest:
                self._offsets.append((i, bool(columns), design.X[:, rest], np.add(first, rest)))
            if columns:
                N, T = design.restrict(columns)
                place = slice(len(rotated), len(rotated) + len(columns))
                self._rotation[place, place] = scale * T
                rotated += [first + j for j in columns]
                bases.append(design.orthonormal(N))
        others = [j for j in range(len(self._theta)) if j not in held and j not in rotated]
        self.order = np.array(rotated + others, dtype=int)  # the parameter behind each coordinate
        self._places = {j: i for i, j in enumerate(rotated + others)}
        bounds = [(self._places[j], -1) for j in self._limits]
        bounds += [(self._places[j], 1) for j, ends in self._limits.items() if ends.has_both]
        super().__init__(bases, scale, bounds)
        self.stack_size = density.stack_size

    def densities(self, indices: list[Array], others: Array) -> Array:
        theta = self._with(others)
        values = [*self._with_offsets(indices, theta), *theta[self._first_other :].flat]
        return weighted(self.density(values), self._weights)

    def stacked(self, indices: list[Array], others: Array) -> Iterable[Array]:
        if len(others) > 1:
            thetas = np.array([*map(self._with, others)])
            columns = thetas.T[self._first_other :, :, None]
            stack = self.density.stacked([*self._with_offsets(indices, thetas), *columns])
            if stack is not None:
                return weighted(stack, self._weights)
        return super().stacked(indices, others)

    def _with_offsets(self, indices: list[Array], theta: Array) -> list[Array]:
        """Add the terms of the coefficients that are not rotated."""
        indices = indices.copy()
        for i, has_basis, X, positions in self._offsets:
            offset = theta[..., positions] @ X.T
            indices.insert(i, indices.pop(i) + offset if has_basis else offset)
        return indices

    def _with(self, others: Array) -> Array:
        """Return the parameters, apart from the rotated ones."""
        theta = self._theta.copy()
        theta[self.order[self.coefficients :]] = others
        for j, limits in self._limits.items():
            theta[j] = limits.value(theta[j], theta)
        for j, row in self._space.ties.items():
            theta[j] += row @ theta
        if self._space.ties and not self._space.allows(theta):
            return theta * np.nan
        return theta

    def theta(self, point: Array) -> Array:
        """Return all the parameters at a point."""
        theta, end = self._with(point[self.coefficients :]), self.coefficients
        theta[self.order[:end]] = self._rotation[:end, :end] @ point[:end]
        return theta

    def point(self, theta: Array) -> Array:
        """Return the point of these parameters. One that is not within its bounds is moved in."""
        point, theta = theta[self.order], theta.copy()
        if self.bases:
            point = np.linalg.solve(self._rotation, point)
        for j, limits in self._limits.items():
            point[self._places[j]] = coordinate = limits.coordinate(theta[j], theta)
            theta[j] = limits.value(coordinate, theta)
        return point

    def bounds_from(self, other: Self, sides: dict[int, int]) -> dict[int, int]:
        """Return some of another's bounds in these coordinates, apart from any that are held."""
        by_parameter = {other.order[j]: side for j, side in sides.items()}
        return {j: side for j, side in self.bounds if by_parameter.get(self.order[j]) == side}

    def sample(self) -> Self | None:
        """Return the log-likelihood of the density's sample of rows, in the same coordinates."""
        if self._weights is not None or (density := self.density.sample) is None:
            return None
        part, rows = copy(self), density.positions
        part.density, part.counts = density, self.counts[rows]
        part.stack_size = density.stack_size
        part.precision = 1e-4  # its maximum is only a start
        part._offsets = [(i, has, X[rows], positions) for i, has, X, positions in self._offsets]
        bases = [basis.T.take(rows, axis=1).T for basis in self.bases]
        Objective.__init__(part, bases, self.scale, self.bounds)
        return part

    def derivatives(self, point: Array, local: Differences) -> Derivatives:
        """Return derivatives that were taken at a point, as those in the parameters themselves."""
        theta, slopes = self.theta(point), np.eye(len(point))
        for j, limits in self._limits.items():
            own, carried = limits.slopes(theta[j], theta)
            slopes[self._places[j]] *= own
            if limits.above is not None:
                slopes[self._places[j]] += carried * slopes[self._places[limits.above]]
        axes = (self._rotation @ slopes @ local.steps.T)[np.argsort(self.order)]
        # Row by row the slopes are not zero, so a logarithm would alter the curvatures.
        unbounded, end = copy(self), self.coefficients
        unbounded._limits, unbounded._weights = {}, None
        Objective.__init__(unbounded, self.bases, self.scale)
        steps, mixing = local.steps, np.eye(len(local.steps))
        if local.short_steps is not None:
            steps, mixing = local.short_steps, np.linalg.solve(local.short_steps.T, steps.T)
        at = np.append(point[:end], theta[self.order[end:]]), steps @ slopes.T, mixing
        by_row = partial(unbounded._scores, *at), partial(unbounded._row_information, *at)
        return Derivatives(axes, local.information, *by_row)

    def _scores(self, point: Array, steps: Array, mixing: Array) -> Array:
        self.density.require_same_data()
        with np.errstate(all="ignore"):
            scores = RowDifferences(self, point, steps).scores()
        scores[self.counts == 0] = 0  # such a row may be impossible
        return scores @ mixing

    def _row_information(self, point: Array, steps: Array, mixing: Array) -> tuple[Array, Array]:
        self.density.require_same_data()
        with np.errstate(all="ignore"):
            left, right = RowDifferences(self, point, steps).row_information()
            return left @ mixing, right @ mixing


def weighted(densities: Array, weights: Array | None) -> Array:
    """Return each row's part of the log-likelihood."""
    return densities if weights is None else np.where(weights > 0, weights * densities, 0)
