"""What maximising a log-likelihood returns: the point, and the derivatives there."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlecourse.common import Array


@dataclass
class Derivatives:
    """The scores and the information (minus the Hessian) of a log-likelihood at a point.

    They are taken along axes that the model chooses to keep the matrices well conditioned: a step
    u along the axes moves the free parameters by `axes @ u`.
    """

    axes: Array
    information: Array
    scores: Callable[[], Array]  # of one observation in each row; large, and seldom needed
    # Stacks L and R such that the information of one observation in row i is L[i].T @ R[i].
    row_information: Callable[[], tuple[Array, Array]]


@dataclass
class Maximum:
    """Where a log-likelihood peaks, and its value. A search also leaves its last derivatives."""

    theta: Array
    loglik: Array
    derivatives: Derivatives | None = None
    other_peaks: list["Maximum"] = field(default_factory=list)  # highest first
    note: str = ""  # what a search for other peaks found
    on_bounds: list[int] = field(default_factory=list)  # parameters that a search left on a limit
    restricted_fits: Any = None  # what makes them, for a likelihood that has to be searched

    def factor(self, free: list[int]) -> Array:
        """Return a root of the Hessian's covariance at one maximum, with zero rows where held."""
        assert self.derivatives is not None
        root = self.derivatives.axes @ inverse_root(self.derivatives.information)
        factor = np.zeros((len(self.theta), root.shape[1]))
        factor[free] = root
        return factor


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
