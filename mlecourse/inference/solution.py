"""A maximum and its covariance, as bare arrays, for one sample or a stack of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from mlecourse.common import Array, Held, listing, row_lengths
from mlecourse.inference.clustering import Clustering, cluster_totals
from mlecourse.inputs.options import read_choice
from mlecourse.numerics.maximum import Expansion, Maximum, inverse_root


@dataclass
class Correction:
    """A small-sample correction to a covariance."""

    scores: Array | None = None  # what each row's score is multiplied by
    errors: Any = 1.0  # what each parameter's standard error is multiplied by
    df: float = np.inf  # for t and F, in place of the normal and the chi-squared


class Solution:
    """A model's `Likelihood`, maximised with some parameters held.

    `clusters` numbers each row's group from 0.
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
        self.is_exact = model.is_exact and not self.is_robust  # by default
        self.cluster_count = 0 if clusters is None else int(clusters.max()) + 1
        with np.errstate(all="ignore"):
            self.maximum: Maximum = model.maximise(held, local)
        self.theta, self.loglik = self.maximum.theta, self.maximum.loglik

    @cached_property
    def expansion(self) -> Expansion:
        """The derivatives at the maximum."""
        with np.errstate(all="ignore"):
            return self.maximum.expansion or self.model.expand(self.theta, self.free)

    @property
    def needs_profile(self) -> bool:
        """Whether Wald's results cannot stand in for the default ones, even in a table."""
        if self.is_robust or self.model.is_exact:
            return False
        low, high = np.array(self.model.bounds).T
        reach = t_quantile(0.025, np.inf) * self.se
        is_inside = ((low < self.theta - reach) & (self.theta + reach < high))[self.free].all()
        # With another peak inside the 95% region, one parabola is no summary.
        return not is_inside or any(self.loglik - m.loglik < 1.92 for m in self.maximum.other_peaks)

    @cached_property
    def correction(self) -> Correction:
        """The model's small-sample correction."""
        return self.model.correction(self)

    @cached_property
    def summaries(self) -> dict[str, float]:
        """The model's measures of fit."""
        return self.model.summaries(self)

    @cached_property
    def on_boundary(self) -> Array:
        """Whether each free parameter sits on one of its bounds."""
        low, high = np.array(self.model.bounds).T
        is_on = (self.theta == low) | (self.theta == high)
        is_on[..., self.maximum.pressed] = True
        return is_on[..., self.free]

    @cached_property
    def basis(self) -> Array:
        """A matrix B such that BBᵀ is the model's own covariance, with zero rows where held.

        Any estimated quantity is known here by its `slopes` along the columns of B, which for the
        parameters themselves are the rows of B. A factor keeps twice the digits of a covariance.
        """
        basis = np.zeros((*self.theta.shape, self._root.shape[-1]))
        if self.free:
            basis[..., self.free, :] = self.expansion.axes @ self._root
        return basis if self.is_robust else basis * np.reshape(self.correction.errors, (-1, 1))

    @cached_property
    def _root(self) -> Array:
        if not self.free:
            return np.empty((0, 0))
        if self.held and (self.expansion.information == 0).all(axis=-1).any():
            raise ValueError(
                "The fixed values are so far from the data that the arithmetic overflows."
            )
        return inverse_root(self.expansion.information)

    @cached_property
    def clustering(self) -> Clustering | None:
        """What the clusters say of the uncertainty, if the errors are clustered."""
        if self.clusters is None or not self._root.any():
            return None
        return Clustering(self.clusters, self.model.weights, self.expansion, self._root)

    def mark_lone(self, slopes: Array, judged_by: Array | None = None) -> Array:
        """Return the slopes, with NaN for each quantity that rests on one cluster."""
        if self.clustering is None:
            return slopes
        is_lone = self.clustering.rests_on_one(slopes if judged_by is None else judged_by)
        return np.where(is_lone[:, None], np.nan, slopes)

    @cached_property
    def slopes(self) -> Array:
        """The slopes of the parameters themselves."""
        return self.mark_lone(self.basis)

    @cached_property
    def lone_names(self) -> list[str]:
        """The names of the estimates that rest on one cluster."""
        if self.clusters is None:
            return []
        return list(compress(self.model.names, np.isnan(self.se)))

    def factor(self, slopes: Array) -> Array:
        """Return F such that FFᵀ is the quantities' covariance."""
        if not ((self.is_robust or self.cov == "opg") and self._root.any()):
            return slopes
        factor = slopes @ self._robust_root * self.correction.errors
        # A standard error this far below the Hessian's is zero but for rounding.
        factor[row_lengths(factor) <= 1e-6 * row_lengths(slopes)] = 0
        return factor

    def errors(self, slopes: Array) -> Array:
        """Return the standard error of each quantity."""
        return row_lengths(self.factor(slopes))

    @cached_property
    def se(self) -> Array:
        """The standard errors of the parameters."""
        return self.errors(self.slopes)

    def pivot(self, slopes: Array) -> tuple[Array, Any]:
        """Return what each quantity's error is divided by to make t, and the degrees of freedom.

        Every Wald interval and every test of one restriction comes from these, so they agree.
        """
        se = self.errors(slopes)
        if self.clustering is None or not (se > 0).any():
            return se, self.correction.df
        scale = row_lengths(self.clustering.jackknife(slopes))
        return np.where(se > 0, scale, se), self.clustering.df_of_each(slopes)

    def margin(self, slopes: Array, tail: float) -> Array:
        """Return how far each quantity's Wald interval reaches to each side."""
        scale, df = self.pivot(slopes)
        return scale * t_quantile(tail, df)

    def predicted_maximum(self, held: Held) -> Array:
        """Return where a restricted maximum would be if the log-likelihood were quadratic."""
        if len(held) > 1:
            return self.theta
        ((j, value),) = held.items()
        row = self.basis[..., j, None, :]
        se = row_lengths(row)
        slope = np.vecdot(self.basis, row / se[..., None]) / se
        guess = self.theta + slope * (value - self.theta[..., j])[..., None]
        low, high = np.array(self.model.bounds).T
        return np.where((low < guess) & (guess < high), guess, self.theta)

    def independent_scores(self, scores: Array) -> Array:
        """Return a matrix S, a row for each independent unit, whose SᵀS is the score's variance.

        The scores are overwritten, to save memory.
        """
        weights = self.model.weights
        if self.clusters is not None:
            G = self.cluster_count
            return cluster_totals(self.clusters, weights, scores) * np.sqrt(G / (G - 1))
        if self.correction.scores is not None:
            scores *= self.correction.scores[:, None]
        if weights is not None:
            scores[weights == 0] = 0
            scores *= np.sqrt(weights)[:, None]
        return scores

    def choose_method(self, method: str | None, methods: Sequence[str]) -> str:
        """Return the method asked for, or the best that the model and the covariance allow.

        The first two methods are the exact one and the one that compares likelihoods. Both take the
        model at its word, which a robust covariance does not.
        """
        has_no_other = self.cov == "cluster"
        if method is None and self.is_robust and (has_no_other or not self.on_boundary.any()):
            return "wald"
        if method is None:
            method = methods[0] if self.model.is_exact else methods[1]
        if read_choice(method, "method", methods) == "exact" and not self.model.is_exact:
            raise ValueError(
                f"There is no exact interval or test for this model ({self.model.title}). "
                f'Use method="{methods[1]}".'
            )
        if method in methods[:2] and self.cov == "cluster":
            raise ValueError(
                f'method="{method}" takes the rows to be independent, and these are clustered.\n'
                'Use method="wald", the default.'
            )
        return method

    @cached_property
    def _robust_root(self) -> Array:
        # Along the basis the information is the identity, so the sandwich is just the outer
        # product of the scores, and the "opg" covariance is its inverse.
        if self.clustering is not None:
            return self.clustering.sandwich_root
        scores, root = self.independent_scores(self.expansion.scores()), self._root
        spread, directions = np.linalg.eigh(root.T @ (scores.T @ scores) @ root)
        if spread[-1] < 1e-12 or (self.cov == "opg" and spread[0] < 1e-12):
            raise ValueError(
                f"cov={self.cov!r} is estimated from the variation in the scores, and these data "
                "have too few rows, or too few distinct ones, to give any.\nUse the default cov."
            )
        # A dummy for a single row leaves one direction with no variation but rounding error.
        spread = np.where(spread < 1e-14 * spread[-1], 0, spread)
        return directions * spread ** (-0.5 if self.cov == "opg" else 0.5)

    def require_interior(self, method: str) -> None:
        """Refuse a method that rests on the normal approximation if an estimate is on a bound."""
        if self.on_boundary.any():
            better = f'Use confint(method="{"exact" if self.model.is_exact else "profile"}").'
            if self.cov == "cluster":
                better = "Hold it there with fixed=, or fit without clusters."
            names = listing(compress(self.free_names, self.on_boundary))
            raise ValueError(
                f"{method} is not valid here: the estimate of {names} is "
                f"on the boundary, where it would claim no uncertainty at all.\n{better}"
            )

    def require_bounded(self) -> None:
        """Refuse to compare likelihoods when the likelihood is infinite at its peak."""
        if np.ndim(self.loglik) == 0 and np.isinf(self.loglik):
            raise ValueError(
                "The fit is perfect, so the likelihood is infinite on the boundary and "
                "no likelihood ratio exists.\nCheck whether y is a function of the regressors."
            )
        if np.ndim(self.loglik) == 0 and abs(self.loglik) > 1e13:
            raise ValueError(
                f"The log-likelihood is {self.loglik:.3g}, so large that rounding swamps any "
                "change in it.\nCheck that the fixed values are in the units of the data."
            )


def t_quantile(tail: float, df: Any) -> Any:
    """Return the value that t exceeds with this probability. For infinite df, t is the normal."""
    return -ndtri(tail) if np.all(df == np.inf) else -stdtrit(df, tail)
