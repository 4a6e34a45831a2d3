"""Solve a first-order condition, one line at a time."""

from dataclasses import dataclass, field

import sympy as sp

from mletutor.algebra import Values
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.sums import (
    Expr,
    Exprs,
    common_denominator,
    expanded,
    factored,
    in_means,
    is_negative,
    n,
    negated,
    product,
    separate,
    statistics,
    with_sums_split,
)


@dataclass
class Solving:
    """The equations on the way to the `roots`. Each reason has a {} for each of its formulas."""

    lines: list[tuple[Exprs, Exprs, str, Exprs]] = field(default_factory=list)
    moves: list[str] = field(default_factory=list)  # the same in outline, for a hint
    roots: Exprs = field(default_factory=list)
    last: tuple[str, Exprs] = ("", [])  # what is left to do after the last line
    power: Expr = sp.S.One  # the power of the parameter that was solved for first

    def note(self, left: Exprs, right: Exprs, reason: str, *formulas: Expr, move: str = "") -> None:
        """Add a line, unless it says the same as the one above."""
        sides = {sp.Add(*left), sp.Add(*right)}
        if not self.lines or sides != {sp.Add(*side) for side in self.lines[-1][:2]}:
            self.lines.append((left, right, reason, list(formulas)))
            if move:
                self.moves.append(move)


def solve(
    score: Exprs,
    p: Expr,
    typical: Values | None = None,
    found: dict[Expr, Expr] | None = None,
    means: bool = False,
) -> Solving:
    """Find where the score is zero. There are no roots if that cannot be done by hand.

    The divisor is arranged to be positive for the `typical` sample. `found` gives other estimates
    to substitute. With `means`, sums are divided by n.
    """
    solving = Solving()
    left = [term for term in score if not is_negative(term)]
    right = negated([term for term in score if is_negative(term)])
    if not left or not right:
        left, right = score, []
    solving.note(left, right, "set the score to zero")
    if (denominator := common_denominator(score)) != 1:
        left, right = ([product(term, denominator) for term in side] for side in (left, right))
        solving.note(left, right, "multiply by {}", denominator, move="clear the fractions")
    if any(statistic.has(p) for statistic in statistics(*left, *right)):
        left, right = (
            _in_order(_terms(with_sums_split(sp.Add(*side), p))) for side in (left, right)
        )
        if any(statistic.has(p) for statistic in statistics(*left, *right)):
            return solving
        solving.note(left, right, "split the sum", move="split the sum into sums of the data alone")
    if means:
        left, right = ([in_means(term) / n for term in side] for side in (left, right))
        solving.note(left, right, "divide by {}", n)
    for other, estimate in (found or {}).items():
        left = [
            product(*(estimate if f == other else f for f in sp.Mul.make_args(a))) for a in left
        ]
        solving.note(
            left, right, "substitute for {}", other, move="substitute from the other condition"
        )
        left = [part for term in left for part in _in_order(_terms(term))]
        solving.note(left, right, "multiply out")
    _isolate(solving, sp.Add(*left, *negated(right)), p, typical)
    return solving


def _terms(expr: Expr) -> Exprs:
    return [term for term in sp.Add.make_args(expanded(expr)) if term != 0]


def _in_order(terms: Exprs) -> Exprs:
    return sorted(terms, key=lambda term: (is_negative(term), len(term.free_symbols), str(term)))


def _by_power(gap: Expr, p: Expr) -> dict[Expr, Expr]:
    """The coefficient of each function of the parameter."""
    groups: dict[Expr, Expr] = {}
    for term in _terms(gap):
        coefficient, function = separate(term, p)
        groups[function] = groups.get(function, 0) + coefficient
    return dict(sorted(groups.items(), key=lambda group: _degree(group[0], p)))


def _degree(function: Expr, p: Expr) -> tuple[float, float, str]:
    exponent = function.as_coeff_exponent(p)[1]
    rate = sum(abs(found.args[0].as_coeff_Mul()[0]) for found in function.atoms(sp.exp))
    name = "" if function == 1 else str(function)
    return float(exponent) if exponent.is_Number else 0.0, float(rate), name


def _length(expr: Expr) -> int:
    """How many symbols a formula has."""
    return sum(part.is_Symbol for part in sp.preorder_traversal(expr))


def _isolate(solving: Solving, gap: Expr, p: Expr, typical: Values | None) -> None:
    """Solve gap = 0, if it is linear or quadratic in one function of the parameter."""
    groups = _by_power(gap, p)
    if len(groups) > 2:
        # A factor with no data in it, such as 1 + θ, is no part of the condition.
        kept = [f for f in sp.Mul.make_args(factored(gap)) if statistics(f) and f.has(p)]
        if len(kept) == 1 and len(_by_power(kept[0], p)) < len(groups):
            groups = _by_power(kept[0], p)
    lowest = next(iter(groups), sp.S.One)
    functions, coefficients = [sp.powsimp(f / lowest) for f in groups], list(groups.values())
    reason = "collect the terms in {}" if lowest == 1 else "cancel, and collect the terms in {}"
    if len(groups) == 2:
        slope, rest = coefficients[1], -coefficients[0]
        signs = set(map(is_negative, sp.Add.make_args(slope)))
        if signs == {True} or (len(signs) == 2 and typical and number(slope, typical) < 0):
            slope, rest = -slope, -rest
        forms = [product(rest, 1 / slope), factored(rest / slope)]
        if statistics(slope):
            forms.append(sp.Add(*_terms(rest / slope)))
        values = [min(forms, key=_length)]
        solving.last = ("divide by {}", [slope]) if slope != 1 else ("rearrange", [])
        if slope != 1:
            solving.note([product(slope, functions[1])], [rest], reason, p)
    elif len(groups) == 3 and sp.powsimp(functions[1] ** 2) == functions[2]:
        flip = -1 if all(map(is_negative, sp.Add.make_args(coefficients[2]))) else 1
        c, b, a = (flip * coefficient for coefficient in coefficients)
        solving.note([product(a, functions[2]), product(b, functions[1]), c], [], reason, p)
        root = sp.sqrt(sp.Add(*_terms(b**2 - 4 * a * c)))
        values = [product(-b + sign * root, 1 / product(2, a)) for sign in (1, -1)]
        solving.last = ("use the quadratic formula, and keep the root that is a maximum", [])
    else:
        return
    _invert(solving, functions[1], values, p)


def _undone(function: Expr, result: Expr, p: Expr) -> Exprs:
    """Solve function = result, where the parameter stands once, by undoing each operation."""
    if function == p:
        return [result]
    (inner,) = [part for part in function.args if part.has(p)]
    others = [part for part in function.args if part is not inner]
    if function.is_Add:
        return _undone(inner, result - sp.Add(*others), p)
    if function.is_Mul:
        return _undone(inner, result / sp.Mul(*others), p)
    if isinstance(function, sp.exp | sp.log):
        return _undone(inner, function.inverse()(result), p)
    if function.is_Pow and inner is function.exp:
        return _undone(inner, sp.log(result) / sp.log(function.base), p)
    if function.is_Pow:
        root = result ** (1 / function.exp)
        roots = [root, -root] if function.exp.is_even else [root]
        return [found for one in roots for found in _undone(inner, one, p)]
    return []


def _invert(solving: Solving, function: Expr, values: Exprs, p: Expr) -> None:
    """Find the parameter from the values of a function of it."""
    if function == p:
        solving.roots = values
        return
    if function.is_Pow and function.base == p and function.exp.is_Number:
        solving.power = function.exp
        solving.roots = [sp.Pow(v, 1 / function.exp, evaluate=False) for v in values]
        last = "take the root" if function.exp > 1 else "raise to the power {}"
    elif function.count(p) == 1 and isinstance(function, sp.exp | sp.log | sp.Pow):
        solving.roots = [root for v in values for root in _undone(function, v, p)]
        last = "undo the logarithm" if isinstance(function, sp.log) else "take logarithms"
        last = "undo the power" if function.is_Pow and function.base.has(p) else last
    else:
        return
    if len(values) == 1:
        solving.note([function], values, solving.last[0], *solving.last[1])
        solving.last = (last, [1 / solving.power])
