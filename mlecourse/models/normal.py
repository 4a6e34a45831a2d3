"""A normal sample: the regression of linear.py, on a constant alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlecourse.inference.study import Study
from mlecourse.inputs.columns import read_column
from mlecourse.inputs.options import read_count
from mlecourse.models.linear import Linear


class Normal(Linear):
    """A normal sample with parameters `mean` and `sigma2`.

    The estimates are x̄ and Σ(x − x̄)²/n, and the exact intervals use t and the chi-squared.

    Parameters
    ----------
    x : array-like
        The observations.

    Examples
    --------
    >>> mle.Normal([2, 4, 9, 5]).fit().params.to_dict()
    {'mean': 5.0, 'sigma2': 6.5}
    """

    covariances = ("hessian", "opg", "sandwich", "cluster")

    def __init__(self, x: Any) -> None:
        read_column(x, "x")  # so that a refusal calls it x
        super().__init__(x, X={})
        self.names, self.title, self.x = ("mean", "sigma2"), "Normal model", self.y

    @classmethod
    def simulate(  # type: ignore[override]
        cls, params: Mapping[str, float], n: int, reps: int = 10_000, rng: Any = None
    ) -> Study:
        """Draw `reps` samples of size `n` from the model at `params`, and fit each."""
        return Study(cls(np.zeros(read_count(n, "n"))), params, reps, rng)
