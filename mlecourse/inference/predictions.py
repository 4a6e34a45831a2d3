"""A regression's predictions: a function of its equations in each row, with its interval."""

import inspect
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, row_lengths
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.methods import is_exact, require_interior
from mlecourse.inference.solution import Solution
from mlecourse.inputs.categories import read_categories
from mlecourse.inputs.columns import Column, column_of, read_column
from mlecourse.inputs.declarations import as_argument, read_arguments
from mlecourse.inputs.options import tail_probability
from mlecourse.inputs.regression_data import require_positive_exposure
from mlecourse.inputs.regressors import read_new_rows

# Arguments by name: each equation's index in every row, other parameters, and columns of data.
Values = dict[str, Any]


class Quantity:
    """A function m of equations, parameters and columns, at the estimate.

    It is a built-in regression's mean unless `of` is given, and is taken in the sample unless there
    are `new` rows. Columns that are `given` replace those of the rows.
    """

    def __init__(self, solution: Solution, of: Any, new: Any, given: Values) -> None:
        model, self.solution = solution.model, solution
        if model.equations is None:
            raise ValueError(f"This model ({model.title}) has no predictions or marginal effects.")
        self.function = _mean(model) if of is None else of
        data: Any = {} if model.data is None else model.data
        if model.exposure is not None:
            data = dict(data) | {"exposure": pd.Series(model.exposure.values, model.labels)}
        known = [*model.equations, *model.names]
        arguments = read_arguments(self.function, "of", known, data)
        self.columns = [name for name in arguments if name not in known]
        self.equations = {name: e for name, e in model.equations.items() if name in arguments}
        self.variables = {
            name: x for e in self.equations.values() for name, x in e.regressors.variables.items()
        }
        self._require_clear_names(given)

        if new is None and given:
            sample = self.variables | {name: data[name] for name in self.columns}
            new = pd.DataFrame(sample, model.labels)
        if new is None:
            self.X = {name: e.regressors.X for name, e in self.equations.items()}
            self.labels = pd.RangeIndex(model.rows) if model.labels is None else model.labels
        else:
            data = read_new_rows(new, [*self.variables, *self.columns], given)
            self.X = {name: e.regressors.at(data) for name, e in self.equations.items()}
            self.labels = data.index

        # Where each estimated argument stands among the parameters.
        self.places = {name: e.place for name, e in self.equations.items()}
        self.values = {name: X @ solution.theta[self.places[name]] for name, X in self.X.items()}
        for j, name in enumerate(model.names):
            if name in arguments and name not in self.equations:
                self.values[name] = solution.theta[j]
                if j in solution.free:
                    self.places[name] = slice(j, j + 1)
        for name in self.columns:
            read_categories(column_of(data, name), name)
            self.values[name] = as_argument(data[name], name)
        self._step = cache(self._choose_step)

    def _require_clear_names(self, given: Values) -> None:
        names = self.solution.model.names
        coefficients = [name for e in self.equations.values() for name in names[e.place]]
        for name in inspect.signature(self.function).parameters:
            if name in self.variables and name in coefficients and name not in self.equations:
                raise ValueError(
                    f"The argument {name!r} of of= could be the coefficient or the column.\nFor "
                    f"the column, write I({name}) in the formula. For coefficients, use delta()."
                )
        if unused := [name for name in given if name not in [*self.variables, *self.columns]]:
            raise ValueError(f"This prediction has no use for {unused[0]!r}. Leave it out.")

    def __call__(self, values: Values) -> Array:
        """Return m in each row."""
        result = np.asarray(self.function(**values))
        if result.dtype.kind not in "fiub" or result.shape not in ((), (len(self.labels),)):
            raise ValueError(
                f"of must return one number for each of the {len(self.labels)} rows, but returned "
                f"shape {result.shape}.\nFor several quantities, such as each answer's chance, "
                "make a call for each."
            )
        return np.full(len(self.labels), result, dtype=float)

    def derivative(self, values: Values, name: str, *others: str) -> Array:
        """Return the derivative of m in each row, taken in each of these arguments in turn."""
        step = self._step(name)
        ends = (values | {name: values[name] + by} for by in (step, -step))
        up, down = (self.derivative(end, *others) if others else self(end) for end in ends)
        return (up - down) / (2 * step)

    def gradients(self) -> Array:
        """Return the derivatives of m in the parameters, in each row."""
        gradients = np.zeros((len(self.labels), len(self.solution.theta)))
        for name, place in self.places.items():
            gradients[:, place] += self.derivative(self.values, name)[:, None] * self.X.get(name, 1)
        return gradients

    def _choose_step(self, name: str) -> Any:
        """Return a ten-thousandth of the distance over which an argument matters to one row."""
        model, value = self.solution.model, self.values[name]
        basis = self.solution.covariance.basis
        if name in self.columns:
            unit = np.std(value)
        elif name in self.equations:
            X = self.equations[name].regressors.X
            errors = row_lengths(X[:: 1 + len(X) // 500] @ basis[self.places[name]])
            unit = np.median(errors) * np.sqrt(model.nobs / X.shape[1]) or errors.max()
        else:
            j = self.places[name].start
            room = np.abs(value - np.array(model.bounds[j])).min()
            unit = min(row_lengths(basis[j]) * np.sqrt(model.nobs), room)
        # A power of two, so that adding it seldom rounds.
        return 2.0 ** np.round(np.log2(1e-4 * np.maximum(unit or 1, 1e-3 * np.abs(value))))


def _mean(model: Any) -> Callable[..., Array]:
    """Return the mean of a built-in regression's outcome, as a function."""
    if not hasattr(model, "mean"):
        name = next(iter(model.equations), model.names[0])
        raise ValueError(
            "Model knows the log density, but not the mean. Say what is wanted with of=, a "
            f"function such as lambda {name}: np.exp({name})."
        )
    if model.exposure is None:
        return model.mean
    if "exposure" in model.regressors.variables:
        raise ValueError(
            "A regressor is called 'exposure', so predictions and effects cannot tell it from the "
            "model's own exposure.\nRename that column, and fit again."
        )
    return lambda index, exposure: exposure * model.mean(index)


def predict(
    solution: Solution, new: Any, interval: str | None, level: float, of: Any, given: Values
) -> Any:
    """Return the estimate in each row and, if there is an interval, `low` and `high`."""
    tail, exposure = tail_probability(level), solution.model.exposure
    if of is None and exposure is not None and new is not None and "exposure" not in given:
        if not (isinstance(new, pd.DataFrame | dict) and exposure.name in new):
            raise ValueError(
                "This model was fitted with an exposure, so a predicted count needs one too.\n"
                "Pass exposure=1 for the rate, or one exposure for each row."
            )
        given = given | {"exposure": new[exposure.name]}
    m = Quantity(solution, of, new, given)
    if of is None and exposure is not None:
        require_positive_exposure(read_column(m.values["exposure"], "exposure"))
    if "level" in m.variables and not interval and level != 0.95:
        raise ValueError("level= is the interval's. Give the regressor 'level' its value in X.")
    estimate = Column("estimate", m(m.values), m.labels)
    if (bad := ~np.isfinite(estimate.values)).any():
        raise ValueError(
            f"The prediction overflows or is undefined {estimate.where(bad)}.\n"
            "Is X in the units that the model was fitted in, and free of gaps?"
        )
    if not interval:
        return pd.Series(estimate.values, m.labels, name="estimate")
    low, high = _limits(m, of is None, interval, tail)
    if solution.clusters is not None and np.isnan(low).any():
        subject = f"the prediction {estimate.where(np.isnan(low))}"
        warnings.warn(describe_one_cluster(subject), stacklevel=3)
    return pd.DataFrame({"estimate": estimate.values, "low": low, "high": high}, m.labels)


def _limits(m: Quantity, is_mean: bool, interval: str, tail: float) -> tuple[Array, Array]:
    solution, covariance = m.solution, m.solution.covariance
    exactly = is_mean and is_exact(solution)
    if interval == "prediction" and not exactly:
        raise ValueError(
            "A prediction interval needs normal errors of equal variance, which only Linear "
            'without a robust cov assumes.\nAsk for interval="mean".'
        )
    if not exactly:
        require_interior(solution, "The delta method")
    if not is_mean:
        slopes = covariance.nan_if_on_one_cluster(m.gradients() @ covariance.basis)
        margin = covariance.margin(slopes, tail)
        return m(m.values) - margin, m(m.values) + margin
    # An interval for the index, carried through the mean, stays within the possible range.
    x, index = m.X["index"], m.values["index"]
    if exactly:
        margin = solution.exact.margin(x, tail, interval == "prediction")
    else:
        slopes = covariance.nan_if_on_one_cluster(x @ covariance.basis[: x.shape[1]])
        margin = covariance.margin(slopes, tail)
    return m(m.values | {"index": index - margin}), m(m.values | {"index": index + margin})
