"""Work a formula out in numbers."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from mletutor.algebra import Values
from mletutor.symbolic.sums import (
    Expr,
    Exprs,
    Larger,
    Largest,
    Mean,
    Median,
    Product,
    Smaller,
    Smallest,
    Statistic,
    Total,
    memoized,
)

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(np.add, terms),
    sp.Mul: lambda *factors: reduce(np.multiply, factors),
    sp.Pow: np.power,
    sp.exp: np.exp,
    sp.log: np.log,
    sp.Abs: np.abs,
    sp.sign: np.sign,
    sp.gamma: special.gamma,
    sp.loggamma: special.gammaln,
    sp.polygamma: lambda order, z: special.polygamma(int(order), z) if order else special.psi(z),
    sp.factorial: lambda z: special.gamma(z + 1),
    sp.binomial: special.binom,
    Larger: np.maximum,
    Smaller: np.minimum,
}
_STATISTICS: dict[Any, Callable[..., Any]] = {
    Total: np.sum,
    Mean: np.mean,
    Product: np.prod,
    Largest: np.max,
    Smallest: np.min,
    Median: np.median,
}


@memoized
def _as_float(constant: Expr) -> float:
    return float(constant) if constant.is_extended_real else np.nan


def value(expr: Expr, values: Values) -> Any:
    """Work a formula out. Observations lie along the last axis, which a statistic keeps."""
    if expr.is_Symbol:
        return values[expr.name]
    if expr.is_Atom:
        return _as_float(expr)
    if isinstance(expr, sp.log) and isinstance(expr.args[0], sp.factorial | sp.gamma):
        inner = expr.args[0]  # whose own value soon overflows
        shift = 1 if isinstance(inner, sp.factorial) else 0
        return special.gammaln(value(inner.args[0], values) + shift)
    if isinstance(expr, sp.log) and isinstance(expr.args[0], sp.binomial):
        m, x = (value(argument, values) for argument in expr.args[0].args)
        return special.gammaln(m + 1) - special.gammaln(x + 1) - special.gammaln(m - x + 1)
    arguments = [value(argument, values) for argument in expr.args]
    if isinstance(expr, Statistic):
        return _STATISTICS[expr.func](np.atleast_1d(arguments[0]), axis=-1, keepdims=True)
    if expr.func not in _FUNCTIONS:
        return np.nan * arguments[0]
    return _FUNCTIONS[expr.func](*arguments)


def number(formula: Expr | Exprs, values: Values) -> float:
    """The one value of a formula about the whole sample."""
    terms = formula if isinstance(formula, list) else [formula]
    return float(sum(np.ravel(value(term, values))[0] for term in terms))


def signs_of(terms: Exprs, values: Values) -> set[int]:
    """The signs that a sum of terms takes, where they cannot be put down to rounding."""
    parts = [value(term, values) for term in terms]
    room = 1e-9 * sum(map(np.abs, parts))
    return {sign for sign in (-1, 1) if np.any(sign * sum(parts) > room)}
