"""What every model is: a likelihood that can be evaluated, maximised and differentiated.

A model supplies `evaluate`, `maximise` and `derivatives`. Standard errors, intervals and tests
follow from those three, and are worked out in `mlecourse.inference`. Three records pass between the
two: a `Maximum` is a point and its log-likelihood, `Derivatives` are the scores and the information
at a point, and a `Solution` is a model together with its maximum, which `Fit` presents to the user.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, Held
from mlecourse.inference.fit import Fit
from mlecourse.inference.solution import Solution
from mlecourse.inputs.categories import read_clusters
from mlecourse.inputs.columns import Column
from mlecourse.inputs.options import Bounds, over_grid, read_choice, read_parameters
from mlecourse.numerics.design import Equation
from mlecourse.numerics.maximum import Derivatives, Maximum


class Likelihood:
    """A sample and a family of distributions for it."""

    title: str
    names: tuple[str, ...]  # of the parameters
    bounds: Bounds
    declared_bounds: Bounds = ()  # the user's own, if the search keeps to narrower ones
    nobs: int
    weights: Array | None = None  # how many observations each row stands for
    labels: pd.Index | None = None  # of the rows
    data: Any = None  # a DataFrame, if the model was given one
    exposure: Column | None = None  # what a Poisson regression's mean is multiplied by
    equations: Mapping[str, Equation] | None = None  # a regression's indices xᵀβ, by name
    covariances: tuple[str, ...] = ("hessian", "opg", "sandwich", "cluster")  # the default first
    exact: type | None = None  # what works out exact intervals and tests, if there are any
    is_least_squares = False
    knows_expected_information = True

    def loglik(self, /, **params: Any) -> Any:
        """Return the log-likelihood, with every constant. Arrays of values give a curve.

        Examples
        --------
        >>> mle.Geometric([0, 2, 1]).loglik(theta=[0.25, 0.5]).round(3)
        array([-5.022, -4.159])
        """
        bounds = self.declared_bounds or self.bounds
        values = read_parameters(params, self.names, bounds, complete=True, arrays=True)
        with np.errstate(all="ignore"):
            loglik = over_grid(
                lambda piece: self.evaluate(np.stack(list(piece.values()), axis=-1)),
                values,
                len(values),
            )
        return loglik if np.ndim(loglik) else float(loglik)

    def fit(
        self,
        fixed: Mapping[str, float] | None = None,
        cov: str | None = None,
        groups: Any = None,
        search: str = "wide",
    ) -> Fit:
        """Maximise the likelihood.

        Parameters
        ----------
        fixed : dict, optional
            Parameters to hold at given values while the others are estimated. A mixture keeps
            the order of components that it has with nothing fixed.
        cov : {"hessian", "opg", "sandwich", "cluster", "classical", "HC3"}, optional
            How to estimate the covariance: from the curvature of the log-likelihood (the
            default), from the outer product of the scores, or from both, which stays valid when
            the model is wrong. "cluster" is the sandwich for rows that are independent only
            between `groups`. Its tests and intervals use the jackknife, which leaves out each
            cluster in turn, and a coefficient that rests on one cluster has no error. `Linear`
            alone has "classical", its default, which uses s², and "HC3", a sandwich for small
            samples.
        groups : str or array-like, optional
            Each row's cluster: the name of a column, or the values themselves.
        search : {"wide", "local"}
            For `Model`: whether to look for other peaks and keep the highest, or to stay on the
            one that the start leads to. No other model can have more than one.

        Examples
        --------
        >>> mle.Normal([1, 2, 6]).fit(fixed={"sigma2": 4}).params.to_dict()
        {'mean': 3.0, 'sigma2': 4.0}
        >>> model = mle.Linear("lwage ~ union", mle.datasets.load("young_men"))
        >>> print(f"{model.fit(cov='cluster', groups='man').se['union']:.4f}")
        0.0300
        """
        if cov is None:
            cov = self.covariances[0] if groups is None else "cluster"
        if (read_choice(cov, "cov", self.covariances) == "cluster") != (groups is not None):
            raise ValueError(
                'cov="cluster" and groups go together, as in fit(cov="cluster", groups="school").'
            )
        bounds = self.declared_bounds or self.bounds
        held = {} if fixed is None else read_parameters(fixed, self.names, bounds)
        clusters = None
        if groups is not None:
            coefficients = sum(j not in held and low < 0 for j, (low, _) in enumerate(self.bounds))
            clusters = read_clusters(
                groups, self.data, self.rows, self.labels, self.weights, coefficients
            )
        local = read_choice(search, "search", ("wide", "local")) == "local"
        return Fit(Solution(self, held, cov, clusters, local))

    # The rest is called by the package, with arguments that it has checked.

    def evaluate(self, theta: Array) -> Array:
        """Return the log-likelihood at theta."""
        raise NotImplementedError

    def maximise(self, held: Held, local: bool = False) -> Maximum:
        """Return the maximum over the parameters not held."""
        raise NotImplementedError

    def derivatives(self, theta: Array, free: list[int], expected: bool = False) -> Derivatives:
        """Return the derivatives at theta, with the expected information if asked and known."""
        raise NotImplementedError

    def refit(self, frequencies: Array, held: Held, near: Array) -> Array:
        """Return an estimate, or NaN, for each of the bootstrap's ways of counting the rows."""
        raise NotImplementedError

    def restricted(self, solution: Solution, held: Held) -> Maximum:
        """Return the maximum with further parameters held, which every test and profile uses."""
        return self.maximise(solution.held | held)

    def other_maxima(self, solution: Solution) -> list[Maximum]:
        """Return the next highest local maxima."""
        return []

    def allows(self, solution: Solution, theta: Array) -> bool:
        """Say whether theta is among the values that a restricted fit may take."""
        low, high = np.transpose(self.bounds)
        return bool(((low <= theta) & (theta <= high)).all())

    def summaries(self, maximum: Maximum, free: list[int]) -> dict[str, float]:
        """Return measures of fit, by the names that `Fit` gives them."""
        return {}

    @property
    def rows(self) -> int:
        """The number of rows, which is less than `nobs` if they have weights."""
        return self.nobs if self.weights is None else self.weights.shape[-1]

    def add_up(self, values: Array) -> Array:
        """Add up over the observations, given a value for each row along the last axis."""
        return values.sum(axis=-1) if self.weights is None else values @ self.weights

    def __repr__(self) -> str:
        return f"<{self.title}, n = {self.nobs:,}; call .fit() to estimate {', '.join(self.names)}>"
