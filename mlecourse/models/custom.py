"""A likelihood of the user's own, as in chapter 9 and Part III."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, Held, NoMaximumError
from mlecourse.inference.solution import Solution
from mlecourse.inputs.columns import read_frame
from mlecourse.inputs.declarations import read_bounds, read_names
from mlecourse.inputs.formulas import read_equations
from mlecourse.inputs.logpdf import LogDensity
from mlecourse.inputs.options import read_parameters
from mlecourse.models.base import Likelihood
from mlecourse.numerics.design import factor_equations
from mlecourse.numerics.fitting import maximise, maximise_with_fixed
from mlecourse.numerics.maximum import Derivatives, Maximum
from mlecourse.numerics.numerical import NumericalLikelihood
from mlecourse.numerics.space import Space


class Model(Likelihood):
    """Any smooth likelihood, given by its log density.

    The start need not be good, nor the parameters of similar size. `fit` returns only a point at
    which it has confirmed a zero gradient and a regular peak, or a maximum on a bound; otherwise
    it gives the best point found. If the likelihood is not concave, `fit` also looks for other
    peaks and keeps the highest; `fit.peaks` lists them. No search can promise to find them all.

    In a mixture, tests, intervals and `fixed` all keep the components in the order that they have
    with nothing fixed, so that a value is not accepted just because the labels can be swapped.
    A test such as ``"a = b"`` is refused if the components then merge, as it is not chi-squared.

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
        with ``0 +`` for no constant. A category then gets a dummy for its base too, so where
        thresholds take the constant's place, use ``fit(fixed={"mu.const": 0})`` instead. With
        equations, each row's log density must depend on that row alone.
    weights : str or array-like, optional
        How many times each row was observed.

    Examples
    --------
    >>> x = np.array([120_000, 350_000, 80_000, 240_000, 510_000, 200_000])
    >>> def logpdf(rate):
    ...     return np.log(rate) - rate * x
    >>> model = mle.Model(logpdf, start={"rate": 1}, bounds={"rate": (0, None)})
    >>> fit = model.fit()
    >>> print(f"{fit.params['rate']:.3e} ({fit.se['rate']:.3e})")
    4.000e-06 (1.633e-06)

    >>> from scipy.stats import norm
    >>> def tobit(hours, mu, sigma):
    ...     working = norm.logpdf(hours, mu, sigma)
    ...     return np.where(hours > 0, working, norm.logcdf(-mu / sigma))
    >>> mroz = mle.datasets.load("mroz")
    >>> start, equations = {"sigma": 1000}, {"mu": "educ + age"}
    >>> model = mle.Model(tobit, start, data=mroz, equations=equations)
    >>> model.fit().params.round().to_dict()
    {'mu.const': -501.0, 'mu.educ': 91.0, 'mu.age': -7.0, 'sigma': 1364.0}
    """

    title = "Maximum likelihood model"
    knows_expected_information = False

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
        self.data = None if data is None and not equations else read_frame(data)
        regressors = read_equations(equations, self.data)
        self.names = read_names(start, regressors)
        self.declared_bounds = read_bounds(bounds, self.names)
        self.start = np.clip(np.zeros(len(self.names)), *np.transpose(self.declared_bounds))
        for j, value in read_parameters(start, self.names, self.declared_bounds).items():
            self.start[j] = value

        density = LogDensity(logpdf, regressors, self.names, self.start, self.data)
        self.labels = density.at_start.labels
        self.weights = density.read_weights(weights, self.data)
        self.nobs = density.rows if self.weights is None else int(self.weights.sum())
        self.bounds = density.keeping_signs(self.declared_bounds)
        self.equations = factored = factor_equations(regressors, self.weights)
        self._numerical = NumericalLikelihood(
            density, factored, self.weights, self.names, Space(self.bounds), self.start
        )
        self._unrestricted: dict[bool, Maximum | None] = {}
        if self.nobs < max(2, len(self.names)):
            raise ValueError(
                f"Too few rows: logpdf returned {self.nobs} for {len(self.names)} parameters.\n"
                "It must return one log density for each observation, not their sum."
            )

    def evaluate(self, theta: Array) -> Array:
        self._numerical.density.require_same_data()
        logliks = [*map(self._numerical, theta.reshape(-1, len(self.names)))]
        return np.reshape(logliks, theta.shape[:-1])

    def maximise(self, held: Held, local: bool = False) -> Maximum:
        density = self._numerical.density
        (density.sample or density).require_same_data()
        if held:
            return maximise_with_fixed(self._numerical, held, local, self._unrestricted)
        return maximise(self._numerical, held, local)

    def derivatives(self, theta: Array, free: list[int], expected: bool = False) -> Derivatives:
        return self._numerical.derivatives(theta, free)

    def restricted(self, solution: Solution, held: Held) -> Maximum:
        return solution.maximum.restricted_fits.over_grid(held, solution.predicted_maximum(held))

    def other_maxima(self, solution: Solution) -> list[Maximum]:
        return solution.maximum.restricted_fits.other_maxima

    def allows(self, solution: Solution, theta: Array) -> bool:
        return solution.maximum.restricted_fits.likelihood.space.allows(theta)

    def refit(self, frequencies: Array, held: Held, near: Array) -> Array:
        estimates = np.full((len(frequencies), len(self.names)), np.nan)
        for b, weights in enumerate(frequencies):
            with suppress(NoMaximumError):
                estimates[b] = self._numerical.refit(weights, held, near)
        return estimates
