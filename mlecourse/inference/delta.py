"""The delta method."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import EPSILON, Array, listing, row_lengths
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.methods import require_interior
from mlecourse.inference.solution import Solution
from mlecourse.inputs.options import position, tail_probability


@dataclass(frozen=True, repr=False)
class Estimate:
    """A function of the parameters: its `estimate`, its `se`, and limits `low` and `high`."""

    estimate: float
    se: float
    low: float
    high: float
    level: float

    def __repr__(self) -> str:
        return (
            f"{self.estimate:.5g} (standard error {self.se:.5g}; "
            f"{100 * self.level:g}% interval {self.low:.5g} to {self.high:.5g})"
        )


def delta_method(solution: Solution, function: Any, level: float) -> Estimate:
    """Return a user's function of the parameters, with its standard error and its limits."""
    tail = tail_probability(level)
    require_interior(solution, "The delta method")
    value, slopes = _linearise(solution, _of_theta(function, solution.model.names))
    if np.isnan(solution.covariance.nan_if_on_one_cluster(slopes)).any():
        raise ValueError(describe_one_cluster("this function"))
    se = solution.covariance.errors(slopes).item()
    if not se > 0:
        raise ValueError(
            "The function is flat or irregular at the estimate, or uses no free parameter, so "
            "the delta method would give an interval of no width."
        )
    margin = solution.covariance.margin(slopes, tail).item()
    return Estimate(value, se, value - margin, value + margin, level)


def _linearise(solution: Solution, function: Callable[[Array], Array]) -> tuple[float, Array]:
    """Return a function of theta, and one row of its slopes along the solution's basis.

    The columns of the basis are one standard error long, so one step suits any units.
    """
    theta, se = solution.theta, row_lengths(solution.covariance.basis)
    # A step must stay well clear of the rounding in theta itself.
    step = np.clip(1e-9 * np.max(np.abs(theta[se > 0]) / se[se > 0], initial=0), 1e-4, 0.1)

    def slopes_over(step: float) -> Array:
        moves = step * solution.covariance.basis.T
        return np.array([[function(theta + m) - function(theta - m) for m in moves]]) / (2 * step)

    with np.errstate(all="ignore"):
        value = float(function(theta))
        slopes, wider = slopes_over(step), slopes_over(2 * step)
        # Slopes that vanish but for rounding or curvature are zero.
        noise = 2 * np.abs(wider - slopes) + 4 * EPSILON * abs(value) / step
        is_bent = row_lengths(wider - slopes) > 1e-3 * row_lengths(slopes)
        is_flat = (np.abs(slopes) <= noise).all()
    if not (np.isfinite(value) and np.isfinite(wider + slopes).all()) or (is_bent and not is_flat):
        raise ValueError(
            "The function is infinite, undefined or sharply bent at or next to the estimate, so "
            "the delta method does not apply.\nLook for a division by zero or the log of a "
            "negative number."
        )
    return value, np.zeros_like(slopes) if is_flat else slopes


def _of_theta(function: Any, names: tuple[str, ...]) -> Callable[[Array], Array]:
    """Adapt a user's function, which takes parameters by name or all in one Series."""
    advice = (
        f"Name its arguments after the parameters ({listing(names)}), or take one argument p and "
        f"use p[{names[0]!r}]."
    )
    try:
        arguments = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # no function, or a built-in such as math.log
        raise ValueError(
            f"delta takes a function of your own, such as a lambda. {advice}"
        ) from None
    takes_all = any(a.kind is a.VAR_KEYWORD for a in arguments)
    wanted = names if takes_all else [a.name for a in arguments if a.name in names]
    required = [a.name for a in arguments if a.default is a.empty and a.kind is not a.VAR_KEYWORD]
    takes_series = len(required) == 1 and not wanted

    def call(theta: Array) -> Any:
        if takes_series:
            return function(pd.Series(theta, names))
        try:
            return function(**{name: theta[position(name, names)] for name in [*wanted, *required]})
        except IndexError:
            if len(arguments) > 1 or takes_all:
                raise
            # `lambda p: p["p"]` wants the Series, although a parameter is also called p.
            return function(pd.Series(theta, names))

    def adapted(theta: Array) -> Array:
        try:
            value = np.asarray(call(theta))
        except KeyError as error:
            raise ValueError(f"There is no parameter {error}. {advice}") from None
        if value.size != 1 or value.dtype.kind not in "fiu":
            raise ValueError(f"The function must return one number. {advice}")
        return value.astype(float).reshape(())

    return adapted
