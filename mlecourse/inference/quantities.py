"""Functions of a regression's equations: their values in each row, and their average effects."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, LinkedRowsError, listing, row_lengths
from mlecourse.inference.solution import Solution
from mlecourse.inputs.columns import Column
from mlecourse.inputs.regressors import Regressors, everywhere
from mlecourse.numerics.design import Equation

# Arguments by name: each equation's index in every row, other parameters, and columns of data.
Values = dict[str, Any]


class Quantity:
    """A function m of equations, parameters and columns, at the estimate and in the given rows."""

    def __init__(
        self,
        function: Callable[..., Any],
        solution: Solution,
        equations: Mapping[str, Equation],
        X: Mapping[str, Array],
        others: Values,
        labels: pd.Index,
    ) -> None:
        self._function, self._solution, self.labels = function, solution, labels
        self.equations, self.X = equations, X
        theta, names = solution.theta, solution.model.names
        self.values = {name: X[name] @ theta[e.place] for name, e in equations.items()} | others
        # Where each estimated argument stands among the parameters.
        self._places = {name: equation.place for name, equation in equations.items()}
        for j in solution.free:
            if names[j] in others:
                self._places[names[j]] = slice(j, j + 1)

    def __call__(self, values: Values) -> Array:
        """Return m in each row."""
        result = np.asarray(self._function(**values))
        if result.dtype.kind not in "fiub" or result.shape not in ((), (len(self.labels),)):
            raise ValueError(
                f"of must return one number for each of the {len(self.labels)} rows, but returned "
                f"shape {result.shape}.\nFor several quantities, such as each answer's chance, "
                "make a call for each."
            )
        return np.broadcast_to(np.asarray(result, dtype=float), len(self.labels))

    def of_indices(self) -> "Quantity":
        """Return the sum of the equations' indices, in the same rows."""

        def total(**values: Any) -> Any:
            return sum(values[name] for name in self.equations)

        return Quantity(total, self._solution, self.equations, self.X, self.values, self.labels)

    def gradients(self) -> Array:
        """Return the derivatives of m in the parameters, in each row."""
        gradients = np.zeros((len(self.labels), len(self._solution.theta)))
        for name, place in self._places.items():
            slope = self._slope(self, name, self.values)[:, None]
            gradients[:, place] += slope * self.X[name] if name in self.X else slope
        return gradients

    def effects(
        self, variables: Values, discrete: list[str], weights: Array | None
    ) -> tuple[pd.Series, Array]:
        """Return the average effect of each variable, and its derivatives in the parameters."""
        self._shares = np.ones(len(self.labels)) if weights is None else weights
        self._shares = self._shares / self._shares.sum()
        changes = _dummy_changes(variables, discrete, self.labels)
        effects, average = {}, cache(self._average_with)
        for name, values in variables.items():
            contrasts: Values = {}
            for equation in self.equations.values():
                contrasts = contrasts or equation.regressors.contrasts(name)
            if name in changes:
                effects[name] = average(**changes[name][1]) - average(**changes[name][0])
            elif contrasts:
                for label, (base, level) in contrasts.items():
                    effects[label] = average(**{name: level}) - average(**{name: base})
            elif values.dtype.kind not in "fiu":
                raise _no_slope(name)
            elif values.min() < values.max():
                effects[name] = self._derivative(name, np.asarray(values, dtype=float))
        table = np.reshape(list(effects.values()), (len(effects), 1 + len(self._solution.theta)))
        if not np.isfinite(table).all():
            raise ValueError(
                "The quantity is infinite or undefined in some rows: it has no average."
            )
        return pd.Series(table[:, 0], list(effects)), table[:, 1:]

    # The next two return a number followed by its gradient in the parameters.

    def _average_with(self, /, **settings: Any) -> Array:
        """Average m with some variables set to one value in every row."""
        values, replaced = dict(self.values), {}
        for name in filter(self._is_column, settings):
            values[name] = everywhere(values[name], settings[name])
        for name, equation in self.equations.items():
            columns, X = replaced[name] = equation.regressors.set_to(settings)
            kept = self._beta(name).copy()
            kept[columns] = 0
            values[name] = self.X[name] @ kept + X @ self._beta(name)[columns]
        slopes = {name: self._shares * self._slope(self, name, values) for name in self._places}
        gradient = self._gradient(slopes)
        for name, (columns, X) in replaced.items():
            gradient[self._places[name]][columns] = slopes[name].reshape(len(X), -1).sum(1) @ X
        return np.append(self._shares @ self(values), gradient)

    def _derivative(self, variable: str, values: Array) -> Array:
        # By the chain rule dm/dv = Σ (∂m/∂η)(dη/dv), over the equations η and v itself.
        moves = {
            name: _slope_of_columns(equation.regressors, variable, values)
            for name, equation in self.equations.items()
            if variable in equation.regressors.variables
        }
        rates: Values = {e: slope @ self._beta(e)[columns] for e, (columns, slope) in moves.items()}
        rates |= {variable: 1.0} if self._is_column(variable) else {}
        first = {name: self._at_estimate(name, None) for name in rates}
        second = {
            other: sum(self._at_estimate(name, other) * rate for name, rate in rates.items())
            for other in self._places
        }
        gradient = self._gradient({name: self._shares * second[name] for name in second})
        for name, (columns, slope) in moves.items():
            gradient[self._places[name]][columns] += (self._shares * first[name]) @ slope
        return np.append(self._shares @ sum(first[e] * rates[e] for e in rates), gradient)

    def _gradient(self, slopes: Values) -> Array:
        """Return Σ sᵢxᵢ for each equation's slopes s, and Σ sᵢ for another parameter's."""
        gradient = np.zeros(len(self._solution.theta))
        for name, place in self._places.items():
            gradient[place] = slopes[name] @ self.X[name] if name in self.X else slopes[name].sum()
        return gradient

    @cached_property
    def _at_estimate(self) -> Callable[[str, str | None], Array]:
        """The first and second derivatives of m, which all the variables share."""

        def derivative(name: str, other: str | None) -> Array:
            if other is None:
                return self._slope(self, name, self.values)
            return self._slope(lambda values: self._slope(self, name, values), other, self.values)

        return cache(derivative)

    def _slope(self, f: Callable[[Values], Array], name: str, values: Values) -> Array:
        step = self._step(name)
        up, down = (f(values | {name: values[name] + by}) for by in (step, -step))
        return (up - down) / (2 * step)

    @cached_property
    def _step(self) -> Callable[[str], Any]:
        """A ten-thousandth of the distance over which an argument matters to one observation."""
        solution = self._solution

        def step(name: str) -> Any:
            value, root_n = self.values[name], solution.model.nobs**0.5
            if name in self.equations:
                X = self.equations[name].regressors.X
                errors = row_lengths(X[:: 1 + len(X) // 500] @ solution.basis[self._places[name]])
                unit = np.median(errors) * root_n / X.shape[1] ** 0.5 or errors.max()
            elif name in self._places:
                j = self._places[name].start
                unit = min(
                    row_lengths(solution.basis[j]) * root_n,
                    *(abs(value - b) for b in solution.model.bounds[j]),
                )
            else:
                unit = np.std(value)
            # A power of two, so that adding it seldom rounds.
            return 2.0 ** np.round(np.log2(1e-4 * np.maximum(unit or 1, 1e-3 * np.abs(value))))

        return cache(step)

    def _beta(self, equation: str) -> Array:
        return self._solution.theta[self._places[equation]]

    def _is_column(self, name: str) -> bool:
        return name in self.values and name not in self.X and np.ndim(self.values[name]) > 0


def _slope_of_columns(regressors: Regressors, variable: str, v: Array) -> tuple[list[int], Array]:
    """Return which columns of X depend on a variable, and their derivatives in it."""
    if regressors.is_linear_in(variable):
        return [regressors.names.index(variable)], np.ones((len(v), 1))
    low, high = v.min(), v.max()
    # Stay within the range of the data, where logarithms and splines are defined.
    step = np.maximum(1e-6 * (np.minimum(v.std(), v) if low > 0 else v.std()), 1e-11 * np.abs(v))
    slopes = []
    for reach in (step, 2 * step):
        up, down = np.minimum(v + reach, high), np.maximum(v - reach, low)
        try:
            (columns, above), (_, below) = (regressors.changed({variable: x}) for x in (up, down))
        except LinkedRowsError:
            raise
        except ValueError:
            raise _no_slope(variable) from None
        slopes.append((above - below) / (up - down)[:, None])
    size = np.abs(slopes[0]).sum(axis=0)
    if not (np.abs(slopes[1] - slopes[0]).sum(axis=0) < 1e-3 * size).all():
        raise _no_slope(variable)
    return columns, slopes[0]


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
