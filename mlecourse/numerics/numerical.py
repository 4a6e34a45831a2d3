"""A user's log-likelihood: its value, where to start a search of it, and what the search found."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mlecourse.common import Array, Held, NoMaximumError
from mlecourse.inputs.logpdf import LogDensity
from mlecourse.numerics.ascent import Iterate, ascend_roughly
from mlecourse.numerics.bounds import POWERS_OF_TEN, at_limit
from mlecourse.numerics.coordinates import Reparametrised, weighted
from mlecourse.numerics.design import Equation, factor_equations
from mlecourse.numerics.differences import Differences, differentiate
from mlecourse.numerics.failure import describe_failure
from mlecourse.numerics.maximum import Derivatives, Maximum
from mlecourse.numerics.objective import Function
from mlecourse.numerics.ridge import extrapolate
from mlecourse.numerics.search import is_spike, search
from mlecourse.numerics.space import Space

# Shares of the way along a ridge: close at first, and again where a scale may be nearing zero.
_STAGES = np.array([1, 4, 12, 32, 48, 58, 62, 64]) / 64


@dataclass
class NumericalLikelihood:
    """The weighted sum of a user's log densities."""

    density: LogDensity
    equations: dict[str, Equation]
    weights: Array | None
    names: tuple[str, ...]
    space: Space
    start: Array

    def rows(self, theta: Array) -> Array:
        """Return each row's part of the log-likelihood."""
        indices = [e.design.X @ theta[e.place] for e in self.equations.values()]
        first = max((e.place.stop for e in self.equations.values()), default=0)
        return weighted(self.density([*indices, *theta[first:].flat]), self.weights)

    def __call__(self, theta: Array) -> float:
        """Return the log-likelihood, which is −inf where it is not defined."""
        return Function(self.rows)(theta)

    def holding(self, held: Held) -> Reparametrised:
        """Return the log-likelihood as a function of the other parameters."""
        return Reparametrised(self.density, self.equations.values(), self.weights, self.space, held)

    def prepare(
        self, held: Held, start: Array, origin: Array | None = None
    ) -> tuple[Reparametrised, Array]:
        """Return what to search, and from where. `origin` is the fit with those parameters free."""
        theta = start.copy()
        theta[list(held)] = list(held.values())
        for j in held:
            theta = self._as_a_limit(theta, j)
        f = self.holding({j: theta[j] for j in held})
        point, origin = f.point(theta), start if origin is None else origin
        # A search from far below the ridge can end at any maximum.
        for path in (_evenly, _by_ratio) if held and len(point) else ():
            if f(point) < self(origin) - 10 - f.counts.sum() / 4:
                end = self._by_stages(f.held, origin, path)
                if f(end) > f(point) and not is_spike(f, end, f(end)):
                    point = end
        return f, point

    def _as_a_limit(self, theta: Array, j: int) -> Array:
        """Move a held value very slightly if the formula fails only there, as 0/0 does."""
        gap = self.start[j] - theta[j]
        if theta[j] in self.space.bounds[j]:
            moved = at_limit(self, theta, j, theta[j], theta[j] + gap / POWERS_OF_TEN)
            return theta if moved is None else moved
        if math.isfinite(self(theta)):
            return theta
        step = 1e-6 * (abs(gap) or 1) * np.eye(len(theta))[j]
        return theta + step if math.isfinite(self(theta + step) + self(theta - step)) else theta

    def _by_stages(self, held: Held, origin: Array, path: Callable[..., float]) -> Array:
        """Follow the ridge, as the held parameters go by degrees from their values at `origin`."""
        fits = {0.0: Iterate(self.holding({j: origin[j] for j in held}).point(origin), 0)}
        for share in _STAGES:
            f = self.holding({j: path(origin[j], held[j], share) for j in held})
            fits[share] = ascend_roughly(f, max(extrapolate(fits, share), key=f))
        return fits[1].point

    def failure(self, f: Reparametrised, found: Iterate) -> str:
        """Say where a search stopped and, if that can be shown, why."""
        return describe_failure(f, found, self.rows, self.names, self.start)

    def require_maximum(self, f: Reparametrised, found: Iterate) -> Differences:
        """Return the derivatives at a confirmed maximum, or say that the search confirmed none."""
        if found.local is None or not math.isfinite(found.loglik):
            raise NoMaximumError(self.failure(f, found))
        return found.local

    def maximum(self, f: Reparametrised, found: Iterate, held: Held) -> Maximum:
        """Return that maximum in the model's own parameters."""
        local = self.require_maximum(f, found)
        theta = f.theta(found.with_active_at(math.inf))
        theta[list(held)] = list(held.values())
        derivatives, active = f.derivatives(found.point, local), f.order[list(found.active)]
        return Maximum(theta, np.array(found.loglik), derivatives, on_bounds=active.tolist())

    def refit(self, weights: Array, held: Held, near: Array) -> Array:
        """Return the estimate with the rows counted otherwise, on the same peak as `near`."""
        resample = self._reweighted(weights)
        theta = resample._estimate(held, near)
        path = near + np.outer([0, 0.4, 0.65, 0.85, 1], theta - near)
        if (np.diff([*map(resample, path)]) > -1e-3).all():
            return theta
        # The search has crossed a dip, perhaps to a mirror image. Follow the peak instead, as the
        # sample turns by degrees into the resample.
        counts = 1 if self.weights is None else self.weights
        for share in np.arange(1, 9) / 8:
            near = self._reweighted(counts + share * (weights - counts))._estimate(held, near)
        return near

    def _reweighted(self, weights: Array) -> "NumericalLikelihood":
        regressors = {name: equation.regressors for name, equation in self.equations.items()}
        return replace(self, equations=factor_equations(regressors, weights), weights=weights)

    def _estimate(self, held: Held, near: Array) -> Array:
        f, start = self.prepare(held, near)
        return self.maximum(f, search(f, start), held).theta

    def derivatives(self, theta: Array, free: list[int]) -> Derivatives:
        """Return the derivatives at any point, even on a bound."""
        unbounded = replace(self, space=Space([(-math.inf, math.inf)] * len(theta)))
        f = unbounded.holding({j: value for j, value in enumerate(theta) if j not in free})
        local = differentiate(f, point := f.point(theta))
        if not f.bases:
            # A second pass along the principal axes resolves parameters that are highly correlated.
            local = differentiate(f, point, local.principal[1].T @ local.steps)
        return f.derivatives(point, local)


def _evenly(first: float, last: float, share: float) -> float:
    return first + share * (last - first)


def _by_ratio(first: float, last: float, share: float) -> float:
    """Suit a parameter that changes by orders of magnitude, as with a Box-Cox power."""
    if first * last > 0:
        return float(first * (last / first) ** share)
    return _evenly(first, last, share)
