"""The design matrix X, factored as X = QR with orthonormal Q.

Every regression works on Q, whose columns have length 1 and are at right angles, and converts to
coefficients only at the end. That is why units and near-collinearity do not change a fit.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from mlecourse.common import Array, Held, NoMaximumError, listing
from mlecourse.inputs.regressors import Regressors

# Below this condition number the Cholesky factor of XᵀX is good to 13 digits, and much quicker.
_WELL_CONDITIONED = 30.0
# Columns are collinear if changing them by this share of their length, or by the rounding of a
# shorter type of float, could make them exactly so.
_BLUR = 1e-13


class Design:
    """Regressors X, with the constant first if there is one, and their factors Q and R.

    If the rows have weights, it is QᵀWQ that is the identity.
    """

    def __init__(self, regressors: Regressors, weights: Array | None = None) -> None:
        self.X, self.names, self.weights = regressors.X, regressors.names, weights
        self.intercept, self.rounding = regressors.intercept, regressors.rounding
        n, k = self.X.shape
        if n < k:
            raise NoMaximumError(
                f"Too few rows: {k} coefficients cannot be estimated from {n} rows.\n"
                "Use more data or fewer regressors."
            )
        self.Q, self.R, self.condition = self._factor(weights)
        self.lengths = np.sqrt((self.R**2).sum(axis=0))
        self.R_inverse = _invert(self.R)
        if not _condition(self.R_inverse, self.lengths * (self.rounding + _BLUR)) < 1:
            raise NoMaximumError(self._describe_collinearity())

    def restrict(self, free: list[int]) -> tuple[Array, Array]:
        """Return N and T such that QN = X[:, free] T has orthonormal columns."""
        k = len(self.R)
        if len(free) == k:
            return np.eye(k), self.R_inverse
        if not free:
            return np.empty((k, 0)), np.empty((0, 0))
        N, R = np.linalg.qr(self.R[:, free])
        return N, _invert(R)

    def orthonormal(self, N: Array) -> Array:
        """Return QN, for an N from `restrict`, stored by columns as Q is."""
        return self.Q if N.shape[1] == len(N) else (N.T @ self.Q.T).T

    def spans_a_constant(self) -> bool:
        """Say whether there is a constant, or a set of dummies that adds up to one."""
        weights = np.ones(len(self.X)) if self.weights is None else self.weights
        return self.intercept or bool(((weights @ self.Q) ** 2).sum() > (1 - 1e-10) * weights.sum())

    def split(self, held: Held) -> tuple[list[int], Array]:
        """Return the free coefficients, and a vector of the held ones with zeros for the rest."""
        k = len(self.R)
        free = [j for j in range(k) if j not in held]
        if len(free) == k:
            return free, np.zeros(k)
        return free, np.stack(np.broadcast_arrays(*(held.get(j, 0.0) for j in range(k))), axis=-1)

    def reweighted(self, weights: Array) -> Self:
        """Return factors under which QᵀWQ = I, for rows that matter very unequally."""
        design = copy(self)
        design.Q, design.R, _ = self._factor(weights)
        design.R_inverse = _invert(design.R)
        return design

    def _factor(self, weights: Array | None) -> tuple[Array, Array, float]:
        """Return Q, R and the condition number once the columns are centred and scaled."""
        n, k = self.X.shape
        # Centring removes the commonest near-collinearity: that of a year with the constant.
        centre = np.zeros(k)
        if self.intercept:
            columns = self.X[:, 1:]
            centre[1:] = (
                columns.sum(0) / n if weights is None else weights @ columns / weights.sum()
            )
        centred = np.subtract(self.X, centre, order="F")
        scaled = centred if weights is None else centred * np.sqrt(weights)[:, None]
        gram = scaled.T @ scaled
        lengths = np.sqrt(gram.diagonal())
        R, failed = lapack.dpotrf(gram)
        R_inverse = _invert(R)
        condition = np.inf if failed else _condition(R_inverse, lengths)
        # Even columns at right angles make the estimate √k.
        if reflected := not condition < max(_WELL_CONDITIONED, 2 * k**0.5):
            reflections, scales, _, _ = lapack.dgeqrf(scaled, overwrite_a=True)
            R = np.triu(reflections[:k])
            R_inverse = _invert(R)
            condition = _condition(R_inverse, lengths)
        if reflected and weights is None:
            Q = lapack.dorgqr(reflections, scales, overwrite_a=True)[0]
        else:
            # Not SciPy's triangular product: its BLAS has its own threads, which slow NumPy's.
            Q = np.matmul(centred, R_inverse, order="F")
        R[0] += R[0, 0] * centre
        return Q, R, condition

    def _describe_collinearity(self) -> str:
        if not self.lengths.all():
            name = self.names[int(self.lengths.argmin())]
            return (
                f"{name!r} is zero in every row, so its coefficient is not identified.\n"
                "Drop that column."
            )
        _, sizes, directions = np.linalg.svd(self.R / self.lengths)
        vanishing = directions[sizes <= max(sizes[-1], _BLUR)]
        involved = [
            name
            for name, part in zip(self.names, np.abs(vanishing).T, strict=True)
            if part.max() > 1e-6 + 100 * self.rounding.max()
        ]
        if self.intercept and involved[0] == "const" and len(involved) == 2:
            return (
                f"{involved[1]!r} does not vary, or only in its last digits, so it is collinear "
                "with 'const' and its coefficient is not identified.\n"
                "Drop that column: the intercept is added for you."
            )
        return (
            f"{listing(involved)} are collinear: one is a linear combination of the others, so "
            "their coefficients are not identified.\nDrop one of these columns. With a constant "
            "in the model, a full set of dummies must leave one category out."
        )


@dataclass
class Equation:
    """An index xᵀβ: its regressors, their factors, and where β stands among the parameters."""

    regressors: Regressors
    design: Design
    place: slice


def factor_equations(
    regressors: Mapping[str, Regressors], weights: Array | None
) -> dict[str, Equation]:
    """Return equations whose coefficients follow one another among the parameters."""
    equations, count = {}, 0
    designs: dict[Regressors, Design] = {}  # equations often have the same regressors
    for name, X in regressors.items():
        try:
            designs[X] = designs.get(X) or Design(X, weights)
        except NoMaximumError as error:
            raise NoMaximumError(f"The equation {name!r} is not identified. {error}") from None
        equations[name] = Equation(X, designs[X], slice(count, count + len(X.names)))
        count += len(X.names)
    return equations


def _invert(R: Array) -> Array:
    inverse, singular = lapack.dtrtri(R)
    return np.full_like(R, np.nan) if singular else inverse


def _condition(R_inverse: Array, lengths: Array) -> float:
    """Estimate the condition number of X with columns scaled to length 1."""
    scaled = R_inverse * lengths[:, None]
    return float(np.vdot(scaled, scaled)) ** 0.5
