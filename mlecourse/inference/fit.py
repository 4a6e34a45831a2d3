"""The one result type."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, BoundaryWarning, listing
from mlecourse.inference import effects, intervals, predictions, table
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.delta import Estimate, delta_method
from mlecourse.inference.hypotheses import TestResult, run_test, tests_of_zero
from mlecourse.inference.methods import require_bounded, require_interior
from mlecourse.inference.profile import restricted_fit
from mlecourse.inference.solution import Solution
from mlecourse.inputs.options import over_grid, read_choice, read_parameters, tail_probability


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
    clusters : int
        The number of clusters, or 0 if the errors are not clustered.
    """

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self.model: Any = solution.model
        self.loglik, self.nobs = float(solution.loglik), self.model.nobs
        self.cov_type, self.clusters = solution.cov, solution.cluster_count
        self.fixed = {self.model.names[j]: float(value) for j, value in solution.held.items()}
        self._names = pd.Index(list(self.model.names))
        if not self.loglik > -np.inf:
            raise ValueError(f"These data are impossible when {self.fixed} is held fixed.")
        if solution.on_boundary.any():
            warnings.warn(_describe_boundary(solution), BoundaryWarning, stacklevel=3)
        elif solution.is_robust or solution.cov == "opg":
            _ = solution.covariance.se  # any refusal belongs here, not at first use
            if on_one_cluster := solution.covariance.names_on_one_cluster:
                warnings.warn(describe_one_cluster(listing(on_one_cluster)), stacklevel=3)

    @property
    def params(self) -> pd.Series:
        """The estimates, by name, with any fixed parameters at their values."""
        return self._by_name(self._solution.theta)

    @property
    def se(self) -> pd.Series:
        """The standard errors. They are 0 for a parameter that is fixed or on the boundary.

        After clustering, they are NaN for a coefficient that rests on one cluster alone.
        """
        return self._by_name(self._solution.covariance.se)

    @property
    def pvalues(self) -> pd.Series:
        """The table's p-values, for a true value of zero: by t or by z.

        Where the table shows profile intervals, they are the likelihood-ratio test's.
        After clustering, they are the jackknife's, as in `test`.
        They are NaN for a parameter that is fixed, or that cannot be negative, such as `sigma2`.
        """
        return self._by_name(tests_of_zero(self._solution)[1])

    @property
    def cov(self) -> pd.DataFrame:
        """The estimated covariance matrix of the estimates."""
        covariance, names = self._solution.covariance, list(self.model.names)
        factor = covariance.factor(covariance.slopes)
        return pd.DataFrame(factor @ factor.T, names, names)

    @property
    def scores(self) -> pd.DataFrame:
        """The derivatives of each observation's log density in the free parameters.

        With `weights`, a row holds the score of one of the observations that it stands for.
        """
        solution = self._solution
        require_interior(solution, "A table of scores")
        scores = solution.derivatives.scores() @ np.linalg.inv(solution.derivatives.axes)
        return pd.DataFrame(scores, self.model.labels, solution.free_names)

    @property
    def peaks(self) -> pd.DataFrame:
        """The parameters and `loglik` of each peak found, highest first, without mirror images."""
        peaks = [self._solution.maximum, *self._solution.maximum.other_peaks]
        rows = [[*peak.theta, float(peak.loglik)] for peak in peaks]
        return pd.DataFrame(rows, columns=[*self.model.names, "loglik"])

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
        return self._summary("s2")

    @property
    def r2(self) -> float:
        """R² = 1 − SSR/SST, for `Linear`. Without a constant, SST is taken about zero."""
        return self._summary("r2")

    @property
    def pseudo_r2(self) -> float:
        """McFadden's 1 − ℓ/ℓ₀ for a logit, probit or Poisson; ℓ₀ has a constant alone."""
        return self._summary("pseudo_r2")

    @property
    def fitted(self) -> pd.Series:
        """The fitted mean of each observation of a built-in regression."""
        if not hasattr(self.model, "y"):
            raise AttributeError(f"This fit ({self.model.title}) has no fitted values.")
        return self.predict().rename("fitted")

    @property
    def residuals(self) -> pd.Series:
        """Each outcome of a built-in regression less its fitted mean."""
        return (-self.fitted + self.model.y).rename("residual")

    def confint(
        self, level: float = 0.95, method: str | None = None, reps: int = 999, rng: Any = None
    ) -> pd.DataFrame:
        """Return confidence intervals for the free parameters, in columns `low` and `high`.

        Parameters
        ----------
        level : float
            The confidence level, between 0 and 1.
        method : {"exact", "profile", "wald", "bootstrap"}, optional
            Left out, it is "exact" if available and "profile" if not, but "wald" after a
            robust `cov`. "wald" is the estimate ± z standard errors (t after "HC3"); after
            "cluster" it holds the values that `test` accepts. "bootstrap" resamples whole rows,
            or whole clusters, and takes percentiles.
            A profile that never falls gives an infinite limit. One with several peaks may give
            an interval in pieces: the limits then span them all, and a warning lists them.
        reps, rng
            The number of bootstrap samples, and a seed or NumPy generator for them.

        Examples
        --------
        >>> mle.Exponential([1, 3, 4]).fit().confint(level=0.9).round(3)
                low   high
        rate  0.102  0.787
        """
        low, high = intervals.confint(self._solution, tail_probability(level), method, reps, rng)
        return pd.DataFrame(np.transpose([low, high]), self._solution.free_names, ["low", "high"])

    def test(
        self, null: Mapping[str, float] | str | Sequence[str], method: str | None = None
    ) -> TestResult:
        """Test a hypothesis. By default it is rejected exactly when `confint` leaves it out.

        Parameters
        ----------
        null : dict or str
            Values by name, or linear equations such as ``"exper = educ"`` or ``"a = 0, b = 2*c"``.
            A term of categories on its own, such as ``"C(year)"``, tests all of its dummies.
        method : {"exact", "lr", "wald", "score"}, optional
            Left out, it is "exact" if available (t or F in `Linear`) and "lr" if not, but "wald"
            after a robust `cov`. The last three are compared with the chi-squared distribution,
            except that "wald" is a t or F test after "HC3" or "cluster". After "cluster" it uses
            the jackknife, with fewer degrees of freedom if a few clusters dominate. The Wald and
            score tests follow the fit's `cov`.
            The score test takes the expected information;
            for `Model` it takes the outer product of the scores.

        Examples
        --------
        >>> mle.Bernoulli([1] * 15 + [0] * 5).fit().test({"p": 0.5}, method="score")
        Score test: statistic = 5, df = 1, p-value = 0.0253
        >>> workers = mle.datasets.load("mroz").dropna()
        >>> mle.Linear("lwage ~ educ + exper", workers).fit().test("educ = 5*exper")
        t test: statistic = 1.2749, df = 425, p-value = 0.203
        """
        return run_test(self._solution, null, method)

    def profile(self, name: str | Mapping[str, Any], values: Any = None) -> Any:
        """Return the log-likelihood at each value of one parameter, maximised over the others.

        Given a name and its values, the result is a Series indexed by those values. Given a dict
        of arrays instead, for a surface, it is an array of their common shape.

        Examples
        --------
        >>> mle.Normal([2, 4, 9, 5]).fit().profile("mean", [4, 5]).round(2).to_dict()
        {4.0: -9.71, 5.0: -9.42}
        """
        grid = {name: np.ravel(values)} if isinstance(name, str) else name
        held = read_parameters(grid, self.model.names, self.model.bounds, arrays=True)
        if not held or any(j in self._solution.held for j in held):
            raise ValueError("Name one or more parameters to profile, none of them fixed.")
        require_bounded(self._solution)
        loglik = over_grid(
            lambda piece: restricted_fit(self._solution, piece).loglik, held, len(self.model.names)
        )
        if isinstance(name, str):
            return pd.Series(loglik, pd.Index(*held.values(), name=name), name="loglik")
        return loglik

    def delta(self, function: Callable[..., float], level: float = 0.95) -> Estimate:
        """Estimate a quantity derived from the parameters, by the delta method.

        The function names the parameters it needs as its arguments, or takes a single other
        argument, which is given all of them as a Series.

        Examples
        --------
        >>> fit = mle.Exponential([1, 3, 4, 8]).fit()
        >>> fit.delta(lambda rate: 1 / rate)
        4 (standard error 2; 95% interval 0.080072 to 7.9199)
        >>> round(fit.delta(lambda p: 1 / p["rate"]).se, 6)
        2.0
        """
        return delta_method(self._solution, function, level)

    def predict(
        self,
        X: Any = None,
        interval: str | None = None,
        level: float = 0.95,
        exposure: Any = None,
        *,
        of: Callable[..., Any] | None = None,
        **columns: Any,
    ) -> Any:
        """Return the mean of y (for a logit or probit, its probability) at each row of X.

        Parameters
        ----------
        X : DataFrame, dict, Series or array, optional
            New rows, matched by name; other columns are ignored. The default is the sample.
        interval : {"mean", "prediction"}, optional
            Adds an interval for the mean or, in `Linear`, for a new observation. The result is
            then a DataFrame with columns `estimate`, `low` and `high`, and otherwise a Series.
        level : float
            The level of that interval.
        exposure : float or array-like, optional
            For a `PoissonRegression` that was fitted with one. 1 gives the rate.
        of : function, optional
            What to predict in place of the mean; `Model` needs it. Its arguments are equations,
            parameters or columns, by name. A built-in regression's one equation is `index`.
        **columns
            Values that X lacks, or that replace its own.

        Examples
        --------
        >>> fit = mle.Linear([2, 3, 5, 6], {"dose": [1, 2, 3, 4]}).fit()
        >>> fit.predict({"dose": [5]}, interval="prediction").round(2)
           estimate   low  high
        0       7.5  5.35  9.65
        """
        if interval is not None:
            read_choice(interval, "interval", ("mean", "prediction"))
        given = {k: v for k, v in (columns | {"exposure": exposure}).items() if v is not None}
        with np.errstate(all="ignore"):
            return predictions.predict(self._solution, X, interval, level, of, given)

    def marginal_effects(
        self,
        level: float = 0.95,
        discrete: Sequence[str] = (),
        *,
        of: Callable[..., Any] | None = None,
    ) -> pd.DataFrame:
        """Return each variable's effect on the mean of y, averaged over the sample.

        An effect is a derivative. With a formula it counts every term that the variable is in,
        such as its square; a category is measured against its base, and True against False.
        Without one, each column is a variable. The result has `estimate`, the delta method's
        `se`, and limits `low` and `high`: Wald's, or the exact ones of a classical `Linear` fit.

        Parameters
        ----------
        level : float
            The level of the limits.
        discrete : list of str
            Dummies whose effect is the change from 0 to 1. Those that are never 1 together are
            taken as one category, and each is measured with the others at 0.
        of : function, optional
            What the effects are on, in place of the mean, as in `predict`. `Model` needs it.

        Examples
        --------
        >>> mroz = mle.datasets.load("mroz")
        >>> fit = mle.Logit("inlf ~ exper + I(exper**2)", mroz).fit()
        >>> fit.marginal_effects().round(3)
               estimate     se    low   high
        exper     0.028  0.002  0.024  0.032
        """
        solution, tail = self._solution, tail_probability(level)
        with np.errstate(all="ignore"):
            return effects.marginal_effects(solution, np.ravel(discrete).tolist(), tail, of)

    def _by_name(self, values: Array) -> pd.Series:
        return pd.Series(values, self._names.copy(), copy=True)

    def _summary(self, name: str) -> float:
        if name not in self._solution.summaries:
            raise AttributeError(f"This fit ({self.model.title}) has no {name}.")
        return self._solution.summaries[name]

    def __repr__(self) -> str:
        return table.as_text(self._solution)

    def _repr_html_(self) -> str:
        return table.as_html(self._solution)


def _describe_boundary(solution: Solution) -> str:
    names = listing(compress(solution.free_names, solution.on_boundary))
    if np.isinf(solution.loglik):
        return (
            f"The fit is perfect: every residual is zero, so the estimate of {names} is on the "
            "boundary, 0, and the likelihood is infinite. Is y constant, or computed from X?"
        )
    return (
        f"The estimate of {names} is on the boundary of the parameter space, where a standard "
        "error means nothing. Use confint() to see the uncertainty."
    )
