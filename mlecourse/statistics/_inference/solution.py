"""A maximum and its covariance, as bare arrays, for one sample or a stack of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mlecourse.statistics._common import Array, Held, listing

if TYPE_CHECKING:
    from mlecourse.statistics._models.base import Likelihood


@dataclass
class Expansion:
    """The derivatives of a log-likelihood at a point.

    They are taken along axes that the model chooses to keep the matrices well conditioned: a step
    u along the axes moves the free parameters by `axes @ u`.
    """

    axes: Array
    information: Array
    scores: Callable[[], Array]  # one row an observation; large, and seldom needed


@dataclass
class Maximum:
    """Where a log-likelihood peaks and how high; a search also leaves its last derivatives."""

    theta: Array
    loglik: Array
    expansion: Expansion | None = None

    def replace(self, i: Any, one: "Maximum | None") -> None:
        """Overwrite one member of a stack of searches, with NaN if it has no maximum."""
        stack = self.expansion
        assert stack is not None
        self.theta[i], self.loglik[i] = (one.theta, one.loglik) if one else (np.nan, np.nan)
        if one is None or one.expansion is None:
            stack.information[i] = np.nan
            return
        if stack.axes.shape != stack.information.shape:  # until now, all have shared one set
            stack.axes = np.broadcast_to(stack.axes, stack.information.shape).copy()
        stack.axes[i], stack.information[i] = one.expansion.axes, one.expansion.information


class Solution:
    """A model, maximised with some parameters held."""

    def __init__(
        self, model: "Likelihood", held: Held, cov: str, near: Array | None = None
    ) -> None:
        self.model, self.held, self.cov = model, held, cov
        self.free = [j for j in range(len(model.names)) if j not in held]
        with np.errstate(all="ignore"):
            maximum = model._maximise(held, near)
        self.theta, self.loglik, self._expansion = maximum.theta, maximum.loglik, maximum.expansion

    @cached_property
    def on_boundary(self) -> Array:
        """Whether each free parameter sits on one of its bounds."""
        low, high = np.array(self.model.bounds).T
        return ((self.theta == low) | (self.theta == high))[..., self.free]

    @cached_property
    def factor(self) -> Array:
        """A matrix F such that FFᵀ is the covariance. Its rows for held parameters are zero.

        Working with F keeps twice as many digits as working with the covariance itself.
        """
        factor = np.zeros((*self.theta.shape, len(self.free)))
        if not self.free:
            return factor
        with np.errstate(all="ignore"):
            expansion = self._expansion or self.model._expand(self.theta, self.free)
        if self.held and (expansion.information == 0).all(axis=-1).any():
            raise ValueError(
                "The fixed values are so far from the data that the arithmetic overflows."
            )
        root = inverse_root(expansion.information)
        plain = expansion.axes @ root
        if self.cov in ("opg", "sandwich") and root.any():
            robust = plain @ self._robust_root(expansion.scores(), root)
            # A standard error this far below the Hessian's is zero but for rounding.
            plain = robust * (row_lengths(robust) > 1e-6 * row_lengths(plain))[:, None]
        factor[..., self.free, : root.shape[-1]] = plain
        if self.cov == "classical":
            linear: Any = self.model
            factor *= linear._classical_correction(self)[:, None]
        return factor

    @cached_property
    def se(self) -> Array:
        """The standard errors."""
        return row_lengths(self.factor)

    def _robust_root(self, scores: Array, root: Array) -> Array:
        # Along the columns of `root` the information is the identity, so the sandwich is just the
        # outer product of the scores, and the "opg" covariance is its inverse.
        spread, directions = np.linalg.eigh(root.T @ (scores.T @ scores) @ root)
        if spread[-1] < 1e-12 or (self.cov == "opg" and spread[0] < 1e-12):
            raise ValueError(
                f"cov={self.cov!r} is estimated from the variation in the scores, and these data "
                "have too few rows, or too few distinct ones, to give any.\nUse the default cov."
            )
        # A dummy for a single row leaves one direction with no variation but rounding error.
        spread = np.where(spread < 1e-14 * spread[-1], 0, spread)
        return directions * spread ** (-0.5 if self.cov == "opg" else 0.5)

    def boundary_names(self) -> list[str]:
        """Return the names of the estimates on a bound."""
        return [self.model.names[j] for j in np.compress(self.on_boundary, self.free)]

    def require_interior(self, method: str) -> None:
        """Refuse a method that rests on the normal approximation if an estimate is on a bound."""
        if self.on_boundary.any():
            better = "exact" if self.model._has_exact_intervals else "profile"
            raise ValueError(
                f"{method} is not valid here: the estimate of {listing(self.boundary_names())} is "
                "on the boundary, where it would claim no uncertainty at all.\n"
                f'Use confint(method="{better}").'
            )

    def require_bounded(self) -> None:
        """Refuse to compare heights when the likelihood is infinite at its peak."""
        if np.ndim(self.loglik) == 0 and np.isinf(self.loglik):
            raise ValueError(
                "The fit is perfect, so the likelihood is infinite on the boundary sigma2 = 0 and "
                "no likelihood ratio exists.\nCheck whether y is a function of the regressors."
            )
        if np.ndim(self.loglik) == 0 and abs(self.loglik) > 1e13:
            raise ValueError(
                f"The log-likelihood is {self.loglik:.3g}, so large that rounding swamps any "
                "change in it.\nCheck that the fixed values are in the units of the data."
            )


def inverse_root(information: Array) -> Array:
    """Return W such that WWᵀ is the inverse; zero where the information is infinite or absent."""
    usable = np.isfinite(information).all(axis=(-1, -2), keepdims=True)
    identity = np.eye(information.shape[-1])
    information = np.where(usable, information, identity)
    diagonal = information * identity
    if (information == diagonal).all():
        # True of every closed form, and far quicker than factoring a stack of matrices.
        return usable * identity / np.sqrt(diagonal.sum(axis=-1, keepdims=True))
    return usable * np.linalg.inv(np.linalg.cholesky(information)).mT


def row_lengths(matrix: Array) -> Array:
    """Return the Euclidean length of each row, without overflow in the squares."""
    return np.hypot.reduce(matrix, axis=-1, initial=0.0)
