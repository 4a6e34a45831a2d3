"""What the models with one parameter and a closed form share."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from mlecourse.common import Array, Held
from mlecourse.inference.exact import ExactForSum
from mlecourse.inference.study import Study
from mlecourse.inputs.options import read_count
from mlecourse.models.base import Likelihood
from mlecourse.numerics.closed_forms import one_sample_derivatives
from mlecourse.numerics.maximum import Derivatives, Maximum


class OneSample(Likelihood):
    """An i.i.d. sample x whose likelihood depends on its size n and its sum S."""

    exact: type | None = ExactForSum

    # The formulas that each model supplies, as methods.
    log_likelihood: Callable[..., Array]
    scores: Callable[..., Array]  # the derivative of each observation's log density
    estimate: Callable[..., Array]  # the solution of the first-order condition
    information: Callable[..., Array]  # at the estimate, minus the second derivative
    exact_limits: Callable[..., Any]  # the values at which a sum S lies in a given tail
    tail_probabilities: Callable[..., Any]  # of a sum that is at most S, and at least S
    sample: Callable[..., Array]  # random draws

    @classmethod
    def simulate(
        cls, params: Mapping[str, float], n: int, reps: int = 10_000, rng: Any = None
    ) -> Study:
        """Draw `reps` samples of size `n` from the model at `params`, and fit each.

        Examples
        --------
        >>> study = mle.Geometric.simulate({"theta": 0.5}, n=5, reps=100_000, rng=1)
        >>> print(f"{study.estimates['theta'].mean():.2f}")
        0.45
        """
        return Study(cls.template(n), params, reps, rng)

    @classmethod
    def template(cls, n: int) -> Self:
        """Return a model that has a sample size but no data, for a study to fill."""
        template = cls.__new__(cls)
        template.nobs = read_count(n, "n")
        return template

    def observe(self, x: Array) -> Self:
        """Take a sample, or a stack of them."""
        self.x, self.nobs, self.total = x, x.shape[-1], x.sum(axis=-1)
        return self

    def evaluate(self, theta: Array) -> Array:
        return self.log_likelihood(theta[..., 0])

    def maximise(self, held: Held, local: bool = False) -> Maximum:
        value = np.asarray(held[0] if held else self.estimate())
        return Maximum(value[..., None], self.log_likelihood(value))

    def derivatives(self, theta: Array, free: list[int], expected: bool = False) -> Derivatives:
        return one_sample_derivatives(self, theta, free)

    # The rest serves simulations and the bootstrap.

    def draw(self, theta: Array, reps: int, rng: np.random.Generator) -> Self:
        """Return the same model on a stack of simulated samples."""
        return copy(self).observe(self.sample(theta[0], (reps, self.nobs), rng).astype(float))

    def replicate(self, index: int) -> Self:
        """Return the same model on one sample of a stack."""
        return copy(self).observe(self.x[index])

    def refit(self, frequencies: Array, held: Held, near: Array) -> Array:
        return copy(self).recount(frequencies).estimate()[:, None]

    def recount(self, frequencies: Array) -> Self:
        """Count each observation this many times."""
        self.nobs, self.total = frequencies.sum(axis=-1), frequencies @ self.x
        return self
