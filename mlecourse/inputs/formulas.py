"""Formulas such as "lwage ~ educ + I(exper**2) + C(year)".

formulaic parses them and builds the columns. It is imported on first use, and is handed only
variables that have been checked, so that it drops no row and guesses at nothing.
"""

import warnings
from collections.abc import Container, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, listing
from mlecourse.inputs import text
from mlecourse.inputs.categories import read_categories
from mlecourse.inputs.columns import (
    LARGEST_REGRESSOR,
    Column,
    column_of,
    read_column,
    require_ordinary_numbers,
)
from mlecourse.inputs.regressors import Regressors
from mlecourse.inputs.terms import FUNCTIONS, Terms


def split_formula(formula: str, data: pd.DataFrame) -> tuple[Column, str]:
    """Return the outcome of "y ~ x", and the right side."""
    left, tilde, right = formula.partition("~")
    if not (tilde and left.strip() and right.strip()):
        raise ValueError(
            f"The formula {formula!r} needs an outcome, a ~ and regressors, as in 'y ~ x + z'."
        )
    if (name := left.strip().strip("`")) in data or name.isidentifier():
        return read_column(column_of(data, name), name), right
    outcome = FormulaRegressors(f"0 + I({left.strip()})", data)  # on this side, a − b is arithmetic
    if len(outcome.names) != 1:
        raise ValueError(f"The left side of {formula!r} must be one column of numbers.")
    return read_column(pd.Series(outcome.X[:, 0], data.index), left.strip()), right


def read_equations(equations: Any, data: Any) -> dict[str, Regressors]:
    """Return the regressors of each equation. Those with the same formula share them."""
    if equations is None:
        return {}
    if not isinstance(equations, Mapping) or not all(
        isinstance(formula, str) and formula.strip() for formula in equations.values()
    ):
        raise ValueError(
            'equations must give the right side of a formula for each name, as in {"mu": '
            '"educ + age"}. For a constant alone, write "1".'
        )
    formulas = {right: read_formula(right, data) for right in dict.fromkeys(equations.values())}
    if empty := [name for name, formula in equations.items() if not formulas[formula].names]:
        raise ValueError(f"The equation {empty[0]!r} has no terms, not even a constant.")
    return {name: formulas[formula] for name, formula in equations.items()}


def read_formula(right: str, data: pd.DataFrame, intercept: bool = True) -> Regressors:
    """Return the regressors that the right side of a formula makes."""
    # The commonest formula is a list of numeric columns, which are ready as they are.
    first, *others = (term.strip() for term in right.split("+"))
    names = dict.fromkeys(others if first in ("0", "1") else [first, *others])
    if all(name.isidentifier() for name in names):
        given = {name: column_of(data, name) for name in names}
        if all(values.dtype.kind in "fiu" for values in given.values()):
            columns = [read_column(given[name], name, LARGEST_REGRESSOR) for name in names]
            return Regressors(columns, len(data), intercept and first != "0")
    return FormulaRegressors(right if intercept else f"{right} - 1", data)


class FormulaRegressors(Regressors):
    """Regressors that formulaic makes, and can make again."""

    def __init__(self, formula: str, data: pd.DataFrame) -> None:
        self._text, self._terms = formula.strip(), Terms(formula, data)
        terms, self._uses = self._terms.parsed, self._terms.uses
        self._declared = {v for f, used in self._uses.items() if f.expr[:2] == "C(" for v in used}
        given = {v: column_of(data, v) for used in self._uses.values() for v in used}
        variables = {name: self._read(values, name) for name, values in given.items()}
        self._labels = data.index
        intercept = any(term == "1" for term in terms)
        if intercept and "Intercept" in given:  # formulaic's name for the constant
            raise ValueError("A column called 'Intercept' clashes with the constant. Rename it.")
        self._spec, columns = self._evaluate(terms, variables, data.index)
        if lost := [term for term, made in self._spec.term_indices.items() if not made]:
            raise ValueError(
                f"{self._terms.as_written(lost[0])!r} has only one category in these data, so it "
                "has no coefficient. Drop it from the formula."
            )
        # A column is no more precise than the variables that it was made from.
        if short := [v.dtype for v in given.values() if v.dtype in (np.float16, np.float32)]:
            for column in columns:
                column.stored_as = short[0]
        super().__init__(columns[intercept:], len(data), intercept)
        # By their values, since a column of True and False that once had gaps holds objects.
        flags = [v for v in given if pd.api.types.infer_dtype(given[v]) == "boolean"]
        self.flags = [v for v in flags if v not in self._declared]
        self.variables = {name: values.copy() for name, values in variables.items()}

    def at(self, rows: pd.DataFrame) -> Array:
        _ = self._is_row_by_row
        new = {name: self._read_again(rows[name], name) for name in self.variables}
        _, columns = self._evaluate(self._spec, new, rows.index)
        return self._matrix(columns[self.intercept :], len(rows))

    def changed(self, values: Mapping[str, Any]) -> tuple[list[int], Array]:
        _ = self._is_row_by_row
        if not (terms := self._terms_with(values)):
            return [], self.X[:, :0]
        spec, variables = self._spec.subset(terms), self.variables | dict(values)
        _, columns = self._evaluate(spec, variables, self._labels)
        positions = [self.names.index(column.name) for column in columns]
        return positions, np.transpose([column.values for column in columns])

    def set_to(self, settings: Mapping[str, Any]) -> tuple[list[int], Array]:
        terms = self._terms_with(settings)
        used = {v for term in terms for factor in term.factors for v in self._uses[factor]}
        alike = self.variables[min(used)] == settings[min(used)] if len(used) == 1 else np.zeros(1)
        if alike.any() and self._is_row_by_row:
            # Without interactions every row is alike, and X has such a row already. This spares
            # building a dummy for each of hundreds of groups, once for each group.
            positions = [j for term in terms for j in self._spec.term_indices[term]]
            return positions, self.X[alike.argmax(), positions][None]
        return super().set_to(settings)

    def is_linear_in(self, variable: str) -> bool:
        return variable in self.names and len(self._terms_with([variable])) == 1

    def _terms_with(self, variables: Container[str]) -> list[Any]:
        return [
            term
            for term in self._terms.parsed
            if any(name in variables for factor in term.factors for name in self._uses[factor])
        ]

    def contrasts(self, variable: str) -> dict[str, tuple[Any, Any]]:
        for factor, coding in self._spec.factor_contrasts.items():
            levels = list(coding.levels)
            if self._uses[factor] == [variable] and set(levels) == set(self.variables[variable]):
                uncoded = ~np.asarray(coding.get_coding_matrix()).any(axis=1)
                base = levels.pop(uncoded.argmax())
                return {f"{variable}[T.{level}]": (base, level) for level in levels}
        return {}

    def _read(self, values: pd.Series, name: str) -> Any:
        """Return categories as they are, and numbers as floats, which cannot wrap round."""
        is_category = isinstance(values.dtype, pd.CategoricalDtype)
        if name in self._declared and values.dtype.kind in "iu":
            return read_categories(values, name).astype(np.int64)
        if name in self._declared and values.dtype.kind in "bf":
            return read_categories(values, name)
        if is_category or name in self._declared or text.holds_words(values):
            read_categories(values, name)
            return pd.Categorical(values).remove_unused_categories()
        return read_column(values, name, LARGEST_REGRESSOR).values

    def _read_again(self, values: pd.Series, name: str) -> Any:
        sample = self.variables[name]
        if isinstance(sample, pd.Categorical) or (name in self._declared and self.contrasts(name)):
            read_categories(values, name)
            (codes, labels), distinct = values.factorize(), pd.unique(sample)
            known = distinct.tolist()
            if unseen := [label for label in labels.tolist() if label not in known]:
                raise ValueError(
                    f"{name!r} holds {listing(unseen[:5])}, which the fit has not seen and has no "
                    f"coefficient for. Its categories include {listing(known[:12])}."
                )
            # The sample's own labels: pandas would not match 1 with True, and would use the base.
            return distinct[[known.index(label) for label in labels.tolist()]][codes]
        return read_column(values, name, LARGEST_REGRESSOR).values

    @cached_property
    def _is_row_by_row(self) -> bool:
        """Refuse a term such as I(x - x.mean()), which would mean something else in new rows."""
        trials = [(self._spec, [0]), (self._spec, [-2, -1][-len(self.X) :])]
        # A row alone is its own mean, median and minimum, which both extremes cannot be.
        coded = (v for f, used in self._uses.items() for v in used if f.expr not in (v, f"C({v})"))
        for name in dict.fromkeys(coded):
            if isinstance(values := self.variables[name], np.ndarray):
                spec = self._spec.subset(self._terms_with([name]))
                trials += [(spec, [int(row)]) for row in (values.argmin(), values.argmax())]
        for spec, rows in trials:
            part = {name: values[rows] for name, values in self.variables.items()}
            _, again = self._evaluate(spec, part, self._labels[rows])
            positions = [j for term in spec.formula for j in self._spec.term_indices[term]]
            same = np.isclose([c.values for c in again], self.X[rows][:, positions].T, 1e-9, 1e-12)
            if (moved := ~same.all(axis=1)).any():
                raise ValueError(
                    f"{again[moved.argmax()].name!r} depends on the other rows, so it has no "
                    "predictions or effects.\nUse center(x) or scale(x), which remember the "
                    "sample, or make it a column of the data."
                )
        return True

    def _evaluate(
        self, terms: Any, variables: dict[str, Any], labels: pd.Index
    ) -> tuple[Any, list[Column]]:
        """Return the recipe that formulaic keeps for making the columns again, and the columns."""
        from formulaic.errors import DataMismatchWarning, FormulaicError

        # A copy, so that no code in a formula can change the user's data.
        given = {key: variables[name] for key, name in self._terms.columns.items()}
        frame = pd.DataFrame(given, labels, copy=True)
        try:
            with (
                warnings.catch_warnings(action="error", category=DataMismatchWarning),
                np.errstate(all="ignore"),
            ):
                matrix = terms.get_model_matrix(frame, context={}, na_action="ignore")
            values = matrix.to_numpy().astype(float, casting="same_kind", copy=False).T
        except (FormulaicError, DataMismatchWarning, TypeError, ValueError) as error:
            cause = self._terms.as_written(error)
            if isinstance(error.__cause__, NameError):
                cause += f"\n{FUNCTIONS}"
            raise ValueError(f"The formula {self._text!r} cannot be worked out. {cause}") from None
        names = map(self._terms.as_written, matrix.model_spec.column_names)
        columns = [Column(name, x, labels) for name, x in zip(names, values, strict=True)]
        for column in columns:
            if (gaps := np.isnan(column.values)).any():
                raise ValueError(
                    f"{column.name!r} is missing {column.where(gaps)}, as after a lag, or the log "
                    "or root of a negative number.\nMake that term a column of the data, and then "
                    "drop those rows."
                )
            require_ordinary_numbers(column, LARGEST_REGRESSOR)
        return matrix.model_spec, columns
