"""A maximised likelihood as bare arrays, which `Fit` and `Study` present by name."""

from functools import cached_property
from typing import Any

import numpy as np

from mlecourse.common import Array, Held, row_lengths
from mlecourse.inference.covariance import Covariance
from mlecourse.numerics.maximum import Derivatives, Maximum


class Solution:
    """A model's maximum with some parameters held, for one sample or a stack of them.

    Intervals, tests and predictions are functions of this. `cov` says which covariance they use,
    and `clusters` numbers each row's group from 0.
    """

    def __init__(
        self,
        model: Any,
        held: Held,
        cov: str = "hessian",
        clusters: Array | None = None,
        local: bool = False,
    ) -> None:
        self.model, self.held, self.cov, self.clusters = model, held, cov, clusters
        self.free = [j for j in range(len(model.names)) if j not in held]
        self.free_names = [model.names[j] for j in self.free]
        self.is_robust = cov in ("sandwich", "HC3", "cluster")
        self.cluster_count = 0 if clusters is None else int(clusters.max()) + 1
        with np.errstate(all="ignore"):
            self.maximum: Maximum = model.maximise(held, local)
        self.theta, self.loglik = self.maximum.theta, self.maximum.loglik

    @cached_property
    def derivatives(self) -> Derivatives:
        """The derivatives at the maximum."""
        with np.errstate(all="ignore"):
            return self.maximum.derivatives or self.model.derivatives(self.theta, self.free)

    @cached_property
    def covariance(self) -> Covariance:
        """The uncertainty of the estimates, and of anything that is worked out from them."""
        return Covariance(self.model, self.free, self.derivatives, self.cov, self.clusters)

    @cached_property
    def exact(self) -> Any:
        """The exact intervals and tests of a model that has them."""
        return self.model.exact(self)

    @cached_property
    def summaries(self) -> dict[str, float]:
        """The model's measures of fit."""
        return self.model.summaries(self.maximum, self.free)

    @cached_property
    def on_boundary(self) -> Array:
        """Whether each free parameter sits on one of its bounds."""
        low, high = np.array(self.model.bounds).T
        is_on = (self.theta == low) | (self.theta == high)
        is_on[..., self.maximum.on_bounds] = True
        return is_on[..., self.free]

    def predicted_maximum(self, held: Held) -> Array:
        """Return where a restricted maximum would be if the log-likelihood were quadratic."""
        if len(held) > 1:
            return self.theta
        ((j, value),) = held.items()
        basis = self.covariance.basis
        row = basis[..., j, None, :]
        se = row_lengths(row)
        slope = np.vecdot(basis, row / se[..., None]) / se
        guess = self.theta + slope * (value - self.theta[..., j])[..., None]
        low, high = np.array(self.model.bounds).T
        return np.where((low < guess) & (guess < high), guess, self.theta)
