"""Read a built-in regression's data, given as (y, X) or as (formula, data)."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from mlecourse.inputs.columns import (
    Column,
    align,
    column_of,
    read_column,
    read_frame,
    read_frequencies,
    read_regressors,
)
from mlecourse.inputs.formulas import read_formula, split_formula
from mlecourse.inputs.regressors import Regressors


@dataclass
class RegressionData:
    """Columns whose rows have been paired up, and the DataFrame that they came from, if any."""

    outcome: Column
    regressors: Regressors
    labels: pd.Index | None
    frame: pd.DataFrame | None = None
    weights: Column | None = None
    exposure: Column | None = None


def read_regression(
    y: Any, X: Any, data: Any, intercept: bool, weights: Any, exposure: Any = None
) -> RegressionData:
    """Read the arguments of a regression. Weights and exposures come by name or as values."""
    if data is not None and (X is not None or not isinstance(y, str)):
        raise ValueError("data= goes with a formula and no X, as in ('y ~ x + z', data=data).")
    if isinstance(y, str):
        frame = read_frame(X if data is None else data)
        outcome, terms = split_formula(y, frame)
        columns = []
    else:
        frame = X.copy(deep=False) if isinstance(X, pd.DataFrame) else None
        outcome, columns = read_column(y, "y"), read_regressors(X)

    def look_up(values: Any) -> Any:
        return column_of(frame, values) if isinstance(values, str) else values

    extra = {}
    if exposure is not None:
        extra["exposure"] = read_column(look_up(exposure), "exposure")
        require_positive_exposure(extra["exposure"])
    if weights is not None:
        extra["weights"] = read_frequencies(look_up(weights))
    outcome, *aligned = align([outcome, *columns, *extra.values()])
    extra = dict(zip(extra, aligned[len(columns) :], strict=True))
    labels = next((c.labels for c in (outcome, *aligned) if c.labels is not None), None)
    if isinstance(y, str):
        regressors = read_formula(terms, frame, intercept)
    else:
        regressors = Regressors(aligned[: len(columns)], len(outcome.values), intercept)
    if not regressors.names:
        raise ValueError("There are no regressors and no intercept, so nothing can be fitted.")
    return RegressionData(outcome, regressors, labels, frame, **extra)


def require_positive_exposure(exposure: Column) -> None:
    """Refuse an exposure that has no logarithm."""
    exposure.refuse(
        exposure.values <= 0,
        "positive",
        "Pass the exposure itself, not its logarithm, and drop rows that had none.",
    )


def require_distinct(names: tuple[str, ...]) -> None:
    """Refuse a column that has the name of another parameter."""
    if len(set(names)) < len(names):
        name = next(name for name in names if names.count(name) > 1)
        advice = "Rename or drop that column of X."
        if name == "const":
            advice += " The intercept is added for you, unless intercept=False."
        raise ValueError(f"Two parameters would be called {name!r}. {advice}")
