"""A regression's predictions and marginal effects, with their intervals."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, listing
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.quantities import Quantity, Values
from mlecourse.inference.solution import Solution, t_quantile
from mlecourse.inputs.columns import Column, column_of, read_column, read_labels
from mlecourse.inputs.declarations import as_argument, read_arguments
from mlecourse.inputs.options import tail_probability
from mlecourse.inputs.regression_data import require_positive_exposure
from mlecourse.inputs.regressors import read_new_rows

Function = Callable[..., Any]


def predict(
    solution: Solution,
    new: Any,
    interval: str | None,
    tail: float,
    of: Function | None,
    given: Values,
) -> pd.DataFrame:
    """Return the `estimate` in each row and, if there is an interval, `low` and `high`."""
    model = solution.model
    if model.equations is None:
        raise ValueError(f"This model ({model.title}) has no predictions.")
    quantity = _mean(solution, new, given) if of is None else _quantity(solution, of, new, given)
    has_level = any("level" in e.regressors.variables for e in quantity.equations.values())
    if has_level and not interval and tail != tail_probability(0.95):
        raise ValueError("level= is the interval's. Give the regressor 'level' its value in X.")
    estimate = quantity(quantity.values)
    if (bad := ~np.isfinite(estimate)).any():
        raise ValueError(
            f"The prediction overflows or is undefined "
            f"{Column('', estimate, quantity.labels).where(bad)}.\n"
            "Is X in the units that the model was fitted in, and free of gaps?"
        )
    result = {"estimate": estimate.copy()}
    if interval:
        result["low"], result["high"] = _limits(solution, quantity, of is None, interval, tail)
        if solution.clusters is not None and (lone := np.isnan(result["low"])).any():
            where = Column("", estimate, quantity.labels).where(lone)
            warnings.warn(describe_one_cluster(f"the prediction {where}"), stacklevel=3)
    return pd.DataFrame(result, quantity.labels)


def marginal_effects(
    solution: Solution, discrete: list[str], tail: float, of: Function | None
) -> pd.DataFrame:
    """Return each effect's `estimate`, its `se` and its limits."""
    model = solution.model
    if model.equations is None:
        raise ValueError(f"This model ({model.title}) has no marginal effects.")
    solution.require_interior("The delta method")
    quantity = _mean(solution, None, {}) if of is None else _quantity(solution, of, None, {})
    variables: Values = {}
    for equation in quantity.equations.values():
        variables |= equation.regressors.variables
        discrete = discrete + equation.regressors.flags
    for name, values in quantity.values.items():
        if of and name not in quantity.X and np.ndim(values) and values.dtype.kind in "fi":
            variables.setdefault(name, values)
    estimate, gradients = quantity.effects(variables, discrete, model.weights)
    slopes = gradients @ solution.basis
    if solution.names_on_one_cluster():
        # An effect is judged by the coefficients that it works through. The others only say
        # where on the curve each row lies. A column that `of` names may work through any.
        direct = quantity.of_indices().effects(variables, discrete, model.weights)[1]
        is_column = estimate.index.isin(quantity.values)[:, None]
        slopes = solution.mark_lone(slopes, np.where(is_column, gradients, direct) @ solution.basis)
    if of is None and solution.cov == "classical":  # an effect on the mean is linear in β
        scale, df = model.exact_errors(solution, gradients)
        margin = t_quantile(tail, df) * scale
    else:
        margin = solution.margin(slopes, tail)
    if (lone := np.isnan(margin)).any():
        subject = f"the effect of {listing(estimate.index[lone])}"
        warnings.warn(describe_one_cluster(subject), stacklevel=3)
    se, low, high = solution.errors(slopes), estimate - margin, estimate + margin
    effects = pd.DataFrame({"estimate": estimate, "se": se, "low": low, "high": high})
    return effects[se != 0]  # an effect that was fixed is no estimate


def _limits(
    solution: Solution, quantity: Quantity, is_mean: bool, interval: str, tail: float
) -> tuple[Array, Array]:
    model, values = solution.model, quantity.values
    has_exact = is_mean and model.is_exact
    if has_exact and not solution.is_robust:
        scale, df = model.exact_errors(solution, quantity.X["index"])
        if interval == "prediction":  # a new observation has its own error too
            scale = np.hypot(scale, model.error_scale(solution)[0])
        margin = t_quantile(tail, df) * scale
        return values["index"] - margin, values["index"] + margin
    if interval == "prediction" and has_exact:
        raise ValueError(
            "A prediction interval needs normal errors of equal variance, which "
            f'cov="{solution.cov}" does not assume. Ask for interval="mean", or fit without it.'
        )
    if interval == "prediction":
        raise ValueError('Only Linear has prediction intervals. Ask for interval="mean".')
    solution.require_interior("The delta method")
    if not is_mean:
        margin = solution.margin(solution.mark_lone(quantity.gradients() @ solution.basis), tail)
        return quantity(values) - margin, quantity(values) + margin
    # An interval for the index, carried through the mean, stays within the possible range.
    x = quantity.X["index"]
    margin = solution.margin(solution.mark_lone(x @ solution.basis[: x.shape[1]]), tail)
    low, high = (quantity(values | {"index": values["index"] + by}) for by in (-margin, margin))
    return low, high


def _mean(solution: Solution, new: Any, given: Values) -> Quantity:
    """Return the mean of a built-in regression's outcome."""
    model = solution.model
    if not hasattr(model, "mean"):
        name = next(iter(model.equations), model.names[0])
        raise ValueError(
            "Model knows the log density, but not the mean. Say what is wanted with of=, a "
            f"function such as lambda {name}: np.exp({name})."
        )
    if model.exposure is None:
        return _quantity(solution, model.mean, new, given)
    if "exposure" in model.regressors.variables:
        raise ValueError(
            "A regressor is called 'exposure', so predictions and effects cannot tell it from the "
            "model's own exposure.\nRename that column, and fit again."
        )
    if new is not None and "exposure" not in given:
        if not (isinstance(new, pd.DataFrame | dict) and model.exposure.name in new):
            raise ValueError(
                "This model was fitted with an exposure, so a predicted count needs one too.\n"
                "Pass exposure=1 for the rate, or one exposure for each row."
            )
        given = given | {"exposure": new[model.exposure.name]}
    mean = _quantity(solution, lambda index, exposure: exposure * model.mean(index), new, given)
    require_positive_exposure(read_column(mean.values["exposure"], "exposure"))
    return mean


def _columns(model: Any) -> Mapping[str, Any]:
    """Return the columns that a function may name as its arguments."""
    columns = {} if model.data is None else model.data
    if getattr(model, "exposure", None) is None:
        return columns
    return dict(columns) | {"exposure": pd.Series(model.exposure.values, model.labels)}


def _quantity(solution: Solution, function: Function, new: Any, given: Values) -> Quantity:
    """Bind a function's arguments to the estimates, and to the sample or to new rows."""
    model, available = solution.model, _columns(solution.model)
    known = [*model.equations, *model.names]
    arguments = read_arguments(function, "of", known, available)
    equations = {name: e for name, e in model.equations.items() if name in arguments}
    estimates = dict(zip(model.names, solution.theta, strict=True))
    others = {n: estimates[n] for n in arguments if n in estimates and n not in equations}
    columns = [name for name in arguments if name not in known]
    wanted = [*dict.fromkeys(v for e in equations.values() for v in e.regressors.variables)]
    coefficients = [name for e in equations.values() for name in model.names[e.place]]
    for name in inspect.signature(function).parameters:
        if name in others and name in wanted and name in coefficients:
            raise ValueError(
                f"The argument {name!r} of of= could be the coefficient or the column.\nFor "
                f"the column, write I({name}) in the formula. For coefficients, use delta()."
            )
    if unused := [name for name in given if name not in wanted + columns]:
        raise ValueError(f"This prediction has no use for {unused[0]!r}. Leave it out.")
    if new is None and given:
        sample = {v: x for e in equations.values() for v, x in e.regressors.variables.items()}
        new = pd.DataFrame(sample | {name: available[name] for name in columns}, model.labels)
    if new is None:
        X = {name: equation.regressors.X for name, equation in equations.items()}
        rows: Any = available
        labels = pd.RangeIndex(model.rows) if model.labels is None else model.labels
    else:
        rows = read_new_rows(new, wanted + columns, given)
        X = {name: equation.regressors.at(rows) for name, equation in equations.items()}
        labels = rows.index
    for name in columns:
        read_labels(column_of(rows, name), name)
        others[name] = as_argument(rows[name], name)
    return Quantity(function, solution, equations, X, others, labels)
