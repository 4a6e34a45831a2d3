"""Set out the `scores` and `information` of a model with a closed form as `Derivatives`."""

from functools import partial
from typing import Any

import numpy as np

from mlecourse.common import Array
from mlecourse.numerics.maximum import Derivatives


def one_sample_derivatives(model: Any, theta: Array, free: list[int]) -> Derivatives:
    """Return the derivatives in a model's one parameter, or in none if that is held."""
    axes = np.eye(len(free))
    information = model.information(theta[..., 0])[..., None, None] * axes
    by_row = partial(_column, model, theta, free), partial(_equal_shares, information, model.nobs)
    return Derivatives(axes, information, *by_row)


def _column(model: Any, theta: Array, free: list[int]) -> Array:
    return model.scores(theta)[:, None][:, free]


def _equal_shares(information: Array, n: int) -> tuple[Array, Array]:
    root = np.tile(np.sqrt(information / n), (n, 1, 1))
    return root, root


def linear_derivatives(model: Any, theta: Array, free: list[int]) -> Derivatives:
    """Return the derivatives in the free coefficients, and then in σ² unless it is held.

    The coefficients' axes T turn their regressors into orthonormal ones, so that XᵀX drops out.
    """
    N, T = model.design.restrict(model.coefficients(free))
    axes, k = np.eye(len(free)), len(T)
    axes[:k, :k] = T
    on_mean, on_variance = model.information(theta[..., -1:])
    diagonal = np.where(np.arange(len(free)) < k, on_mean, model.nobs * on_variance)
    at = model, theta, N, len(free)
    by_row = partial(_linear_scores, *at), partial(_linear_row_information, *at)
    return Derivatives(axes, diagonal[..., None] * np.eye(len(free)), *by_row)


def _linear_scores(model: Any, theta: Array, N: Array, count: int) -> Array:
    in_mean, in_variance = model.scores(theta[:-1], theta[-1])
    scores, k = np.empty((model.rows, count), order="F"), N.shape[1]
    np.multiply(model.design.orthonormal(N), in_mean[:, None], out=scores[:, :k])
    scores[:, k:] = in_variance[:, None]
    return scores


def _linear_row_information(model: Any, theta: Array, N: Array, count: int) -> tuple[Array, Array]:
    on_mean, on_variance = model.information(theta[-1])
    root, k = np.zeros((model.rows, 2, count)), N.shape[1]
    root[:, 0, :k] = model.design.orthonormal(N) * np.sqrt(on_mean)
    root[:, 1, k:] = np.sqrt(on_variance)
    return root, root
