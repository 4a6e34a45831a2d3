"""A regression's marginal effects: how a prediction changes with each variable, on average."""

import warnings
from copy import copy
from functools import cache, partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, listing
from mlecourse.inference.clustering import describe_one_cluster
from mlecourse.inference.methods import require_interior
from mlecourse.inference.predictions import Quantity, Values
from mlecourse.inference.solution import Solution
from mlecourse.inputs.columns import Column
from mlecourse.inputs.regressors import Regressors, everywhere


def marginal_effects(solution: Solution, discrete: list[str], tail: float, of: Any) -> pd.DataFrame:
    """Return each effect's `estimate`, its `se` and its limits."""
    m = Quantity(solution, of, None, {})
    require_interior(solution, "The delta method")
    variables = dict(m.variables)
    for name in m.columns:
        if of and m.values[name].dtype.kind in "fi":
            variables.setdefault(name, m.values[name])
    discrete = discrete + [name for e in m.equations.values() for name in e.regressors.flags]
    names, estimate, gradients = _Averages(m).effects(variables, discrete)
    covariance = solution.covariance
    slopes = gradients @ covariance.basis
    if covariance.names_on_one_cluster:
        # An effect is judged by the coefficients that it works through. The others only say
        # where on the curve each row lies. A column that `of` names may work through any.
        indices = copy(m)
        indices.function = lambda **values: sum(values[name] for name in m.equations)
        direct = _Averages(indices).effects(variables, discrete)[2] @ covariance.basis
        is_column = np.isin(names, m.columns)[:, None]
        slopes = covariance.nan_if_on_one_cluster(slopes, np.where(is_column, slopes, direct))
    if of is None and solution.cov == "classical":  # an effect on the mean is linear in β
        margin = solution.exact.margin(gradients, tail)
    else:
        margin = covariance.margin(slopes, tail)
    se = covariance.errors(slopes)
    if absent := list(compress(names, np.isnan(se))):
        warnings.warn(describe_one_cluster(f"the effect of {listing(absent)}"), stacklevel=3)
    shown = se != 0  # an effect that was fixed is no estimate
    table = np.transpose([estimate, se, estimate - margin, estimate + margin])[shown]
    return pd.DataFrame(table, list(compress(names, shown)), ["estimate", "se", "low", "high"])


class _Averages:
    """Averages over the sample, each as a number followed by its gradient in the parameters."""

    def __init__(self, m: Quantity) -> None:
        model, self._m, self._theta = m.solution.model, m, m.solution.theta
        counts = np.ones(model.rows) if model.weights is None else model.weights
        self._shares = counts / model.nobs
        # All the variables share these.
        self._slope = cache(partial(m.derivative, m.values))
        self._of_slope = cache(partial(self._of_slope_times, 1))

    def effects(self, variables: Values, discrete: list[str]) -> tuple[list[str], Array, Array]:
        """Return the effects' names, their estimates and their gradients."""
        changes = _dummy_changes(variables, discrete, self._m.labels)
        effects, average = {}, cache(self._with_settings)
        for name, values in variables.items():
            contrasts: Values = {}
            for equation in self._m.equations.values():
                contrasts = contrasts or equation.regressors.contrasts(name)
            if name in changes:
                effects[name] = average(**changes[name][1]) - average(**changes[name][0])
            elif contrasts:
                for label, (base, level) in contrasts.items():
                    effects[label] = average(**{name: level}) - average(**{name: base})
            elif values.dtype.kind not in "fiu":
                raise _no_slope(name)
            elif values.min() < values.max():
                effects[name] = self._of_derivative(name, np.asarray(values, dtype=float))
        table = np.reshape(list(effects.values()), (len(effects), 1 + len(self._theta)))
        if not np.isfinite(table).all():
            raise ValueError("The quantity is infinite or undefined in some rows: it has no mean.")
        return list(effects), table[:, 0], table[:, 1:]

    def _with_settings(self, /, **settings: Any) -> Array:
        """Average m with some variables set to one value in every row."""
        m, values, replaced = self._m, dict(self._m.values), {}
        for name in settings.keys() & m.columns:
            values[name] = everywhere(values[name], settings[name])
        for name, equation in m.equations.items():
            positions, X = replaced[name] = equation.regressors.set_to(settings)
            beta = self._theta[equation.place]
            kept = beta.copy()
            kept[positions] = 0
            values[name] = m.X[name] @ kept + X @ beta[positions]
        slopes = {name: self._shares * m.derivative(values, name) for name in m.places}
        gradient = self._gradient(slopes)
        for name, (positions, X) in replaced.items():
            gradient[m.places[name]][positions] = slopes[name].reshape(len(X), -1).sum(1) @ X
        return np.append(self._shares @ m(values), gradient)

    def _of_derivative(self, variable: str, values: Array) -> Array:
        """Average dm/dv = Σ (∂m/∂η)(dη/dv), where η runs over the equations and v itself."""
        m, effect = self._m, np.zeros(1 + len(self._theta))
        for name, equation in m.equations.items():
            regressors, beta = equation.regressors, self._theta[equation.place]
            if variable not in regressors.variables:
                continue
            if regressors.is_linear_in(variable):  # dη/dv is its coefficient, in every row
                j = regressors.names.index(variable)
                effect += beta[j] * self._of_slope(name)
                effect[1:][equation.place][j] += self._of_slope(name)[0]
            else:
                positions, slopes = _slope_of_columns(regressors, variable, values)
                effect += self._of_slope_times(slopes @ beta[positions], name)
                effect[1:][equation.place][positions] += self._shares * self._slope(name) @ slopes
        return effect + self._of_slope(variable) if variable in m.columns else effect

    def _of_slope_times(self, rate: Any, name: str) -> Array:
        """Average ∂m/∂η, for the argument of this name, times a known rate in each row."""
        shares = self._shares * rate
        slopes = {other: shares * self._slope(other, name) for other in self._m.places}
        return np.append(shares @ self._slope(name), self._gradient(slopes))

    def _gradient(self, slopes: Values) -> Array:
        """Return Σ sᵢxᵢ for each equation's slopes s, and Σ sᵢ for another parameter's."""
        gradient, X = np.zeros(len(self._theta)), self._m.X
        for name, place in self._m.places.items():
            gradient[place] += slopes[name] @ X[name] if name in X else slopes[name].sum()
        return gradient


def _slope_of_columns(regressors: Regressors, variable: str, v: Array) -> tuple[list[int], Array]:
    """Return which columns of X depend on a variable, and their derivatives in it."""
    positions, _ = regressors.changed({variable: v})
    low, high = v.min(), v.max()
    # Stay within the range of the data, where logarithms and splines are defined.
    step = np.maximum(1e-6 * (np.minimum(v.std(), v) if low > 0 else v.std()), 1e-11 * np.abs(v))
    slopes = []
    for reach in (step, 2 * step):
        up, down = np.minimum(v + reach, high), np.maximum(v - reach, low)
        try:
            above, below = (regressors.changed({variable: x})[1] for x in (up, down))
        except ValueError:
            raise _no_slope(variable) from None
        slopes.append((above - below) / (up - down)[:, None])
    size = np.abs(slopes[0]).sum(axis=0)
    if not (np.abs(slopes[1] - slopes[0]).sum(axis=0) < 1e-3 * size).all():
        raise _no_slope(variable)
    return positions, slopes[0]


def _no_slope(variable: str) -> ValueError:
    return ValueError(
        f"{variable!r} enters through a step, such as I(x > 0), or with no finite slope, so "
        "it has no marginal effect.\nMake that term a column of the data, and use the column."
    )


def _dummy_changes(variables: Values, discrete: list[str], labels: pd.Index) -> dict[str, Any]:
    """Return the settings before and after each dummy is switched on, with its category off."""
    if unknown := [name for name in discrete if name not in variables]:
        raise ValueError(f"{listing(unknown)} is not among the regressors, {listing(variables)}.")
    names = [n for n in dict.fromkeys(discrete) if not isinstance(variables[n], pd.Categorical)]
    for name in names:
        Column(name, variables[name], labels).require_binary()
    D = np.array([variables[name] for name in names], float).reshape(len(names), len(labels))
    changes: Values = {}
    for name, in_category in zip(names, _in_one_category(D), strict=True):
        off = dict.fromkeys(compress(names, in_category), 0)
        # If every row has one of the dummies, there is no other base than the first.
        base = off | {next(iter(off)): int((in_category @ D).all())}
        changes[name] = (base, off | {name: 1})
    return changes


def _in_one_category(D: Array) -> Array:
    """Say of each pair of dummies, the rows of D, whether they may be levels of one category."""
    apart = (D @ D.T == 0) | np.eye(len(D), dtype=bool)
    categories: list[list[int]] = []
    for j in np.argsort(-D.sum(axis=1), kind="stable"):  # rare ones may be apart by chance
        if (category := next((c for c in categories if apart[j, c].all()), None)) is None:
            categories.append(category := [])
        category.append(j)
    # A dummy that would fit in several categories is never switched on with any of them.
    fits = np.empty_like(apart)
    for category in categories:
        fits[category] = apart[category].all(axis=0)
    return fits | fits.T
