"""Errors and tests for rows that are independent only between clusters.

The standard error is the usual sandwich of the clusters' total scores. It is too small when a few
clusters carry much of the information, since the fit bends towards them. So tests and intervals
use the jackknife, with degrees of freedom that count the clusters by their shares.

Everything here is measured along axes that make the information the identity.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from mlecourse.common import Array, blocks, row_lengths
from mlecourse.numerics.maximum import Derivatives

_ROUNDING = 1e-3  # the most of a quantity's slopes that numerical derivatives can misdirect


def describe_one_cluster(subject: str) -> str:
    """Say why a quantity has no clustered error."""
    return (
        f"There is no clustered error for {subject}. What rests on one cluster alone has none: "
        "the fit\nreproduces that cluster, and no other shows how far off it may be."
    )


def cluster_totals(groups: Array, weights: Array | None, values: Array) -> Array:
    """Add up each column within each cluster."""
    if weights is not None:
        values = np.where(weights[:, None] > 0, weights[:, None] * values, 0)
    totals = [np.bincount(groups, column) for column in values.T]
    return np.reshape(totals, (values.shape[1], groups.max() + 1)).T


class _Jackknife(NamedTuple):
    root: Array  # of the covariance
    informations: Array  # of each of the largest clusters
    squares: Array  # the outer products of the rows' scores, added up in each of those
    all_squares: Array  # and over every row


class Clustering:
    """The clusters' scores and shares of the information. `root` whitens the derivatives' axes.

    The axes fall into two sets. A cluster's *own* direction is one that it alone determines, as it
    does its dummy. The others are *shared*.
    """

    def __init__(
        self, groups: Array, weights: Array | None, derivatives: Derivatives, root: Array
    ) -> None:
        self._groups, self._weights = groups, weights
        self._expansion, self._root = derivatives, root
        scores = derivatives.scores()
        totals, k = cluster_totals(groups, weights, scores) @ root, len(root)
        self._shared, self._own_root = np.eye(k), np.empty((k, 0))
        # Along an own direction, the first-order condition makes every cluster's total zero.
        if len(_cholesky(totals.T @ totals, 1e-6, 1)[1]) < k:
            self._find_own_directions(scores, totals)
        self._totals, G = totals @ self._shared, len(totals)
        spread = _fewer_rows(self._totals).T * np.sqrt(G / (G - 1))
        self.sandwich_root = np.hstack([self._shared @ spread, self._own_root])

    def _find_own_directions(self, scores: Array, totals: Array) -> None:
        """Find the directions in which the scores vary within one cluster at most."""
        if self._weights is not None:
            scores = np.nan_to_num(scores) * np.sqrt(self._weights)[:, None]
        by_rows, varying = _cholesky(self._root.T @ (scores.T @ scores) @ self._root, 1e-8, 1e-4)
        # With the scores made orthonormal, such a direction has all its length in one cluster.
        scores = scores @ np.linalg.solve(by_rows[varying], self._root.T[varying]).T
        own, owners = [np.empty((0, len(varying)))], []
        for g in np.flatnonzero(np.bincount(self._groups, np.vecdot(scores, scores)) > 0.99):
            rows = _fewer_rows(scores[self._members[g]])
            shares, mixtures = np.linalg.eigh(rows @ rows.T)
            own.append(mixtures.T[shares > 1 - 2e-7] @ rows)
            owners += [g for _ in own[-1]]
        others = np.linalg.qr(np.vstack(own).T, "complete")[0][:, len(owners) :]
        self._shared = shared = np.linalg.qr(by_rows @ others)[0]
        # An average effect depends a little on own directions. There the rows' own variance
        # stands in, times the most that clustering does to any other, and more for large clusters.
        design_effect = np.linalg.svdvals(totals @ shared).max(initial=1) ** 2
        if owners:
            sizes = np.bincount(self._groups, self._weights)
            design_effect *= max(sizes[owners].mean() / sizes.mean(), 1)
        self._own_root = np.sqrt(design_effect) * (by_rows - shared @ (shared.T @ by_rows))

    def rests_on_one(self, slopes: Array) -> Array:
        """Say of each quantity whether it cannot be estimated once some one cluster is left out."""
        own_part = slopes - slopes @ self._shared @ self._shared.T
        return row_lengths(own_part) > _ROUNDING * row_lengths(slopes)

    def jackknife(self, slopes: Array) -> Array:
        """Return F such that FFᵀ is the jackknife's covariance of the quantities."""
        return slopes @ np.hstack([self._shared @ self._leave_one_out.root, self._own_root])

    def df_of_each(self, slopes: Array) -> Array:
        """Return the degrees of freedom of each quantity's t."""
        slopes = slopes @ self._shared
        units, df = slopes / (row_lengths(slopes)[:, None] + 1e-300), np.empty(len(slopes))
        for rows in blocks(len(units), 2**20 // (100 + units.shape[1] ** 2)):
            df[rows] = self._df(units[rows, :, None] * units[rows, None], 1)
        return df

    def joint_df(self, slopes: Array) -> float:
        """Return the second degrees of freedom of F, for a test of all the quantities."""
        units, q = np.linalg.qr((slopes @ self._shared).T)[0], len(slopes)
        # A cluster whose information is all on one combination is noisier than its share says.
        # This factor matches the variance of a Wishart matrix, and is 1 for an even spread.
        H = units.T @ self._leave_one_out.informations @ units
        concentration = (H**2).sum(axis=(1, 2)) / (np.trace(H, axis1=1, axis2=2) ** 2 + 1e-300)
        noise = (1 + np.clip(concentration, 1 / q, 1)) / (1 + 1 / q)
        return float(self._df((units @ units.T / q)[None], q, noise)[0])

    def _df(self, projections: Array, q: int, noise: Any = 1) -> Array:
        """Return G − q if the clusters have equal shares in what is tested, and less if not.

        A share is the mean of two. That in the information misses a cluster that dominates by its
        outliers, and that in the squared scores is noisy.
        """
        G, (_, informations, squares, total) = len(self._totals), self._leave_one_out
        of_information = np.tensordot(projections, informations, axes=([1, 2], [1, 2]))
        of_squares = np.tensordot(projections, squares, axes=([1, 2], [1, 2]))
        of_squares /= np.tensordot(projections, total)[:, None] + 1e-300
        shares = (of_information + of_squares) / 2
        others = (1 - shares.sum(axis=1)) ** 2 / max(G - len(squares), 1)  # taken to be equal
        effective = np.clip(1 / ((noise * shares**2).sum(axis=1) + others), 2, G)
        return np.maximum(np.round((G - q) * (effective - 1) / (G - 1), 1), 0.1)

    @cached_property
    def _members(self) -> dict[Any, Array]:
        return pd.Series(self._groups).groupby(self._groups).indices

    @cached_property
    def _leave_one_out(self) -> _Jackknife:
        """The jackknife, by one Newton step without each cluster.

        Without a cluster whose total score is t and whose information is H, that step moves the
        estimate by −(I − H)⁻¹t. In a linear regression it is exact.
        """
        groups, totals, G = self._groups, self._totals, len(self._totals)
        axes = self._root @ self._shared
        scores = (np.nan_to_num(self._expansion.scores()) @ axes)[:, None]
        counted = self._counted(scores)
        all_squares = counted[:, 0].T @ scores[:, 0]
        roots = self._expansion.row_information()
        left = np.tensordot(roots[0], axes, 1)
        right = left if roots[1] is roots[0] else np.tensordot(roots[1], axes, 1)
        right = self._counted(right)
        sizes = self._sizes(left, right) + self._sizes(scores, counted)
        largest = np.argsort(-sizes)[: max(100, 4 * axes.shape[1])]
        members = [self._members[g] for g in largest]
        H, squares = _products(left, right, members), _products(scores, counted, members)
        if np.linalg.eigvalsh(H).min() < -0.1:
            # Far from concave, as on a curved ridge, second derivatives are no shares of anything.
            # The rows' scores estimate the same information, and are always positive.
            left, right = counted, scores @ np.linalg.pinv(all_squares)
            H = _products(left, right, members)

        # For a small cluster, (I − H)⁻¹ is as good as I + H, which needs no matrix of its own.
        products = np.einsum(
            "nki,nk->ni", left, np.einsum("nki,ni->nk", right, totals[groups]), order="F"
        )
        moves = totals + cluster_totals(groups, None, products)
        remaining = np.eye(axes.shape[1]) - H
        moves[largest] = np.linalg.solve(remaining, totals[largest, :, None])[..., 0]
        return _Jackknife(_fewer_rows(moves).T * np.sqrt((G - 1) / G), H, squares, all_squares)

    def _counted(self, rows: Array) -> Array:
        return rows if self._weights is None else np.nan_to_num(rows) * self._weights[:, None, None]

    def _sizes(self, left: Array, right: Array) -> Array:
        """Return each cluster's share in the trace of Σ leftᵢᵀ rightᵢ."""
        traces = np.abs(np.bincount(self._groups, np.einsum("nki,nki->n", left, right)))
        return traces / traces.sum()


def _fewer_rows(A: Array) -> Any:
    """Return a matrix with the same AᵀA, and no more rows than columns."""
    return np.linalg.qr(A, "r") if len(A) > A.shape[1] else A


def _cholesky(M: Array, tolerance: float, least_scale: float) -> tuple[Array, Array]:
    """Return F, of full column rank, with FFᵀ = M; and the rows that make a triangle of F."""
    tolerance *= max(M.diagonal().max(), least_scale)
    factor, pivots, rank, _ = lapack.dpstrf(M, tolerance, lower=True)
    rank = rank if M.diagonal().max() > tolerance else 0  # LAPACK always takes the first pivot
    return np.tril(factor)[np.argsort(pivots), :rank], pivots[:rank] - 1


def _products(left: Array, right: Array, members: list[Array]) -> Array:
    """Return Σ leftᵢᵀ rightᵢ over each set of rows."""
    return np.array([np.tensordot(left[i], right[i], ([0, 1], [0, 1])) for i in members])
