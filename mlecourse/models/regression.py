"""What the built-in regressions share: an outcome y that depends on the index xᵀβ."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from typing import Any, Self

import numpy as np

from mlecourse.common import Array, Held, NoMaximumError
from mlecourse.inference.solution import Solution
from mlecourse.inference.study import Study
from mlecourse.inputs.columns import Column, read_regressors
from mlecourse.inputs.regression_data import RegressionData, require_distinct
from mlecourse.inputs.regressors import Regressors
from mlecourse.models.base import Likelihood
from mlecourse.numerics.concave import ConcaveLikelihood
from mlecourse.numerics.design import Design, Equation
from mlecourse.numerics.maximum import Derivatives, Maximum


class Regression(Likelihood):
    """A model whose parameters are the coefficients β, and then any variance.

    It keeps the outcome as `y`, and the regressors as `design.X`, with their factors X = QR.
    """

    kind: str  # the beginning of the title
    variances: tuple[str, ...] = ()  # the names of the parameters that are not coefficients
    mean: Callable[..., Array]  # of y, given the index
    start: Array | None = None  # for a search: the truth in a simulation, the fit in a bootstrap

    def __init__(
        self,
        y: Any,
        X: Any = None,
        intercept: bool = True,
        *,
        data: Any = None,
        weights: Any = None,
    ) -> None:
        self.set_up(RegressionData(y, X, data, intercept, weights))

    @classmethod
    def simulate(
        cls,
        params: Mapping[str, float],
        X: Any,
        reps: int = 10_000,
        rng: Any = None,
        **options: Any,
    ) -> Study:
        """Hold X fixed, draw `reps` outcomes from the model at `params`, and fit each.

        The keywords `intercept` and `exposure` go to the model.

        Examples
        --------
        >>> truth = {"const": 1, "x1": 2, "sigma2": 1}
        >>> study = mle.Linear.simulate(truth, X=[1, 2, 3, 4, 5], reps=100_000, rng=1)
        >>> study.coverage().round(2).to_dict()
        {'const': 0.95, 'x1': 0.95, 'sigma2': 0.95}
        """
        if surplus := options.keys() & {"n", "weights"}:
            raise ValueError(
                f"Leave out {surplus.pop()}: the sample size is the number of rows of X."
            )
        columns = read_regressors(X)
        placeholder = np.zeros(len(columns[0].values) if columns else len(X))
        return Study(cls(placeholder, X, **options), params, reps, rng)

    def set_up(self, read: RegressionData) -> None:
        """Name the parameters and keep the data."""
        self.require_possible(read.outcome)
        self.outcome, self.title = read.outcome.name, f"{self.kind} of {read.outcome.name}"
        self.names = (*read.regressors.names, *self.variances)
        require_distinct(self.names)
        self.bounds = [(0.0 if name in self.variances else -np.inf, np.inf) for name in self.names]
        self.data, self.labels, self.exposure = read.frame, read.labels, read.exposure
        self.weights = None if read.weights is None else read.weights.values
        self._set_regressors(read.regressors)
        self.observe(read.outcome.values.copy())

    def _set_regressors(self, regressors: Regressors) -> None:
        self.regressors, self.design = regressors, Design(regressors, self.weights)
        place = slice(0, len(regressors.names))
        self.equations = {"index": Equation(regressors, self.design, place)}
        self.nobs = len(regressors.X) if self.weights is None else int(self.weights.sum())

    def require_possible(self, outcome: Column) -> None:
        """Refuse an outcome that the model cannot produce."""

    def observe(self, y: Array) -> Self:
        """Take an outcome, or a stack of simulated ones."""
        self.y = y
        return self

    def replicate(self, index: int) -> Self:
        """Return the same model on one sample of a stack."""
        return copy(self).observe(self.y[index])

    def refit(self, frequencies: Array, held: Held, near: Array) -> Array:
        estimates = np.full((len(frequencies), len(self.names)), np.nan)
        for b, weights in enumerate(frequencies):
            resample = copy(self)
            resample.weights, resample.start = weights, near
            with suppress(NoMaximumError):
                resample._set_regressors(self.regressors)
                estimates[b] = resample.observe(self.y).maximise(held).theta
        return estimates


class GeneralisedLinear(Regression):
    """A regression of chapter 10, whose log density is a concave function of the index.

    By the chain rule the score is Σ slopeᵢ xᵢ and the information is Σ curvatureᵢ xᵢxᵢᵀ, so a model
    need only give each row's slope and curvature. Newton's method does the rest.
    """

    # The formulas that each model supplies, as methods.
    logpdf: Callable[..., Array]  # of each y, given its index
    slope_and_curvature: Callable[..., Any]  # its derivative in the index, and minus its second
    first_guess: Callable[..., Array]  # at each xᵀβ
    sample: Callable[..., Array]  # random outcomes with given means

    offset: Array | None = None  # a known part of the index

    def expected_curvature(self, index: Array) -> Array:
        """Return the mean of the curvature, which in most models does not depend on y."""
        return self.slope_and_curvature(0, index)[1]

    def evaluate(self, theta: Array) -> Array:
        return ConcaveLikelihood(self).loglik(self.design.X, theta)

    def maximise(self, held: Held, local: bool = False) -> Maximum:
        return ConcaveLikelihood(self).maximise(held)

    def restricted(self, solution: Solution, held: Held) -> Maximum:
        start = solution.predicted_maximum(held)
        # A test needs only the height of this maximum, which is known even if it is flat.
        return ConcaveLikelihood(self).maximise(solution.held | held, start, flat_ok=True)

    def derivatives(self, theta: Array, free: list[int], expected: bool = False) -> Derivatives:
        return ConcaveLikelihood(self).derivatives(theta, free, expected)

    def summaries(self, maximum: Maximum, free: list[int]) -> dict[str, float]:
        null = copy(self)  # the same model with a constant alone
        null._set_regressors(Regressors([], self.rows, intercept=True))
        try:
            return {"pseudo_r2": float(1 - maximum.loglik / Solution(null, {}).loglik)}
        except NoMaximumError:
            return {}

    def draw(self, theta: Array, reps: int, rng: np.random.Generator) -> Self:
        """Return the same model on a stack of simulated samples."""
        with np.errstate(over="ignore"):
            mean = self.mean(ConcaveLikelihood(self).index(theta))
        stack = copy(self).observe(self.sample(mean, (reps, self.nobs), rng).astype(float))
        stack.start = theta
        return stack
