"""Read columns of numbers from lists, arrays and pandas objects, and pair up their rows."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import get_close_matches
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, listing
from mlecourse.inputs import text

_NUMERIC_KINDS = "fiub"

# Information matrices hold the fourth power of an outcome and the square of a regressor,
# and floating-point numbers end near 1e308.
_LARGEST_OUTCOME = 1e60
LARGEST_REGRESSOR = 1e120
# A count's log-likelihood is a small difference of terms near S ln S, where S is the total.
LARGEST_TOTAL = 1e11


@dataclass
class Column:
    """Values with the name and the row labels that a message needs to point at one of them."""

    name: str
    values: Array
    labels: pd.Index | None = None
    stored_as: Any = None  # the original dtype

    @property
    def rounding(self) -> float:
        """The relative error that storage left in the values. Stata's floats keep 7 digits."""
        is_short = self.stored_as in (np.float16, np.float32) and (self.values % 1).any()
        return float(np.finfo(self.stored_as).eps) if is_short else 0.0

    def row(self, position: Any) -> str:
        """Name a row as the user knows it."""
        if self.labels is None:
            return f"row {position}"
        return f"row {self.labels[position : position + 1].tolist()[0]!r}"

    def where(self, bad: Array) -> str:
        """Say how many rows are bad and which comes first."""
        return f"in {bad.sum()} of {len(bad)} rows, first in {self.row(bad.argmax())}"

    def refuse(self, bad: Array, must_be: str, mend: str) -> None:
        """Raise if any row is bad."""
        if bad.any():
            raise ValueError(
                f"{self.name!r} must be {must_be}, but is not {self.where(bad)}, "
                f"where it is {str(self.values[bad.argmax()]).removesuffix('.0')}.\n{mend}"
            )

    def require_binary(self) -> None:
        """Refuse anything but 0 and 1."""
        self.refuse(
            (self.values != 0) & (self.values != 1),
            "0 or 1",
            f"Recode it as 0/1 by a comparison, such as data[{self.name!r}] > ...",
        )

    def require_counts(self) -> None:
        """Refuse anything but 0, 1, 2, ..."""
        self.refuse(
            (self.values < 0) | (self.values != np.floor(self.values)),
            "a count (0, 1, 2, ...)",
            "Correct or round that entry, or choose a model for continuous data.",
        )
        if self.values.sum() > LARGEST_TOTAL:
            raise ValueError(
                f"{self.name!r} must add up to at most {LARGEST_TOTAL:g}, or rounding error swamps "
                "its likelihood.\nCount in larger units, or treat the data as continuous."
            )


def read_column(data: Any, name: str, largest: float = _LARGEST_OUTCOME) -> Column:
    """Return one column of finite numbers. A Series keeps its own name and row labels."""
    if isinstance(data, pd.DataFrame) and data.shape[1] == 1:
        data = data.iloc[:, 0]
    labels = None
    if isinstance(data, pd.Series):
        name, labels = name if data.name is None else str(data.name), data.index
    values = _as_array(data, name)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        found = f"has shape {values.shape}" if values.ndim else f"is a {type(data).__name__}"
        raise ValueError(
            f"{name!r} must be one column of numbers, but {found}.\n"
            'Pass a list, an array or one column of a DataFrame, such as data["wage"].'
        )
    if len(values) == 0:
        raise ValueError(f"{name!r} is empty: it has no rows. Did a filter remove them all?")
    dtype = values.dtype
    if dtype.kind not in _NUMERIC_KINDS:
        refuse_text(Column(name, values, labels), partial(text.advice, name))
        values = np.where(pd.isna(values), np.nan, values.astype(object))
    column = Column(name, np.asarray(values, dtype=float), labels, dtype)
    require_ordinary_numbers(column, largest)
    return column


def read_regressors(X: Any) -> list[Column]:
    """Return the columns of a DataFrame, a dict, a Series or an array."""
    if isinstance(X, pd.Series):
        return [read_column(X, "x1", LARGEST_REGRESSOR)]
    if not isinstance(X, pd.DataFrame | Mapping):
        if (table := _as_array(X, "X")).ndim not in (1, 2):
            raise ValueError(
                "X must be a DataFrame, a dict of columns, a Series, or an array with one row for "
                f"each observation, but is a {type(X).__name__} with {table.ndim} dimensions."
            )
        X = {f"x{j}": values for j, values in enumerate(np.atleast_2d(table.T), start=1)}
    columns = []
    for key, data in X.items():
        if isinstance(data, pd.Series) and data.name != key:
            data = data.rename(key)
        columns.append(read_column(data, str(key), LARGEST_REGRESSOR))
    return columns


def read_frame(data: Any) -> pd.DataFrame:
    """Return the data of a formula or of equations."""
    if isinstance(data, Mapping):
        data = pd.DataFrame(dict(data))
    if not isinstance(data, pd.DataFrame):
        raise ValueError(
            "A formula takes its columns from a DataFrame, as in Linear('y ~ x', data) or "
            f"Model(..., data=data), but was given {type(data).__name__}."
        )
    if not len(data):
        raise ValueError("The data are empty: they have no rows. Did a filter remove them all?")
    return data.copy(deep=False)


def column_of(data: pd.DataFrame | None, name: str) -> pd.Series:
    """Return the column with this name, or say what was probably meant."""
    if data is None:
        raise ValueError(
            f"There is no column {name!r}, because this model was given no DataFrame.\n"
            f"Pass the values themselves, such as data[{name!r}]."
        )
    if name not in data and name in data.index.names:
        raise ValueError(f"{name!r} is in the index. Make it a column with data.reset_index().")
    if name not in data:
        names = {str(column).strip().lower(): column for column in data}
        close = get_close_matches(name.lower(), names, n=1)
        advice = f"Did you mean {names[close[0]]!r}?" if close else f"They have {listing(data)}."
        raise ValueError(f"The data have no column {name!r}. {advice}")
    if (column := data[name]).ndim > 1:
        raise ValueError(f"The data have two columns called {name!r}. Rename or drop one.")
    return column


def read_frequencies(weights: Any, name: str = "weights") -> Column:
    """Return how many observations each row stands for."""
    column = read_column(weights, name)
    column.refuse(
        (column.values < 0) | (column.values % 1 != 0),
        "a frequency (0, 1, 2, ...)",
        "Weights say how many times each row was observed. They cannot be survey weights.",
    )
    if not column.values.any():
        raise ValueError(f"{column.name!r} is zero in every row, so there are no observations.")
    return replace(column, values=column.values.copy())


def align(columns: list[Column]) -> list[Column]:
    """Pair rows by label where there are labels, and by position where there are none."""
    for first, column in pairwise(columns):
        if len(column.values) != len(first.values):
            raise ValueError(
                f"{first.name!r} has {len(first.values)} rows but {column.name!r} has "
                f"{len(column.values)}; their lengths must be equal.\n"
                "Take all the columns from one DataFrame, after dropping any rows. An array or a "
                "list of lists must have one row for each observation."
            )
    labelled = [column for column in columns if column.labels is not None]
    all_labelled = len(labelled) == len(columns)
    return [c if c.labels is None else _in_order_of(labelled[0], c, all_labelled) for c in columns]


def _in_order_of(first: Column, column: Column, may_reorder: bool) -> Column:
    wanted, found = first.labels, column.labels
    assert wanted is not None and found is not None
    if found is wanted or found.equals(wanted):
        return column
    if may_reorder and found.is_unique and wanted.is_unique:
        order = found.get_indexer(wanted)
        if (order >= 0).all():
            return replace(column, values=column.values[order], labels=wanted)
    position = next((i for i, (a, b) in enumerate(zip(wanted, found, strict=True)) if a != b), 0)
    raise ValueError(
        f"The row labels of {first.name!r} and {column.name!r} disagree: the first has "
        f"{first.row(position)} where the second has {column.row(position)}.\n"
        "Take all the columns from one DataFrame, or use .to_numpy() to pair rows by position."
    )


def _as_array(data: Any, name: str) -> Array:
    if isinstance(data, pd.Series):
        if isinstance(data.dtype, pd.CategoricalDtype):
            raise ValueError(
                f"{name!r} holds categories, not numbers.\nFor a regressor, use a formula, or make "
                f"dummies with pd.get_dummies(data, columns=[{name!r}], drop_first=True). For an "
                f"outcome of 0 or 1, compare it with one category, as in 'I({name} == ...) ~ x'. "
                "Use .astype(float) if its values are quantities."
            )
        if not isinstance(data.dtype, np.dtype) and data.dtype.kind in _NUMERIC_KINDS:
            return data.to_numpy(float, na_value=np.nan)
        return data.to_numpy()
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(float), np.nan)
    try:
        values = np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name!r} have unequal lengths.") from None
    # NumPy turns [1, 2, "x"] into three strings, which would hide the culprit.
    return np.asarray(data, dtype=object) if values.dtype.kind in "US" else values


def refuse_text(column: Column, advice: Callable[[Any], str]) -> None:
    """Raise if an entry is neither a number nor missing, with the advice for that entry."""
    values = column.values
    is_number = [isinstance(v, Real | Decimal | np.bool_) for v in values]
    if not (bad := ~(pd.isna(values) | is_number) | (values.dtype.kind == "m")).any():
        return
    # One stray entry keeps its whole column as text, so blame the least like a number.
    for innocent in (text.WRITTEN_NUMBER, r"\s*-?[\d.,]*\d\s*"):
        if (culprits := bad & [not re.fullmatch(innocent, str(v)) for v in values]).any():
            bad = culprits
    value = values[bad.argmax()]
    shown = f"{str(value)!r} as text" if isinstance(value, str) else str(value)
    raise ValueError(
        f"{column.name!r} is not a number {column.where(bad)}, where it holds {shown}.\n"
        + advice(value)
    )


def refuse_gaps(column: Column, missing: Array) -> None:
    """Raise if any row is missing."""
    if missing.any():
        raise ValueError(
            f"{column.name!r} is missing {column.where(missing)}.\nTo fit the complete rows only, "
            f"drop the others: data.dropna(subset=[{column.name!r}])."
        )


def require_ordinary_numbers(column: Column, largest: float) -> None:
    """Refuse gaps, infinities, and sizes that the arithmetic cannot carry."""
    name, values = column.name, column.values
    # One pass clears nearly every column: a NaN or an infinity would spoil the sum of squares.
    if largest**-2 < np.vdot(values, values) < largest**2:
        return
    refuse_gaps(column, np.isnan(values))
    if (infinite := np.isinf(values)).any():
        raise ValueError(
            f"{name!r} is infinite {column.where(infinite)}.\n"
            "The log of zero or a division by zero is the usual cause. Mend or drop those rows."
        )
    size = np.abs(values).max()
    if size > largest or 0 < size < 1 / largest:
        raise ValueError(
            f"{name!r} reaches {size:.3g} in size, which floating-point arithmetic cannot carry "
            f"through a fit.\nRescale it: choose units that put it between {1 / largest:g} and "
            f"{largest:g}."
        )
