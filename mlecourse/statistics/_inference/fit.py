"""The one result type."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlecourse.statistics._common import BoundaryWarning, listing
from mlecourse.statistics._inference import intervals, table
from mlecourse.statistics._inference.delta import Estimate, of_theta, propagate
from mlecourse.statistics._inference.hypotheses import TestResult, run_test
from mlecourse.statistics._inference.profile import profile_loglik
from mlecourse.statistics._inference.solution import Solution
from mlecourse.statistics._inputs.options import (
    over_grid,
    read_choice,
    read_parameters,
    tail_probability,
)

if TYPE_CHECKING:
    from mlecourse.statistics._models.base import Likelihood


class Fit:
    """A fitted model, as returned by `model.fit()`. It prints as a table.

    Attributes
    ----------
    model
        The model that was fitted.
    loglik : float
        The log-likelihood at the maximum, with every constant.
    nobs : int
        The number of observations, n.
    fixed : dict
        The parameters that were held, with their values.
    cov_type : str
        Which covariance `cov` and `se` hold.
    """

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self.model: Likelihood = solution.model
        self.loglik, self.nobs = float(solution.loglik), self.model.nobs
        self.cov_type = solution.cov
        self.fixed = {self.model.names[j]: float(value) for j, value in solution.held.items()}
        if not self.loglik > -np.inf:
            raise ValueError(f"These data are impossible when {self.fixed} is held fixed.")
        if solution.on_boundary.any():
            warnings.warn(table.describe_boundary(solution), BoundaryWarning, stacklevel=3)
        elif solution.cov in ("opg", "sandwich"):
            _ = solution.factor  # any refusal belongs here, not at first use

    @property
    def params(self) -> pd.Series:
        """The estimates, by name, with any fixed parameters at their values."""
        return pd.Series(self._solution.theta, _labels(self.model.names), copy=True)

    @property
    def se(self) -> pd.Series:
        """The standard errors. They are 0 for a parameter that is fixed or on the boundary."""
        return pd.Series(self._solution.se, _labels(self.model.names), copy=True)

    @property
    def cov(self) -> pd.DataFrame:
        """The estimated covariance matrix of the estimates."""
        factor, names = self._solution.factor, self.model.names
        return pd.DataFrame(factor @ factor.T, _labels(names), _labels(names))

    @property
    def aic(self) -> float:
        """Akaike's criterion, −2ℓ + 2p, where p counts the free parameters, `sigma2` too."""
        return -2 * self.loglik + 2 * len(self._solution.free)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, −2ℓ + p ln n."""
        return -2 * self.loglik + len(self._solution.free) * float(np.log(self.nobs))

    @property
    def s2(self) -> float:
        """SSR/(n − k), the unbiased estimate of the error variance, for `Linear` and `Normal`."""
        return float(self._only("_s2", "s2", AttributeError)(self._solution))

    @property
    def fitted(self) -> pd.Series:
        """The fitted mean of each observation of a regression."""
        self._only("_predict", "fitted values", AttributeError)
        return self.predict().rename("fitted")

    @property
    def residuals(self) -> pd.Series:
        """Each outcome of a regression less its fitted mean."""
        fitted = self.fitted
        return (self._only("y", "residuals", AttributeError) - fitted).rename("residual")

    def confint(
        self, level: float = 0.95, method: str | None = None, reps: int = 999, rng: Any = None
    ) -> pd.DataFrame:
        """Return confidence intervals for the free parameters, in columns `low` and `high`.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.
        method : {"exact", "profile", "wald", "bootstrap"}, optional
            Left out, it is "exact" if available and "profile" if not, but "wald" after
            ``cov="sandwich"``. "wald" is the estimate ± z standard errors. "bootstrap" resamples
            whole rows and takes percentiles. A profile that never falls gives an infinite limit.
        reps, rng
            The number of bootstrap samples, and a seed or NumPy generator for them.

        Examples
        --------
        >>> import mlecourse as mle
        >>> mle.Exponential([1, 3, 4]).fit().confint(level=0.9).round(3)
                low   high
        rate  0.102  0.787
        """
        solution, tail = self._solution, tail_probability(level)
        method = intervals.choose_method(solution, method)
        if method in ("wald", "bootstrap"):
            solution.require_interior("A Wald interval" if method == "wald" else "The bootstrap")
        low, high = intervals.limits(solution, tail, method, reps, rng)
        names = [self.model.names[j] for j in solution.free]
        intervals.require_width(names, low, method)
        limits = np.array([low, high]).T
        return pd.DataFrame(limits, _labels(tuple(names)), _labels(("low", "high")), copy=False)

    def test(self, null: Mapping[str, float], method: str | None = None) -> TestResult:
        """Test that parameters have given values, against the chi-squared distribution.

        Parameters
        ----------
        null : dict
            The values under the null hypothesis, by name.
        method : {"lr", "wald", "score"}, optional
            The default is "lr", but "wald" after ``cov="sandwich"``. The Wald and score tests
            follow the fit's `cov`. The score test takes the expected information, except for
            `Model` and censored data, where it takes the observed.

        Examples
        --------
        >>> import mlecourse as mle
        >>> mle.Bernoulli([1] * 15 + [0] * 5).fit().test({"p": 0.5}, method="score")
        Score test: statistic = 5, df = 1, p-value = 0.0253
        """
        return run_test(self._solution, null, method)

    def profile(self, name: str | Mapping[str, Any], values: Any = None) -> Any:
        """Return the log-likelihood at each value of one parameter, maximised over the others.

        Given a name and its values, the result is a Series indexed by those values. Given a dict
        of arrays instead, for a surface, it is an array of their common shape.

        Examples
        --------
        >>> import mlecourse as mle
        >>> mle.Normal([2, 4, 9, 5]).fit().profile("mean", [4, 5]).round(2).to_dict()
        {4.0: -9.71, 5.0: -9.42}
        """
        grid = {name: np.ravel(values)} if isinstance(name, str) else name
        held = read_parameters(grid, self.model.names, self.model.bounds, arrays=True)
        if not held or any(j in self._solution.held for j in held):
            raise ValueError("Name one or more parameters to profile, none of them fixed.")
        self._solution.require_bounded()
        height = over_grid(partial(profile_loglik, self._solution), held, len(self.model.names))
        if isinstance(name, str):
            return pd.Series(height, pd.Index(*held.values(), name=name), name="loglik")
        return height

    def delta(self, function: Callable[..., float], level: float = 0.95) -> Estimate:
        """Estimate a quantity derived from the parameters, by the delta method.

        The function names the parameters it needs as its arguments, or takes a single other
        argument, which is given all of them as a Series.

        Examples
        --------
        >>> import mlecourse as mle
        >>> fit = mle.Exponential([1, 3, 4, 8]).fit()
        >>> fit.delta(lambda rate: 1 / rate)
        4 (standard error 2; 95% interval 0.080072 to 7.9199)
        >>> round(fit.delta(lambda p: 1 / p["rate"]).se, 6)
        2.0
        """
        tail = tail_probability(level)
        value, se = propagate(self._solution, of_theta(function, self.model.names))
        if not se > 0:
            raise ValueError(
                "The function is flat or irregular at the estimate, or uses no free parameter, so "
                "the delta method would give an interval of no width."
            )
        low, high = intervals.wald_interval(value, se, tail)
        return Estimate(float(value), float(se), float(low), float(high), level)

    def predict(
        self, X: Any = None, interval: str | None = None, level: float = 0.95, exposure: Any = None
    ) -> Any:
        """Return the mean of y (for a logit or probit, its probability) at each row of X.

        Parameters
        ----------
        X : DataFrame, dict, Series or array, optional
            New regressors, matched by name; other columns are ignored. The default is the sample.
        interval : {"mean", "prediction"}, optional
            Adds an interval for the mean or, in `Linear`, for a new observation. The result is
            then a DataFrame with columns `estimate`, `low` and `high`, and otherwise a Series.
        level : float
            The level of that interval.
        exposure : number or array-like, optional
            Required with new X if a `PoissonRegression` was fitted with one.

        Examples
        --------
        >>> import mlecourse as mle
        >>> fit = mle.Linear([2, 3, 5, 6], {"dose": [1, 2, 3, 4]}).fit()
        >>> fit.predict({"dose": [5]}, interval="prediction").round(2)
           estimate   low  high
        0       7.5  5.35  9.65
        """
        if interval is not None:
            read_choice(interval, "interval", ("mean", "prediction"))
        predict = self._only("_predict", "predictions")
        with np.errstate(over="ignore"):
            result = predict(self._solution, X, interval, tail_probability(level), exposure)
        if np.isinf(result["estimate"]).any():
            raise ValueError(
                "A prediction overflows. Is X in the units that the model was fitted in?"
            )
        return result if interval else result["estimate"]

    def marginal_effects(self, level: float = 0.95, discrete: Sequence[str] = ()) -> pd.DataFrame:
        """Return each regressor's effect on the mean of y, averaged over the sample.

        An effect is the derivative in one column with the other columns held, so a variable and
        its square count as two. For the columns named in `discrete` it is the change from 0 to 1.
        The result has `estimate`, the delta method's `se`, and Wald limits `low` and `high`.

        Examples
        --------
        >>> import mlecourse as mle
        >>> mroz = mle.datasets.load("mroz")
        >>> mle.Logit(mroz["inlf"], mroz[["educ"]]).fit().marginal_effects().round(3)
              estimate     se    low   high
        educ     0.041  0.008  0.026  0.056
        """
        tail, effects = tail_probability(level), self._only("_average_effects", "marginal effects")
        regressors = self._only("_regressors", "marginal effects")
        discrete = np.ravel(discrete).tolist()
        if unknown := [name for name in discrete if name not in regressors]:
            raise ValueError(
                f"{listing(unknown)} is not among the regressors, {listing(regressors)}."
            )
        value, se = propagate(self._solution, lambda theta: effects(theta, discrete))
        low, high = intervals.wald_interval(value, se, tail)
        result = pd.DataFrame({"estimate": value, "se": se, "low": low, "high": high}, regressors)
        return result[se > 0]  # an effect that was fixed is no estimate

    def _only(self, attribute: str, what: str, error: type[Exception] = ValueError) -> Any:
        """Return a part of the model that only regressions have."""
        if not hasattr(self.model, attribute):
            raise error(f"This model ({self.model.title}) has no {what}.")
        return getattr(self.model, attribute)

    def __repr__(self) -> str:
        return table.as_text(self._solution)

    def _repr_html_(self) -> str:
        return table.as_html(self._solution)


def _labels(names: tuple[str, ...]) -> pd.Index:
    # A view, so that naming one result's index does not name them all.
    return _cached_index(names).view()


@lru_cache(maxsize=64)
def _cached_index(names: tuple[str, ...]) -> pd.Index:
    """Building an index of strings takes longer than fitting a small model."""
    return pd.Index(names)
