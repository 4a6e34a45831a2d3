"""The Poisson regression of chapter 10."""

from typing import Any, Self

import numpy as np
import pandas as pd

from mlecourse.statistics._common import Array
from mlecourse.statistics._inputs.columns import Column, align, read_column, read_regressors
from mlecourse.statistics._models.index import IndexModel
from mlecourse.statistics._models.poisson import draw_counts, log_factorial


class PoissonRegression(IndexModel):
    """A count whose mean is exposure × exp(xᵀβ).

    The parameters are `const` and one for each column of X, which is given as for `Linear`.

    Parameters
    ----------
    y : array-like
        Counts: 0, 1, 2, ...
    X : DataFrame, dict of columns, Series or array
        The regressors.
    intercept : bool
        Whether to add a constant.
    exposure : array-like, optional
        How long, or over how many, each count was gathered. Not its logarithm.

    Examples
    --------
    >>> model = PoissonRegression([2, 4, 9, 3], {"night": [0, 0, 1, 1]}, exposure=[1, 2, 2, 1])
    >>> np.exp(model.fit().params).round(3).to_dict()
    {'const': 2.0, 'night': 2.0}
    """

    _kind = "Poisson regression"
    _separation = "single out rows in which {} is always zero"

    def __init__(self, y: Any, X: Any, intercept: bool = True, exposure: Any = None) -> None:
        counts = read_column(y, "y")
        counts.require_counts()
        extra = [] if exposure is None else [_read_exposure(exposure)]
        counts, *columns = align([counts, *read_regressors(X), *extra])
        if extra:
            self._offset = np.log(columns.pop().values)
        self._assemble(counts, columns, intercept)

    def _observe(self, y: Array) -> Self:
        self._constant = -log_factorial(y).sum(axis=-1)
        return super()._observe(y)

    def _terms(self, y: Array, index: Array) -> tuple[Array, Array, Array]:
        mean = np.exp(index)
        return y * index - mean, y - mean, mean

    def _mean(self, index: Array) -> Array:
        return np.exp(index)

    def _mean_slope(self, index: Array) -> Array:
        return np.exp(index)

    def _rough_index(self) -> Array:
        # Halfway from each count to its share of the total, which keeps zeros out of the logarithm.
        exposure = 1.0 if self._offset is None else np.exp(self._offset)
        guess = self.y / exposure
        guess += (self.y.mean(axis=-1, keepdims=True) + 0.1 / self.nobs) / np.mean(exposure)
        return np.log(guess, out=guess) - np.log(2)

    def _signs(self) -> Array:
        return np.where(self.y == 0, -1, 0)

    def _sample(self, mean: Array, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return draw_counts(mean, shape, rng)

    def _take(self, rows: Array) -> Self:
        model = super()._take(rows)
        model._offset = None if self._offset is None else self._offset[rows]
        return model

    def _new_index(self, X: Any, exposure: Any) -> tuple[Array, pd.Index | None, Any]:
        if self._offset is None:
            return super()._new_index(X, exposure)
        if exposure is None and X is None:
            return self._design.X, self._labels, self._offset
        if exposure is None:
            raise ValueError(
                "This model was fitted with an exposure, so a predicted count needs one too.\n"
                "Pass exposure=1 for the rate, or one exposure for each row."
            )
        if np.isscalar(exposure):
            return *self._new_rows(X)[:2], np.log(_read_exposure([exposure]).values)
        rows, labels, (column,) = self._new_rows(X, _read_exposure(exposure))
        return rows, labels, np.log(column.values)


def _read_exposure(exposure: Any) -> Column:
    column = read_column(exposure, "exposure")
    column.refuse(
        column.values <= 0,
        "positive",
        "Pass the exposure itself, not its logarithm, and drop rows that had none.",
    )
    return column
