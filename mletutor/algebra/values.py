"""Work a tree out, for given data and parameters."""

import math
from collections.abc import Callable
from typing import Any

Tree = tuple["Any", ...]  # in quotes, since the page does not load `typing`
Values = dict[str, "Any"]  # a number for each name, and a list for each column

NAN = float("nan")
ZERO = ("number", "0")
LEAVES = ("number", "name", "column", "hat")


def _polygamma(order: int, x: float) -> float:
    """ψ or ψ′: step up to where their asymptotic series hold to twelve digits."""
    if x <= 0:
        return NAN
    steps = 0.0
    while x < 20:
        steps += 1 / x**2 if order else -1 / x
        x += 1
    if order:
        return steps + 1 / x + 1 / (2 * x**2) + 1 / (6 * x**3) - 1 / (30 * x**5) + 1 / (42 * x**7)
    return steps + math.log(x) - 1 / (2 * x) - 1 / (12 * x**2) + 1 / (120 * x**4) - 1 / (252 * x**6)


def _binom(m: float, x: float) -> float:
    return math.exp(_lngamma(m + 1) - _lngamma(x + 1) - _lngamma(m - x + 1))


def _median(column: list[float]) -> float:
    ordered, size = sorted(column), len(column)
    return (ordered[(size - 1) // 2] + ordered[size // 2]) / 2


def _gamma(x: float) -> float:
    """Brython's own fails at some negative numbers, so it is asked only for positive ones."""
    if x > 0:
        return math.gamma(x)
    return NAN if x == math.floor(x) else math.pi / (math.sin(math.pi * x) * math.gamma(1 - x))


def _lngamma(x: float) -> float:
    return math.lgamma(x) if x > 0 else math.log(_gamma(x))


_OPERATIONS: dict[str, Callable[..., float]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "^": math.pow,
    "neg": lambda a: -a,
    "ln": math.log,
    "log10": math.log10,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "abs": abs,
    "factorial": lambda x: _gamma(x + 1),
    "gamma": _gamma,
    "lngamma": _lngamma,
    "digamma": lambda x: _polygamma(0, x),
    "trigamma": lambda x: _polygamma(1, x),
    "binom": _binom,
    "larger": max,
    "smaller": min,
}
TOTALS: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "mean": lambda column: sum(column) / len(column),
    "prod": math.prod,
    "max": max,
    "min": min,
    "median": _median,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}


def evaluate(tree: Tree, values: Values) -> Any:
    """A number, or a list if an observation stands outside every sum. NaN where there is none.

    `values` must hold "n" if the tree has a sum.
    """
    try:
        return _evaluate(tree, values)
    except (ArithmeticError, ValueError):
        return NAN


def _evaluate(tree: Tree, values: Values) -> Any:
    operation = tree[0]
    if operation == "number":
        return float(tree[1])
    if operation in LEAVES:
        return values[tree[1]] if tree[1] in values else _CONSTANTS[tree[1]]
    if operation == "ln" and tree[1][0] == "factorial":  # 171! is too large for a float
        return _evaluate(("lngamma", ("+", tree[1][1], ("number", "1"))), values)
    a = _evaluate(tree[1], values)
    if operation in TOTALS:
        return TOTALS[operation](a if isinstance(a, list) else [a] * int(values["n"]))
    function = _OPERATIONS[operation]
    if len(tree) == 2:
        return [function(one) for one in a] if isinstance(a, list) else function(a)
    b = _evaluate(tree[2], values)
    if not isinstance(a, list):
        return [function(a, one) for one in b] if isinstance(b, list) else function(a, b)
    if not isinstance(b, list):
        return [function(one, b) for one in a]
    return [function(a[i], b[i]) for i in range(len(a))]
