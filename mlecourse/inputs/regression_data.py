"""Read a built-in regression's data, given as (y, X) or as (formula, data)."""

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


class RegressionData:
    """A regression's columns, with their rows paired up, and the DataFrame that they came from."""

    def __init__(
        self, y: Any, X: Any, data: Any, intercept: bool, weights: Any, exposure: Any = None
    ) -> None:
        if data is not None and (X is not None or not isinstance(y, str)):
            raise ValueError("data= goes with a formula and no X, as in ('y ~ x + z', data=data).")
        if isinstance(y, str):
            self.frame = read_frame(X if data is None else data)
            outcome, terms = split_formula(y, self.frame)
            columns = []
        else:
            self.frame = X.copy(deep=False) if isinstance(X, pd.DataFrame) else None
            outcome, columns = read_column(y, "y"), read_regressors(X)
        extra = {}
        if exposure is not None:
            extra["exposure"] = read_column(self._look_up(exposure), "exposure")
            require_positive_exposure(extra["exposure"])
        if weights is not None:
            extra["weights"] = read_frequencies(self._look_up(weights))
        aligned = align([outcome, *columns, *extra.values()])
        self.labels = next((c.labels for c in aligned if c.labels is not None), None)
        self.outcome, *columns = aligned[: 1 + len(columns)]
        extra = dict(zip(extra, aligned[1 + len(columns) :], strict=True))
        self.exposure, self.weights = extra.get("exposure"), extra.get("weights")
        if isinstance(y, str):
            self.regressors = read_formula(terms, self.frame, intercept)
        else:
            self.regressors = Regressors(columns, len(outcome.values), intercept)
        if not self.regressors.names:
            raise ValueError("There are no regressors and no intercept, so nothing can be fitted.")

    def _look_up(self, values: Any) -> Any:
        return column_of(self.frame, values) if isinstance(values, str) else values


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
