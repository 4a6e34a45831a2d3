"""Maximise the likelihood of a logit, probit or Poisson regression, or of a stack of them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mlecourse.common import Array, Held, NoMaximumError, blocks
from mlecourse.numerics.design import Design
from mlecourse.numerics.maximum import Derivatives, Maximum
from mlecourse.numerics.newton import newton

_CACHE = 2**14  # numbers that a temporary array can hold and still stay in the processor's cache


class ConcaveLikelihood:
    """A `GeneralisedLinear` model's log-likelihood, as a function of β."""

    def __init__(self, model: Any) -> None:
        self.model, self.y = model, model.y
        self.design, self.weights, self.offset = model.design, model.weights, model.offset

    def index(self, beta: Array) -> Array:
        """Return xᵀβ in each row, with any offset."""
        index = beta @ self.design.X.T
        return index if self.offset is None else index + self.offset

    def _counted(self, terms: Array, rows: slice = slice(None)) -> Array:
        if self.weights is None:
            return terms
        return np.where(self.weights[rows] > 0, self.weights[rows] * terms, 0)

    def _pieces(self, X: Array, points: Array, replicates: Array) -> Iterator[Any]:
        """Yield some of the points and of the rows, with their y and their index, X @ point."""
        for rows, some in product(blocks(len(X), _CACHE), blocks(len(points), _CACHE // len(X))):
            y = self.y[None, rows] if self.y.ndim == 1 else self.y[replicates[some], rows]
            index = points[some] @ X[rows].T
            yield some, rows, y, index if self.offset is None else index + self.offset[rows]

    def loglik(self, X: Array, coefficients: Array) -> Array:
        """Return the log-likelihood at coefficients of X, or of its factor Q."""
        points = coefficients.reshape(-1, X.shape[1])
        loglik = np.zeros(len(points))
        for some, rows, y, index in self._pieces(X, points, np.arange(len(points))):
            loglik[some] += self._counted(self.model.logpdf(y, index), rows).sum(axis=1)
        return np.where(np.isnan(loglik), -np.inf, loglik).reshape(coefficients.shape[:-1])

    def _score_and_information(
        self, Q: Array, points: Array, replicates: Array
    ) -> tuple[Array, Array]:
        """Return the score and the information at coefficients of Q."""
        score, information = np.zeros(points.shape), np.zeros((*points.shape, Q.shape[1]))
        for some, rows, y, index in self._pieces(Q, points, replicates):
            slope, curvature = self.model.slope_and_curvature(y, index)
            score[some] += self._counted(slope, rows) @ Q[rows]
            information[some] += _outer_sums(Q[rows], self._counted(curvature, rows))
        return score, information

    def maximise(self, held: Held, near: Array | None = None, flat_ok: bool = False) -> Maximum:
        """Return the maximum. With `flat_ok`, only its log-likelihood has to be determined."""
        free, fixed = self.design.split(held)
        if not free:
            return Maximum(fixed, self.loglik(self.design.X, fixed))
        maximum, sound = self._newton(self.design, held, near)
        if sound.ndim == 0:
            return maximum if sound else self._after_stalling(held, maximum.theta, flat_ok)
        for i in zip(*np.nonzero(~sound), strict=True):
            stalled, one = maximum.theta[i].copy(), None
            values = {j: stalled[j] for j in held}
            if self.y.ndim == 1:
                one = self._after_stalling(values, stalled, flat_ok)
            elif not np.isnan(stalled).any():
                with suppress(NoMaximumError):  # a simulation counts its failures and goes on
                    replicate = ConcaveLikelihood(self.model.replicate(int(i[0])))
                    one = replicate._after_stalling(values, stalled, flat_ok)
            _overwrite(maximum, i, one)
        return maximum

    def _newton(self, design: Design, held: Held, near: Array | None) -> tuple[Maximum, Array]:
        """Run Newton's method on the factor Q, and say whether the result can be trusted."""
        free, fixed = design.split(held)
        N, T = design.restrict(free)
        base = fixed @ design.R.T  # where the held coefficients alone put the index
        guess = self._first_guess() if near is None else near @ design.R.T
        start = (guess - base) @ N
        shape, k = start.shape[:-1], len(free)

        def restricted(points: Array, which: Array) -> tuple[Array, Array]:
            bases = np.broadcast_to(base, (*shape, len(N))).reshape(-1, len(N))[which]
            score, information = self._score_and_information(design.Q, bases + points @ N.T, which)
            return score @ N, N.T @ information @ N

        evaluate = restricted if held else partial(self._score_and_information, design.Q)
        metric = None if design is self.design else self.design.R[:, free] @ T
        points, information = newton(evaluate, start.reshape(-1, k), self.model.nobs, metric)

        points, information = points.reshape(start.shape), information.reshape(*shape, k, k)
        # With curvatures this unequal, the smallest would be lost in the rounding of the largest.
        curvatures = np.linalg.eigvalsh(information)
        sound = curvatures[..., 0] > 1e-7 * curvatures[..., -1]
        theta = fixed + np.zeros((*shape, 1))
        theta[..., free] = points @ T.T
        derivatives = Derivatives(T, information, *self._by_row(design, N, theta))
        return Maximum(theta, self.loglik(design.Q, base + points @ N.T), derivatives), sound

    def _first_guess(self) -> Array:
        """Return a start, as coefficients of Q."""
        model, design = self.model, self.design
        if model.start is None:
            return self._counted(model.first_guess()) @ design.Q
        if self.y.ndim == 1:
            return model.start @ design.R.T
        # Simulated samples take a step of Fisher scoring from the truth. That is cheap, since they
        # share its information, and each row's slope is linear in y.
        index = self.index(model.start)
        at_0, at_1 = (model.slope_and_curvature(y, index)[0] for y in (0, 1))
        score = at_0 @ design.Q + self.y @ ((at_1 - at_0)[:, None] * design.Q)
        information = _outer_sums(design.Q, model.expected_curvature(index)[None])[0]
        step = score @ np.linalg.pinv(information)
        # With rare events the information is slight, and the step can be far too long.
        return model.start @ design.R.T + np.clip(step, -np.sqrt(model.nobs), np.sqrt(model.nobs))

    def _after_stalling(self, held: Held, stalled: Array, flat_ok: bool) -> Maximum:
        """Refuse separated data. Otherwise some rows dwarf the rest: allow for that and go on."""
        # Imported here, since linear programming is slow to load and seldom needed.
        from mlecourse.numerics.separation import refuse_separation

        free, _ = self.design.split(held)
        if not flat_ok:
            refuse_separation(self.model, free, stalled)
        design, X = self.design, self.design.X[:, free]
        starts = np.array([stalled, self._start_by_doubling(held) if held else stalled])
        theta = starts[self.loglik(design.X, starts).argmax()]
        for _ in range(5):
            slope, curvature = map(
                self._counted, self.model.slope_and_curvature(self.y, self.index(theta))
            )
            # A peak can be flat to the last digit. Its value is then known, though not its place.
            rounding = 1e-9 * np.abs(slope) @ np.abs(X) + 1e-30 * design.lengths[free]
            if flat_ok and (np.abs(slope @ X) <= rounding).all():
                return Maximum(theta, self.loglik(design.X, theta))
            weights = np.nan_to_num(curvature / curvature.max(), nan=1.0) + 1e-200
            maximum, sound = self._newton(design.reweighted(weights), held, theta)
            if sound:
                return maximum
            theta = maximum.theta
        raise NoMaximumError(
            "Newton's method did not converge: the data are all but separated, or a few rows have "
            "extreme values.\nLook for outliers in the regressors, and at any fixed values."
        )

    def _start_by_doubling(self, held: Held) -> Array:
        """Find a start for held values far from the data, by doubling them up from mild ones."""
        reach = np.abs(self.design.X @ self.design.split(held)[1]).max()
        theta = None
        for halvings in range(int(np.log2(1 + min(reach, 1e18))), -1, -1):
            milder = {j: value / 2**halvings for j, value in held.items()}
            theta = self._newton(self.design, milder, None if theta is None else 2 * theta)[0].theta
        assert theta is not None
        return theta

    def derivatives(self, theta: Array, free: list[int], expected: bool) -> Derivatives:
        """Return the derivatives, along axes that make the information the identity."""
        index = self.index(theta)
        if expected:
            curvature = self.model.expected_curvature(index)
        else:
            _, curvature = self.model.slope_and_curvature(self.y, index)
        design = self.design.reweighted(self._counted(curvature) + 1e-200)
        N, T = design.restrict(free)
        return Derivatives(T, np.eye(len(free)), *self._by_row(design, N, theta))

    def _by_row(self, design: Design, N: Array, theta: Array) -> tuple[Any, Any]:
        """Return functions that give each row's score, and its information."""
        return partial(self._scores, design, N, theta), partial(self._roots, design, N, theta)

    def _scores(self, design: Design, N: Array, theta: Array) -> Array:
        slope, _ = self.model.slope_and_curvature(self.y, self.index(theta))
        return design.orthonormal(N) * slope[:, None]

    def _roots(self, design: Design, N: Array, theta: Array) -> tuple[Array, Array]:
        _, curvature = self.model.slope_and_curvature(self.y, self.index(theta))
        root = (design.orthonormal(N) * np.sqrt(curvature)[:, None])[:, None]
        return root, root


def _outer_sums(x: Array, weights: Array) -> Array:
    """Return Σ wᵢxᵢxᵢᵀ for each row of weights, multiplying in whichever order is less work."""
    if len(weights) <= x.shape[1]:
        return (weights[:, None] * x.T) @ x
    outer = x.T[:, None] * x.T
    return (weights @ outer.reshape(-1, len(x)).T).reshape(-1, *outer.shape[:2])


def _overwrite(stack: Maximum, i: Any, one: Maximum | None) -> None:
    """Replace one member of a stack of searches, with NaN if it has no maximum."""
    every = stack.derivatives
    assert every is not None
    stack.theta[i], stack.loglik[i] = (one.theta, one.loglik) if one else (np.nan, np.nan)
    if one is None or one.derivatives is None:
        every.information[i] = np.nan
        return
    if every.axes.shape != every.information.shape:  # until now, all have shared one set
        every.axes = np.broadcast_to(every.axes, every.information.shape).copy()
    every.axes[i], every.information[i] = one.derivatives.axes, one.derivatives.information
