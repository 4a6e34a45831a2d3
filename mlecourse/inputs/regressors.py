"""The matrix X of an equation, from columns that the user has made."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, listing
from mlecourse.inputs.columns import Column, align, read_regressors


class Regressors:
    """A matrix X, and how to make it again for new rows or for other values of a variable."""

    def __init__(self, columns: list[Column], rows: int, intercept: bool) -> None:
        self.intercept = bool(intercept)
        self.names = [column.name for column in columns]
        self.rounding = np.array([column.rounding for column in columns])
        if self.intercept:
            self.names, self.rounding = ["const", *self.names], np.append(0.0, self.rounding)
        self.flags: list[str] = []  # variables that are True or False, and so discrete
        self.X = self._matrix(columns, rows)
        # What effects are reported for. Without a formula, each column is a variable of its own.
        self.variables: dict[str, Any] = {
            name: self.X[:, j] for j, name in enumerate(self.names) if j >= self.intercept
        }

    def at(self, rows: pd.DataFrame) -> Array:
        """Return X for new rows."""
        return self._matrix(read_regressors(rows[list(self.variables)]), len(rows))

    def changed(self, values: Mapping[str, Any]) -> tuple[list[int], Array]:
        """Return which columns of X depend on these variables, and what they become."""
        names = [name for name in values if name in self.variables]
        columns = np.array([values[name] for name in names]).reshape(-1, len(self.X))
        return [self.names.index(name) for name in names], columns.T

    def set_to(self, settings: Mapping[str, Any]) -> tuple[list[int], Array]:
        """Do the same for one value in every row. If the rows are then alike, one may do."""
        names = [name for name in settings if name in self.variables]
        return self.changed({v: everywhere(self.variables[v], settings[v]) for v in names})

    def is_linear_in(self, variable: str) -> bool:
        """Say whether a variable enters as a column of its own, and in no other way."""
        return True

    def contrasts(self, variable: str) -> dict[str, tuple[Any, Any]]:
        """Return a label, the base and the level for each effect of a variable of categories."""
        return {}

    def _matrix(self, columns: list[Column], rows: int) -> Array:
        X = np.ones((rows, self.intercept + len(columns)), order="F")
        for j, column in enumerate(columns, start=self.intercept):
            X[:, j] = column.values
        return X


def everywhere(column: Any, value: Any) -> Any:
    """Return a column of the same type, with this value in every row."""
    same = column.copy()
    same[:] = value
    return same


def read_new_rows(X: Any, wanted: list[str], extra: Mapping[str, Any]) -> pd.DataFrame:
    """Return the wanted columns of a DataFrame, a dict, one row or an array, and `extra` ones."""
    wanted = [name for name in wanted if name not in extra]
    if isinstance(X, pd.Series) and set(wanted) <= set(X.index.astype(str)):
        X = X.to_dict()  # one row of a DataFrame
    elif isinstance(X, pd.Series) and X.name is not None:
        X = X.to_frame()
    if not isinstance(X, pd.DataFrame | Mapping):
        X = _by_position(X, wanted)
    given = {str(name): values for name, values in X.items()}
    if absent := [name for name in wanted if name not in given]:
        raise ValueError(
            f"X has no column {listing(absent)}. The prediction needs {listing(wanted)}."
        )
    if len(given) < len(X.keys()):
        raise ValueError("X has two columns with the same name. Rename or drop one.")
    chosen = {name: given[name] for name in wanted} | dict(extra)
    chosen = {
        name: np.squeeze(v, 1) if np.shape(v)[1:] == (1,) else v for name, v in chosen.items()
    }
    series = {name: v for name, v in chosen.items() if isinstance(v, pd.Series)}
    align([Column(name, v.to_numpy(), v.index) for name, v in series.items()])  # or refuse
    labels = [v.index for v in (X, *series.values()) if isinstance(v, pd.DataFrame | pd.Series)]
    if not labels and all(map(pd.api.types.is_scalar, chosen.values())):
        labels = [pd.RangeIndex(1)]
    try:
        # A single value stands for a whole column: {"educ": range(8, 18), "exper": 10}.
        return pd.DataFrame(chosen, labels[0] if labels else None)
    except ValueError as error:
        raise ValueError(f"The columns {listing(chosen)} cannot be paired up: {error}.") from None


def _by_position(X: Any, wanted: list[str]) -> dict[str, Any]:
    if len(wanted) == 1:
        return {wanted[0]: X}
    table = np.atleast_2d(X if isinstance(X, np.ndarray) else np.array(X, dtype=object))
    if wanted != [f"x{j + 1}" for j in range(table.shape[1])]:
        raise ValueError(
            f"The model was fitted on {listing(wanted)}, but X has {table.shape[1]} unnamed "
            "columns.\nPass a DataFrame or a dict, so that they can be matched by name."
        )
    return dict(zip(wanted, table.T, strict=True))
