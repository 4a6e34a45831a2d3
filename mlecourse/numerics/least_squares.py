"""Least squares, accurate even when the problem is badly conditioned."""

import numpy as np

from mlecourse.common import EPSILON, Array, Held, blocks
from mlecourse.numerics.design import Design

# Refine when rounding errors could be magnified so much that under 12 digits would survive.
_TOLERABLE_MAGNIFICATION = 1e4


def least_squares(design: Design, y: Array) -> tuple[Array, Array]:
    """Return the coefficients and the sum of squared residuals, which is 0 for a perfect fit."""

    def weighted(values: Array) -> Array:
        return values if design.weights is None else design.weights * values

    level = np.average(y, -1, design.weights, keepdims=True) if design.intercept else np.zeros(1)
    residuals = y - level
    coordinates = weighted(residuals) @ design.Q
    residuals -= coordinates @ design.Q.T
    beta = coordinates @ design.R_inverse.T
    beta[..., :1] += level
    ssr = np.vecdot(weighted(residuals), residuals)

    # Simulated stacks are left alone: their sampling error dwarfs any rounding.
    if y.ndim == 1:
        signal_to_noise = np.sqrt(coordinates @ coordinates / ssr) if ssr else np.inf
        if design.condition * (design.condition + signal_to_noise) > _TOLERABLE_MAGNIFICATION:
            for _ in range(1 if design.condition < 1e3 else 3):
                _refine(design, y, beta, residuals)
            ssr = weighted(residuals) @ residuals

    rounding = EPSILON * (np.abs(beta) @ design.lengths)
    return beta, np.where(np.sqrt(ssr) > 1.5 * rounding, ssr, 0.0)


def restricted_least_squares(design: Design, beta_hat: Array, held: Held) -> Array:
    """Return the coefficients that fit best when some are held."""
    free, fixed = design.split(held)
    # The free coefficients make up as much as they can of what the held ones fail to fit.
    N, T = design.restrict(free)
    beta = np.where([j in held for j in range(len(design.names))], fixed, beta_hat)
    beta[..., free] += (beta_hat - beta) @ design.R.T @ N @ T.T
    return beta


def _refine(design: Design, y: Array, beta: Array, residuals: Array) -> None:
    """Take one step of Björck's iterative refinement, in place.

    The solution satisfies e + Xβ = y and Xᵀe = 0. We measure by how much ours misses each, in about
    twice the working precision, and solve for the correction to e and β together.
    """
    misfit = np.empty_like(y)
    slant, weights = [], np.ones(len(y)) if design.weights is None else design.weights
    for rows in blocks(len(y), 16_384 // len(beta)):
        X, e = design.X[rows].T, residuals[rows]
        products, errors = _exact_product(X, -beta[:, None])
        large, small = _split_sum(np.vstack([y[rows], -e, products]), axis=0)
        misfit[rows] = large + (small + errors.sum(axis=0))
        products, errors = _exact_product(X, weights[rows] * e)
        slant += [*_split_sum(products, axis=1), errors.sum(axis=1)]
    large, small = _split_sum(np.array(slant), axis=0)
    correction = (weights * misfit) @ design.Q + (large + small) @ design.R_inverse
    beta += design.R_inverse @ correction
    residuals += misfit
    residuals -= design.Q @ correction


def _exact_product(a: Array, b: Array) -> tuple[Array, Array]:
    """Return the rounded product and its rounding error, by Dekker's method."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(a: Array) -> tuple[Array, Array]:
    """Split numbers into two of 26 bits each, whose products need no rounding."""
    stretched = (2.0**27 + 1) * a
    high = stretched - (stretched - a)
    return high, a - high


def _split_sum(terms: Array, axis: int) -> tuple[Array, Array]:
    """Return the exact sum of the terms' leading bits, and the tiny sum of what is left."""
    # Adding and removing a large number rounds all the terms to one coarse grid.
    large = 4 * np.abs(terms).sum(axis=axis, keepdims=True)
    leading = (terms + large) - large
    return leading.sum(axis=axis), (terms - leading).sum(axis=axis)
