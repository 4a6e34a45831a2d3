"""The covariance of the estimates, by each of the ways that `fit` offers."""

from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from mlecourse.common import Array, row_lengths
from mlecourse.inference.clustering import Clustering, cluster_totals
from mlecourse.inputs.columns import Column
from mlecourse.numerics.maximum import Derivatives, inverse_root


class Covariance:
    """The errors of any quantities that depend on the estimates.

    `basis` is a matrix B such that BBᵀ is the inverse of the information, with zero rows where a
    parameter is held. A quantity is known here by its `slopes` along the columns of B, which for
    the parameters themselves are the rows of B. A factor keeps twice the digits of a covariance.
    """

    def __init__(
        self,
        model: Any,
        free: list[int],
        derivatives: Derivatives,
        kind: str,
        clusters: Array | None,
    ) -> None:
        self._model, self._derivatives = model, derivatives
        self._kind, self._clusters = kind, clusters
        if len(free) < len(model.names) and (derivatives.information == 0).all(axis=-1).any():
            raise ValueError(
                "The fixed values are so far from the data that the arithmetic overflows."
            )
        self._root = inverse_root(derivatives.information)
        self.basis = np.zeros((*self._root.shape[:-2], len(model.names), self._root.shape[-1]))
        self.basis[..., free, :] = derivatives.axes @ self._root

        self._df = np.inf  # for t and F, in place of the normal and the chi-squared
        self._scale: Any = 1.0  # of the slopes along each column of the basis
        self._leverage: Array | None = None
        if model.is_least_squares:
            self._correct_for_small_samples(free)

    def _correct_for_small_samples(self, free: list[int]) -> None:
        """Allow for least squares' residuals being smaller than the errors."""
        model = self._model
        n, df, coefficients = model.nobs, model.residual_df(free), model.coefficients(free)
        if self._kind == "classical" and free != coefficients:  # σ² is free: put s² for σ̂²
            self._scale = np.where(np.isin(free, coefficients), np.sqrt(n / df), 1)
        if self._kind == "cluster":
            self._scale = np.sqrt((n - 1) / max(df, 1))
        if self._kind == "HC3":
            N, _ = model.design.restrict(coefficients)
            h = row_lengths(model.design.orthonormal(N)) ** 2
            h = h if model.weights is None else h * (model.weights > 0)
            Column("The leverage", h.round(10), model.labels).refuse(
                h > 1 - 1e-10,
                "below 1 for HC3",
                'That row has a coefficient to itself. Drop it, or use cov="sandwich".',
            )
            self._leverage, self._df = h, df

    @cached_property
    def _clustering(self) -> Clustering | None:
        if self._clusters is None or not self._root.any():
            return None
        return Clustering(self._clusters, self._model.weights, self._derivatives, self._root)

    def nan_if_on_one_cluster(self, slopes: Array, judged_by: Array | None = None) -> Array:
        """Return the slopes, with NaN for each quantity that rests on one cluster."""
        if self._clustering is None:
            return slopes
        rests_on_one = self._clustering.rests_on_one(slopes if judged_by is None else judged_by)
        return np.where(rests_on_one[:, None], np.nan, slopes)

    @cached_property
    def slopes(self) -> Array:
        """The slopes of the parameters themselves."""
        return self.nan_if_on_one_cluster(self.basis)

    @cached_property
    def se(self) -> Array:
        """The standard errors of the parameters."""
        return self.errors(self.slopes)

    @property
    def names_on_one_cluster(self) -> list[str]:
        """The names of the estimates that rest on one cluster."""
        if self._clustering is None:
            return []
        return list(compress(self._model.names, np.isnan(self.se)))

    def factor(self, slopes: Array) -> Array:
        """Return F such that FFᵀ is the quantities' covariance."""
        if self._kind in ("hessian", "classical") or not self._root.any():
            return slopes * self._scale
        factor = slopes @ self._root_from_scores * self._scale
        # A standard error this far below the Hessian's is zero but for rounding.
        factor[row_lengths(factor) <= 1e-6 * row_lengths(slopes)] = 0
        return factor

    def errors(self, slopes: Array) -> Array:
        """Return the standard error of each quantity."""
        return row_lengths(self.factor(slopes))

    def pivot(self, slopes: Array) -> tuple[Array, Any]:
        """Return what each quantity's error is divided by to make t, and the degrees of freedom.

        Every Wald interval and every test of one restriction comes from these, so they agree.
        """
        se = self.errors(slopes)
        if self._clustering is None or not (se > 0).any():
            return se, self._df
        scale = row_lengths(self._clustering.jackknife(slopes))
        return np.where(se > 0, scale, se), self._clustering.df_of_each(slopes)

    def joint_pivot(self, slopes: Array) -> tuple[Array, float]:
        """Return the factor and the degrees of freedom for a Wald test of all the quantities."""
        if self._clustering is None:
            return self.factor(slopes), self._df
        # Hotelling's factor, which for equal clusters makes F = W(G − q)/(q(G − 1)).
        df = self._clustering.joint_df(slopes)
        return self._clustering.jackknife(slopes) * np.sqrt(1 + (len(slopes) - 1) / df), df

    def margin(self, slopes: Array, tail: float) -> Array:
        """Return how far each quantity's Wald interval reaches to each side."""
        scale, df = self.pivot(slopes)
        return scale * t_quantile(tail, df)

    def independent_scores(self, scores: Array) -> Array:
        """Return a matrix S, a row for each independent unit, whose SᵀS is the score's variance.

        The scores are overwritten, to save memory.
        """
        weights = self._model.weights
        if self._clusters is not None:
            totals = cluster_totals(self._clusters, weights, scores)
            return totals * np.sqrt(len(totals) / (len(totals) - 1))
        if self._leverage is not None:
            scores /= 1 - self._leverage[:, None]
        if weights is not None:
            scores[weights == 0] = 0
            scores *= np.sqrt(weights)[:, None]
        return scores

    @cached_property
    def _root_from_scores(self) -> Array:
        # Along the basis the information is the identity, so the sandwich is just the outer
        # product of the scores, and the "opg" covariance is its inverse.
        if self._clustering is not None:
            return self._clustering.sandwich_root
        scores, root = self.independent_scores(self._derivatives.scores()), self._root
        spread, directions = np.linalg.eigh(root.T @ (scores.T @ scores) @ root)
        if spread[-1] < 1e-12 or (self._kind == "opg" and spread[0] < 1e-12):
            raise ValueError(
                f"cov={self._kind!r} is estimated from the variation in the scores, and these data "
                "have too few rows, or too few distinct ones, to give any.\nUse the default cov."
            )
        # A dummy for a single row leaves one direction with no variation but rounding error.
        spread = np.where(spread < 1e-14 * spread[-1], 0, spread)
        return directions * spread ** (-0.5 if self._kind == "opg" else 0.5)


def t_quantile(tail: float, df: Any) -> Any:
    """Return the value that t exceeds with this probability. For infinite df, t is the normal."""
    return -ndtri(tail) if np.all(df == np.inf) else -stdtrit(df, tail)
