"""A likelihood of the user's own, as in chapter 9."""

import math
import warnings
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from mlecourse.statistics._common import Array, Held, NoMaximumError, assignments, listing
from mlecourse.statistics._inference.solution import Expansion, Maximum
from mlecourse.statistics._inputs.declarations import (
    read_bounds,
    read_log_densities,
    require_arguments,
)
from mlecourse.statistics._inputs.options import read_parameters
from mlecourse.statistics._models.base import Likelihood
from mlecourse.statistics._numerics.bounds import Found, stand_in
from mlecourse.statistics._numerics.differences import (
    Differences,
    differentiate,
    first_steps,
    restricted,
)
from mlecourse.statistics._numerics.failure import describe_failure
from mlecourse.statistics._numerics.search import search


class Model(Likelihood):
    """Any smooth likelihood, given by its log density.

    The start need not be good, nor the parameters of similar size. `fit` returns only a point at
    which it has confirmed a zero gradient and a regular peak, or a maximum on a bound; otherwise
    it says what went wrong. If the likelihood has several peaks, the start decides which is found.

    Parameters
    ----------
    logpdf : function
        Called with the parameters as keywords. It gives an array, whose i-th entry is the log
        density of observation i. Do not add the entries up or change their sign.
    start : dict
        The parameters' names and starting values.
    bounds : dict, optional
        A pair ``(low, high)`` for each parameter with a limited range; None leaves a side open.

    Examples
    --------
    >>> x = np.array([120_000, 350_000, 80_000, 240_000, 510_000, 200_000])
    >>> def logpdf(rate):
    ...     return np.log(rate) - rate * x
    >>> fit = Model(logpdf, start={"rate": 1}, bounds={"rate": (0, None)}).fit()
    >>> print(f"{fit.params['rate']:.3e} ({fit.se['rate']:.3e})")
    4.000e-06 (1.633e-06)
    """

    title = "Maximum likelihood model"
    _rows: Array | None = None  # a bootstrap resample

    def __init__(
        self,
        logpdf: Callable[..., Any],
        start: Mapping[str, float],
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    ) -> None:
        if not isinstance(start, Mapping | pd.Series) or not len(start):
            raise ValueError('start must name each parameter, as in {"mu": 0, "sigma": 1}.')
        self.logpdf, self.names = logpdf, tuple(start.keys())
        require_arguments(logpdf, self.names)
        self.bounds = read_bounds(bounds, self.names)
        self._start = np.array(list(read_parameters(start, self.names, self.bounds).values()))
        self._at_start = read_log_densities(lambda: self._call(self._start), len(self.names))
        self.nobs = len(self._at_start.values)

    def _call(self, theta: Array) -> Any:
        return self.logpdf(**dict(zip(self.names, theta.flat, strict=True)))

    def _densities(self, theta: Array) -> Array:
        densities = np.asarray(self._call(theta), dtype=float).ravel()
        return densities if self._rows is None else densities[self._rows]

    def _height(self, theta: Array) -> float:
        try:
            densities = self._densities(theta)
        except (ArithmeticError, ValueError):  # such as math.log of a negative number
            return -math.inf
        if len(densities) != self.nobs:
            raise ValueError(
                f"logpdf returned {self.nobs} values at the start and {len(densities)} later.\n"
                "It must return one for every observation, with -np.inf for an impossible one."
            )
        height = float(np.add.reduce(densities))
        return -math.inf if math.isnan(height) else height

    def _evaluate(self, theta: Array) -> Array:
        self._require_same_data()
        heights = [self._height(point) for point in theta.reshape(-1, len(self.names))]
        return np.reshape(heights, theta.shape[:-1])

    def _search(self, held: Held, near: Array | None) -> tuple[Array, list[int], Found]:
        self._require_same_data()
        theta = (self._start if near is None else near).copy()
        theta[list(held)] = list(held.values())
        for j, value in held.items():
            if value in self.bounds[j]:
                edge = stand_in(self._height, theta, j, float(value), self._start[j])
                theta = theta if edge is None else edge
        free = [j for j in range(len(theta)) if j not in held]
        found = search(
            restricted(self._height, theta, free), theta[free], [self.bounds[j] for j in free]
        )
        theta[free] = found.theta
        return theta, free, found

    def _maximise(self, held: Held, near: Array | None = None) -> Maximum:
        theta, free, found = self._search(held, near)
        if found.local is None or not math.isfinite(found.height):
            raise NoMaximumError(self._describe_failure(theta, free, found))
        if found.passed_a_spike and near is None:
            warnings.warn(
                "This is a regular peak, but only a local one. The search also met a spike, where "
                "the log-likelihood blows up, as a mixture's does when a component shrinks onto "
                "one point. Try other starts, and give bounds to parameters that need them.",
                stacklevel=4,
            )
        expansion = self._expansion(theta.copy(), free, found.local)
        for position, bound in found.edges.items():
            theta[free[position]] = bound
        theta[list(held)] = list(held.values())
        return Maximum(theta, np.array(found.height), expansion)

    def _profile(self, held: Held, near: Array) -> Array:
        # Only the height matters, so the other parameters may be on a ridge or a plateau.
        grids = np.broadcast_arrays(*held.values())
        starts = np.broadcast_to(near, (*grids[0].shape, len(self.names)))
        heights = np.empty(grids[0].shape)
        for i in np.ndindex(heights.shape):
            values = {j: grid[i] for j, grid in zip(held, grids, strict=True)}
            theta, free, found = self._search(values, starts[i])
            if not found.settled:
                point = assignments((self.names[j], value) for j, value in values.items())
                raise NoMaximumError(f"With {point}: {self._describe_failure(theta, free, found)}")
            heights[i] = found.height
        return heights

    def _expand(self, theta: Array, free: list[int], expected: bool = False) -> Expansion:
        f, point = restricted(self._height, theta, free), theta[free]
        local = differentiate(f, point, f(point), first_steps(point))
        # A second pass along the principal axes resolves parameters that are highly correlated.
        axes = np.linalg.eigh(local.information)[1].T @ local.steps
        return self._expansion(theta, free, differentiate(f, point, f(point), axes))

    def _expansion(self, theta: Array, free: list[int], local: Differences) -> Expansion:
        moves = np.zeros((len(local.steps), len(theta)))
        moves[:, free] = local.steps
        return Expansion(local.steps.T, local.information, partial(self._scores, theta, moves))

    def _scores(self, theta: Array, moves: Array) -> Array:
        rises = [self._densities(theta + move) - self._densities(theta - move) for move in moves]
        return np.transpose(rises) / 2

    def _take(self, rows: Array) -> Self:
        model = copy(self)
        model._rows = rows
        return model

    def _require_same_data(self) -> None:
        # logpdf reads its data from the notebook, where a later cell may have replaced them.
        now, then = np.asarray(self._call(self._start), dtype=float).ravel(), self._at_start.values
        if now.tobytes() != then.tobytes() and not (
            now.shape == then.shape and np.allclose(now, then, rtol=1e-9, atol=0, equal_nan=True)
        ):
            raise ValueError(
                "logpdf no longer returns what it did when this Model was made. Either its data "
                "have changed or it uses random numbers.\nMake the Model again."
            )

    def _describe_failure(self, theta: Array, free: list[int], found: Found) -> str:
        bad = ~np.isfinite(self._at_start.values)
        if found.height == -math.inf and bad.any():
            return (
                f"logpdf is missing (NaN) or infinite at the start {self._at_start.where(bad)}, "
                "and no nearby values mend that.\nLook in that row for a missing or impossible "
                "value, and check the start. Use a log density directly, not np.log of a density."
            )
        if found.height == -math.inf:
            return f"The data are impossible with these values of {listing(self.names)}."
        names = [self.names[j] for j in free]
        return describe_failure(
            restricted(self._height, theta, free), found, names, self._start[free]
        )
