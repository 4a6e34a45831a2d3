"""A likelihood of the user's own, as in chapter 9 and Part III."""

import math
import warnings
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from mlecourse.statistics._common import Array, Held, NoMaximumError, assignments, listing
from mlecourse.statistics._inference.likelihood import Expansion, Maximum
from mlecourse.statistics._inputs.columns import align, column_of, read_frame, read_frequencies
from mlecourse.statistics._inputs.declarations import read_bounds
from mlecourse.statistics._inputs.formulas import read_equations
from mlecourse.statistics._inputs.options import read_parameters
from mlecourse.statistics._inputs.regressors import Regressors
from mlecourse.statistics._models.logpdf import LogDensity
from mlecourse.statistics._models.regression import Regression
from mlecourse.statistics._numerics.bounds import Found, stand_in
from mlecourse.statistics._numerics.chart import Chart
from mlecourse.statistics._numerics.design import Design
from mlecourse.statistics._numerics.differences import Differences, differentiate
from mlecourse.statistics._numerics.failure import describe_failure
from mlecourse.statistics._numerics.peaks import survey
from mlecourse.statistics._numerics.search import highest, one_climb, search
from mlecourse.statistics._numerics.surface import Surface


class Model(Regression):
    """Any smooth likelihood, given by its log density.

    The start need not be good, nor the parameters of similar size. `fit` returns only a point at
    which it has confirmed a zero gradient and a regular peak, or a maximum on a bound; otherwise
    it says what went wrong. If the likelihood is not concave, `fit` also looks for other peaks and
    keeps the highest; `fit.peaks` lists them. No search can promise to find them all.

    Parameters
    ----------
    logpdf : function
        It gives an array, whose i-th entry is the log density of observation i. Do not add the
        entries up or change their sign. Each of its arguments is an equation, a parameter in
        `start`, or else a column of `data`, which comes as a NumPy array of numbers or of text.
        A column may have gaps only in rows where `logpdf` does not use it.
    start : dict, optional
        The parameters' names and starting values. Coefficients start at zero unless named here.
    bounds : dict, optional
        A pair ``(low, high)`` for each parameter with a limited range; None leaves a side open.
    data : DataFrame, optional
        The columns that `logpdf` and the equations name.
    equations : dict, optional
        The right side of a formula for each argument that depends on regressors, as in
        ``{"mu": "educ + age"}``. Its coefficients are `mu.const`, `mu.educ` and `mu.age`; start it
        with ``0 +`` for no constant. Each row's log density must then depend on that row alone.
    weights : str or array-like, optional
        How many times each row was observed.

    Examples
    --------
    >>> x = np.array([120_000, 350_000, 80_000, 240_000, 510_000, 200_000])
    >>> def logpdf(rate):
    ...     return np.log(rate) - rate * x
    >>> fit = mle.Model(logpdf, start={"rate": 1}, bounds={"rate": (0, None)}).fit()
    >>> print(f"{fit.params['rate']:.3e} ({fit.se['rate']:.3e})")
    4.000e-06 (1.633e-06)

    >>> from scipy.stats import norm
    >>> def tobit(hours, mu, sigma):
    ...     return np.where(hours > 0, norm.logpdf(hours, mu, sigma), norm.logcdf(-mu / sigma))
    >>> mroz = mle.datasets.load("mroz")
    >>> model = mle.Model(tobit, {"sigma": 1000}, data=mroz, equations={"mu": "educ + age"})
    >>> model.fit().params.round().to_dict()
    {'mu.const': -501.0, 'mu.educ': 91.0, 'mu.age': -7.0, 'sigma': 1364.0}
    """

    title = "Maximum likelihood model"
    knows_expected_information = False
    start: Array

    def __init__(
        self,
        logpdf: Callable[..., Any],
        start: Mapping[str, float] | None = None,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
        *,
        data: Any = None,
        equations: Mapping[str, str] | None = None,
        weights: Any = None,
    ) -> None:
        start = {} if start is None else start
        if not isinstance(start, Mapping | pd.Series) or not (len(start) or equations):
            raise ValueError('start must name each parameter, as in {"mu": 0, "sigma": 1}.')
        self.logpdf = logpdf
        self._data = None if data is None and not equations else read_frame(data)
        regressors = read_equations(equations, self._data)
        coefficients = [f"{name}.{term}" for name, X in regressors.items() for term in X.names]
        if both := [name for name in regressors if name in start]:
            raise ValueError(
                f"{both[0]!r} is an equation, so it has no start. Its coefficients may have: "
                f"{listing(name for name in coefficients if name.startswith(f'{both[0]}.'))}."
            )
        others = [name for name, _ in start.items() if str(name).split(".")[0] not in regressors]
        self.names = (*coefficients, *others)
        self.bounds = self._declared = read_bounds(bounds, self.names)
        self.start = np.clip(np.zeros(len(self.names)), *np.transpose(self.bounds))
        for j, value in read_parameters(start, self.names, self.bounds).items():
            self.start[j] = value

        *betas, rest = np.split(
            self.start, np.cumsum([len(X.names) for X in regressors.values()], dtype=int)
        )
        indices = {
            name: X.X @ beta for (name, X), beta in zip(regressors.items(), betas, strict=True)
        }
        self._density = LogDensity(
            logpdf, indices, dict(zip(others, rest, strict=True)), self._data
        )
        self._read_rows(weights)
        self._set_equations(regressors)
        self._keep_signs(len(coefficients))

    def _read_rows(self, weights: Any) -> None:
        rows = self._density.at_start
        if weights is not None:
            named = column_of(self._data, weights) if isinstance(weights, str) else weights
            weights = align([rows, read_frequencies(named)])[1]
        self.labels = rows.labels
        self._set_rows(len(rows.values), weights)
        if self.nobs < max(2, len(self.names)):
            raise ValueError(
                f"Too few rows: logpdf returned {self.nobs} for {len(self.names)} parameters.\n"
                "It must return one log density for each observation, not their sum."
            )

    def _factor(self, name: str, regressors: Regressors) -> Design:
        try:
            return super()._factor(name, regressors)
        except NoMaximumError as error:
            raise NoMaximumError(f"The equation {name!r} is not identified. {error}") from None

    def _keep_signs(self, coefficients: int) -> None:
        """Hold a parameter whose sign is immaterial to the side of zero that it starts on.

        Otherwise a refit may land on the mirror image, and an interval reach across to it.
        """
        self.bounds = list(self.bounds)
        for i, j in enumerate(range(coefficients, len(self.names)), start=len(self._equations)):
            low, high = self.bounds[j]
            with np.errstate(all="ignore"):
                if low == -high and self._density.is_even_in(i):
                    self.bounds[j] = (low, 0.0) if self.start[j] < 0 else (0.0, high)

    def _weighted(self, values: list[Array]) -> Array:
        densities = self._density(values)
        if self.weights is None:
            return densities
        return np.where(self.weights > 0, self.weights * densities, 0)

    def _over_theta(self) -> Surface:
        """Return the log-likelihood as a plain function of all the parameters."""
        equations = self._equations.values()
        count = sum(len(equation.design.names) for equation in equations)

        def densities(_: list[Array], theta: Array) -> Array:
            indices = [equation.design.X @ theta[equation.place] for equation in equations]
            return self._weighted([*indices, *theta[count:].flat])

        return Surface(densities)

    def _chart(self, theta: Array, free: list[int]) -> Chart:
        designs = [equation.design for equation in self._equations.values()]
        return Chart(designs, theta, free, self.bounds, self.nobs)

    def evaluate(self, theta: Array) -> Array:
        self._density.require_same_data()
        heights = [*map(self._over_theta(), theta.reshape(-1, len(self.names)))]
        return np.reshape(heights, theta.shape[:-1])

    def _search(
        self, held: Held, near: Array | None, method: Callable[..., Found] = search
    ) -> tuple[Chart, Found]:
        theta = (self.start if near is None else near).copy()
        theta[list(held)] = list(held.values())
        for j, value in held.items():
            if value in self.bounds[j]:
                edge = stand_in(self._over_theta(), theta, j, float(value), self.start[j])
                theta = theta if edge is None else edge
        chart = self._chart(theta, [j for j in range(len(theta)) if j not in held])
        f = chart.surface(self._weighted)
        return chart, method(f, chart.point(theta), chart.bounds)

    def maximise(self, held: Held, near: Array | None = None) -> Maximum:
        self._density.require_same_data()
        if near is not None:
            return self._maximum(held, *self._search(held, near))
        peaks, narrow, climbs = self._peaks_by_a_sample(held) or self._peaks(held)
        # Of peaks that are level, the start's own comes first.
        best, *others = sorted(peaks, key=lambda p: -p.loglik - 1e-6 * (p is peaks[0]))
        best.other_peaks = others
        best.note = self._describe_peaks(best, peaks[0], narrow, climbs)
        return best

    def _peaks(
        self, held: Held, method: Callable[..., Found] = search
    ) -> tuple[list[Maximum], list[Maximum], int]:
        """Return the peaks, the start's first; any that are too narrow; and the climbs made."""
        chart, found = self._search(held, None, method)
        if found.local is None and method is one_climb:
            return [], [], 0
        first = self._maximum(held, chart, found)
        if found.passed_a_spike:
            warnings.warn(
                "This is a regular peak, but only a local one. The search also met a spike, where "
                "the log-likelihood blows up, as a mixture's does when a component shrinks onto "
                "one point. Try other starts, and give bounds to parameters that need them.",
                stacklevel=5,
            )
        weights = np.ones(self.rows) if self.weights is None else self.weights
        result = survey(chart.surface(self._weighted), found, chart.bounds, weights)
        others, narrow = (
            [self._maximum(held, chart, peak) for peak in peaks]
            for peaks in (result.peaks[1:], result.narrow)
        )
        return [first, *others], narrow, result.climbs

    def _peaks_by_a_sample(self, held: Held) -> tuple[list[Maximum], list[Maximum], int] | None:
        """With many rows, find the peaks of a sample of them, and climb only from those."""
        sample = self._sample()
        rough, _, climbs = sample._peaks(held, one_climb) if sample else ([], [], 0)
        peaks: list[Maximum] = []
        for start in rough[:1] + sorted(rough[1:], key=lambda peak: -peak.loglik)[:3]:
            chart, found = self._search(held, start.theta, one_climb)
            if found.local is None and not peaks:
                return None
            if found.local is not None and all(abs(found.height - p.loglik) > 1e-4 for p in peaks):
                peaks.append(self._maximum(held, chart, found))
        return (peaks, [], climbs) if peaks else None

    def _sample(self) -> Self | None:
        size = max(1000, 100 * len(self.names), self.rows // 30)
        if self._data is None or self.weights is not None or self.rows < 3 * size:
            return None
        rows = np.sort(np.random.default_rng(0).choice(self.rows, size, replace=False))
        if (density := self._density.on_rows(rows)) is None:
            return None
        sample = copy(self)
        sample._density, sample.nobs = density, size
        parts = {e.regressors: e.regressors.on_rows(rows) for e in self._equations.values()}
        try:
            sample._set_equations(
                {name: parts[e.regressors] for name, e in self._equations.items()}
            )
        except NoMaximumError:  # a rare category has been left out
            return None
        return sample

    def _maximum(self, held: Held, chart: Chart, found: Found) -> Maximum:
        if found.local is None or not math.isfinite(found.height):
            raise NoMaximumError(self._describe_failure(chart, found))
        theta = chart.theta(found.theta)
        theta[chart.order[list(found.edges)]] = list(found.edges.values())
        theta[list(held)] = list(held.values())
        expansion = self._expansion(chart, found.theta, found.local)
        return Maximum(theta, np.array(found.height), expansion)

    def _describe_peaks(
        self, best: Maximum, first: Maximum, narrow: list[Maximum], climbs: int
    ) -> str:
        lines = []
        if best is not first:
            lines += [f"The start led to a local maximum, {best.loglik - first.loglik:.3g} lower."]
        if best.other_peaks:
            lines += [
                f"This is the highest of {1 + len(best.other_peaks)} peaks found; the next is "
                f"{abs(best.loglik - best.other_peaks[0].loglik):.3g} lower. See fit.peaks."
            ]
        if higher := [peak for peak in narrow if peak.loglik > best.loglik]:
            top = max(higher, key=lambda peak: float(peak.loglik))
            lines += [
                f"A peak {top.loglik - best.loglik:.3g} higher rests on a handful of rows, and was "
                f"passed over:\n{assignments(zip(self.names, top.theta, strict=True))}."
            ]
        return "\n".join(lines or [f"{climbs} other starts led to no higher peak."] * (climbs > 1))

    def _refit(self, weights: Array, held: Held, near: Array) -> Array:
        model = self._reweighted(weights)
        theta = model.maximise(held, near).theta
        path = near + np.outer([0, 0.4, 0.65, 0.85, 1], theta - near)
        if (np.diff([*map(model._over_theta(), path)]) > -1e-3).all():
            return theta
        # The climb has jumped a valley, perhaps to a mirror image. Follow the peak instead, as the
        # sample turns by degrees into the resample.
        original = np.ones(self.rows) if self.weights is None else self.weights
        for share in np.arange(1, 9) / 8:
            near = super()._refit(original + share * (weights - original), held, near)
        return near

    def profile(self, held: Held, near: Array) -> Array:
        # Only the height matters, so the other parameters may be on a ridge or a plateau.
        self._density.require_same_data()
        grids = np.broadcast_arrays(*held.values())
        starts = np.broadcast_to(near, (*grids[0].shape, len(self.names)))
        heights = np.empty(grids[0].shape)
        for i in np.ndindex(heights.shape):
            values = {j: grid[i] for j, grid in zip(held, grids, strict=True)}
            chart, found = self._search(values, starts[i], highest)
            if not found.settled:
                point = assignments((self.names[j], value) for j, value in values.items())
                raise NoMaximumError(f"With {point}: {self._describe_failure(chart, found)}")
            heights[i] = found.height
        return heights

    def expand(self, theta: Array, free: list[int], expected: bool = False) -> Expansion:
        chart = self._chart(theta, free)
        f, point = chart.surface(self._weighted), chart.point(theta)
        local = differentiate(f, point)
        if not f.bases:
            # A second pass along the principal axes resolves parameters that are highly correlated.
            local = differentiate(f, point, np.linalg.eigh(local.information)[1].T @ local.steps)
        return self._expansion(chart, point, local)

    def _expansion(self, chart: Chart, point: Array, local: Differences) -> Expansion:
        def scores() -> Array:
            self._density.require_same_data()
            with np.errstate(all="ignore"):
                scores = chart.surface(self._density).scores(point, local.steps)
            return (
                scores if self.weights is None else np.where(self.weights[:, None] > 0, scores, 0)
            )

        return Expansion(chart.axes(local.steps), local.information, scores)

    def _describe_failure(self, chart: Chart, found: Found) -> str:
        at_start = self._density.at_start
        if found.height == -math.inf and (bad := ~np.isfinite(at_start.values)).any():
            return (
                f"logpdf is missing (NaN) or infinite at the start {at_start.where(bad)}, "
                "and no nearby values mend that.\nLook in that row for a missing or impossible "
                "value, and check the start. Use a log density directly, not np.log of a density."
            )
        if found.height == -math.inf:
            return f"The data are impossible with these values of {listing(self.names)}."

        def curvature() -> tuple[Array, Array]:
            local = differentiate(chart.surface(self._weighted), found.theta)
            return chart.axes(local.steps), local.information

        theta, free = chart.theta(found.theta), sorted(chart.order)
        f, names = self._over_theta().restricted(theta, free), [self.names[j] for j in free]
        return describe_failure(f, theta[free], names, self.start[free], curvature)
