"""What the models with regressors share: reading X, matching new rows to it, and resampling."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from mlecourse.statistics._common import Array, listing
from mlecourse.statistics._inference.solution import Solution
from mlecourse.statistics._inference.study import Study
from mlecourse.statistics._inputs.columns import Column, align, read_column, read_regressors
from mlecourse.statistics._models.base import Likelihood
from mlecourse.statistics._numerics.design import Design


class Regression(Likelihood):
    """An outcome y whose distribution depends on regressors through the index xᵀβ."""

    y: Array
    _kind: str
    _other_parameters: Mapping[str, tuple[float, float]] = {}

    def __init__(self, y: Any, X: Any, intercept: bool = True) -> None:
        outcome, *columns = align([read_column(y, "y"), *read_regressors(X)])
        self._assemble(outcome, columns, intercept)

    @classmethod
    def simulate(
        cls,
        params: Mapping[str, float],
        X: Any,
        reps: int = 10_000,
        rng: Any = None,
        **options: Any,
    ) -> Study:
        """Hold X fixed, draw `reps` outcomes from the model at `params`, and fit each.

        Other keywords, such as `intercept` and `exposure`, go to the model.

        Examples
        --------
        >>> import mlecourse as mle
        >>> truth = {"const": 1, "x1": 2, "sigma2": 1}
        >>> study = mle.Linear.simulate(truth, X=[1, 2, 3, 4, 5], reps=100_000, rng=1)
        >>> study.coverage().round(2).to_dict()
        {'const': 0.95, 'x1': 0.95, 'sigma2': 0.95}
        """
        if "n" in options:
            raise ValueError("Leave out n: the sample size is the number of rows of X.")
        columns = read_regressors(X)
        placeholder = np.zeros(len(columns[0].values) if columns else len(X))
        return Study(cls(placeholder, X, **options), params, reps, rng)

    def _assemble(self, outcome: Column, columns: list[Column], intercept: bool) -> None:
        self._regressors = [column.name for column in columns]
        coefficients = ["const"] * bool(intercept) + self._regressors
        self.names = (*coefficients, *self._other_parameters)
        self.bounds = [(-np.inf, np.inf)] * len(coefficients) + [*self._other_parameters.values()]
        if not coefficients:
            raise ValueError("X has no columns and intercept is False, so there is nothing to fit.")
        if len(set(self.names)) < len(self.names):
            name = next(name for name in self.names if self.names.count(name) > 1)
            raise ValueError(
                f"Two parameters would be called {name!r}. Rename or drop that column of X."
                + " The intercept is added for you, unless intercept=False." * (name == "const")
            )
        self.title = f"{self._kind} of {outcome.name}"
        self._outcome, self.nobs = outcome.name, len(outcome.values)
        self._labels = next((c.labels for c in (outcome, *columns) if c.labels is not None), None)
        rounding = np.array([0.0] * bool(intercept) + [column.rounding for column in columns])
        X = _matrix(columns, self.nobs, intercept)
        self._design = Design(X, coefficients, bool(intercept), rounding)
        self._observe(outcome.values)
        self.y = self.y.copy()  # last, when the temporary arrays are gone

    def _observe(self, y: Array) -> Self:
        self.y = y
        return self

    def _take(self, rows: Array) -> Self:
        model, design = copy(self), self._design
        model._design = Design(
            design.X.T[:, rows].T, design.names, design.intercept, design.rounding
        )
        return model._observe(self.y[rows])

    def _replicate(self, index: int) -> Self:
        return copy(self)._observe(self.y[index])

    @abstractmethod
    def _predict(
        self, solution: Solution, X: Any, interval: str | None, tail: float, exposure: Any
    ) -> pd.DataFrame:
        """Return the mean of y at each row of X, with the limits of an interval if asked."""

    @abstractmethod
    def _average_effects(self, theta: Array, discrete: Sequence[str]) -> Array:
        """Return the average effect of each regressor on the mean of y."""

    def _new_rows(self, X: Any, *extra: Column) -> tuple[Array, pd.Index | None, list[Column]]:
        """Return new regressors as a matrix in the fitted order, their labels, and `extra`."""
        if X is None:
            if extra:
                raise ValueError(f"To predict with a new {extra[0].name}, pass X as well.")
            return self._design.X, self._labels, []
        columns = read_regressors(self._by_name(X)) if self._regressors else []
        if not columns:
            raise ValueError("This model has no regressors. Call predict() without X.")
        aligned = align([*columns, *extra])
        matrix = _matrix(aligned[: len(columns)], len(columns[0].values), self._design.intercept)
        return matrix, aligned[0].labels, aligned[len(columns) :]

    def _by_name(self, X: Any) -> dict[str, Any]:
        wanted = self._regressors
        if isinstance(X, pd.Series) and set(wanted) <= set(X.index.astype(str)):
            X = X.to_dict()  # one row of a DataFrame
        elif isinstance(X, pd.Series) and X.name is not None:
            X = X.to_frame()
        if not isinstance(X, pd.DataFrame | Mapping):
            return self._by_position(X)
        given = {str(name): values for name, values in X.items()}
        if absent := [name for name in wanted if name not in given]:
            raise ValueError(
                f"X has no column {listing(absent)}. The model was fitted on {listing(wanted)}."
            )
        if len(given) < len(X.keys()):
            raise ValueError("X has two columns with the same name. Rename or drop one.")
        # A single number stands for a whole column: {"educ": range(8, 18), "exper": 10}.
        single = [name for name in wanted if np.isscalar(given[name])]
        rows = max((np.size(given[name]) for name in wanted if name not in single), default=1)
        return {name: [given[name]] * rows if name in single else given[name] for name in wanted}

    def _by_position(self, X: Any) -> dict[str, Any]:
        wanted = self._regressors
        if len(wanted) == 1:
            return {wanted[0]: [X] if np.isscalar(X) else X}
        table = np.atleast_2d(X if isinstance(X, np.ndarray) else np.array(X, dtype=object))
        if wanted != [f"x{j + 1}" for j in range(table.shape[1])]:
            raise ValueError(
                f"The model was fitted on {listing(wanted)}, but X has {table.shape[1]} unnamed "
                "columns.\nPass a DataFrame or a dict, so that they can be matched by name."
            )
        return dict(zip(wanted, table.T, strict=True))


def _matrix(columns: list[Column], rows: int, intercept: bool) -> Array:
    X = np.empty((rows, bool(intercept) + len(columns)), order="F")
    if intercept:
        X[:, 0] = 1
    for j, column in enumerate(columns, start=bool(intercept)):
        X[:, j] = column.values
    return X
