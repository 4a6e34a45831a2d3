"""Formulas over a sample, kept as lists of terms in the order that a hand would write them.

SymPy merges terms and multiplies brackets out as it goes. These few operations do neither.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from typing import Any

import sympy as sp

Expr = Any
Exprs = list[Expr]

n = sp.Symbol("n", positive=True)
_LOW_POWER = 6
# A problem's steps, its slips and its other versions meet the same few formulas again and again.
memoized = lru_cache(maxsize=20_000, typed=True)


class ColumnSymbol(sp.Symbol):
    """A symbol with one value for each observation."""


class Statistic(sp.Function):
    """One number made from all the observations' values of its argument."""

    is_commutative = True


class Total(Statistic):
    """Σ."""


class Mean(Statistic):
    """Σ over n."""


class Product(Statistic):
    """∏."""


class Largest(Statistic):
    """The sample maximum."""


class Smallest(Statistic):
    """The sample minimum."""


class Median(Statistic):
    """The sample median."""


class Larger(sp.Function):
    """The larger of two numbers."""

    is_commutative = True


class Smaller(sp.Function):
    """The smaller of two numbers."""

    is_commutative = True


@memoized
def product(*factors: Expr) -> Expr:
    """Multiply, leaving a number outside a bracket."""
    parts = [part for factor in factors for part in sp.Mul.make_args(sp.S(factor))]
    more, rest = sp.Mul(*[part for part in parts if not part.is_Number]).as_coeff_Mul()
    number = sp.Mul(more, *[part for part in parts if part.is_Number])
    if rest.is_Add and number not in (0, 1):
        return sp.Mul(number, rest, evaluate=False)
    return number * rest


def is_negative(term: Expr) -> bool:
    """Whether a term is written with a minus sign."""
    return bool(term.as_coeff_Mul()[0] < 0)


def negated(terms: Exprs) -> Exprs:
    """Change every sign."""
    return [product(-1, term) for term in terms]


@memoized
def separate(term: Expr, *symbols: Any) -> tuple[Expr, Expr]:
    """The factors of a term that hold none of `symbols`, and the factors that do."""
    factors = sp.Mul.make_args(term)
    free = [factor for factor in factors if not factor.has(*symbols)]
    return product(*free), product(*[factor for factor in factors if factor.has(*symbols)])


def holds_a_parameter(expr: Expr) -> bool:
    """Whether any symbol is neither a column nor n."""
    return any(not isinstance(symbol, ColumnSymbol) and symbol != n for symbol in expr.free_symbols)


@memoized
def total(term: Expr) -> Expr:
    """Add one observation's term over the sample, taking constants outside the sum."""
    constant, varying = separate(term, ColumnSymbol)
    if varying == 1:
        return product(n, constant)
    if varying.is_Add and not holds_a_parameter(varying):
        return product(constant, sp.Add(*map(total, varying.args)))
    return product(constant, Total(varying))


def totals(terms: Iterable[Expr]) -> Exprs:
    """Add each term over the sample."""
    return [total(term) for term in terms]


def multiplied_out(expr: Expr) -> Exprs:
    """Multiply out the brackets of one observation's formula, but none in a denominator."""
    if expr.is_Add:
        return [term for part in expr.args for term in multiplied_out(part)]
    if expr.is_Mul:
        parts = [multiplied_out(factor) for factor in expr.args]
    elif expr.is_Pow and expr.base.is_Add and expr.exp in (2, 3, 4):
        parts = [multiplied_out(expr.base)] * int(expr.exp)
    elif isinstance(expr, sp.exp | sp.log):
        return list(sp.Add.make_args(sp.expand_log(sp.expand_power_exp(expr), deep=False)))
    else:
        return [expr]
    terms = reduce(lambda left, right: [a * b for a in left for b in right], parts)
    return list(sp.Add.make_args(sp.Add(*terms)))


def with_sums_split(expr: Expr, *parameters: Expr) -> Expr:
    """Split every sum that holds one of `parameters` into sums of the data alone, if it can be."""
    sums = [found for found in expr.atoms(Total) if found.has(*parameters)]
    return expr.xreplace({found: sp.Add(*totals(multiplied_out(found.args[0]))) for found in sums})


def statistics(*exprs: Expr) -> Exprs:
    """The sums in some formulas, in an order that is the same in every process."""
    found = {statistic for expr in exprs for statistic in expr.atoms(Statistic)}
    return sorted(found, key=sp.default_sort_key)


def masked(operation: Callable[[Expr], Expr], expr: Expr) -> Expr:
    """Apply one of SymPy's operations without letting it see inside the sums, or ln 9."""
    hidden = [*statistics(expr), *sorted((a for a in expr.atoms(sp.log) if a.is_number), key=str)]
    masks = {found: sp.Symbol(f"_{place}") for place, found in enumerate(hidden)}
    meanings = {mask: found for found, mask in masks.items()}
    for place, (unit, powers) in enumerate(_exponentials(expr).items()):
        mask = sp.Symbol(f"_e{place}", positive=True)
        masks |= {found: mask**power for found, power in powers.items()}
        meanings[mask] = unit
    return operation(expr.xreplace(masks)).xreplace(meanings)


def _exponentials(expr: Expr) -> dict[Expr, dict[Expr, Expr]]:
    """Each exponential with a large number in it, as a low power of one that it shares.

    SymPy takes exp(−1000/θ) for a polynomial of degree 1000 in exp(−1/θ).
    """
    groups: dict[Expr, dict[Expr, Expr]] = {}
    for found in sorted(expr.atoms(sp.exp), key=str):
        if any(abs(a.p) > _LOW_POWER for a in found.atoms(sp.Rational)):
            size, rest = found.args[0].as_coeff_Mul()
            groups.setdefault(sp.sign(size) * rest, {})[found] = abs(size)
    units = {}
    for rest, sizes in groups.items():
        unit = reduce(sp.gcd, sizes.values())
        if max(sizes.values()) <= _LOW_POWER * unit:
            units[sp.exp(unit * rest)] = {found: size / unit for found, size in sizes.items()}
        else:
            units |= {found: {found: sp.S.One} for found in sizes}
    return units


@memoized
def factored(expr: Expr) -> Expr:
    """One fraction, in its lowest terms."""
    return masked(sp.factor, expr)


def expanded(expr: Expr) -> Expr:
    """With its brackets multiplied out."""
    return masked(lambda a: sp.expand(a, log=False, power_exp=False), expr)


@memoized
def simplest(expr: Expr) -> Expr:
    """A formula as it stands, factored or multiplied out, whichever is shortest."""
    return min(factored(expr), expanded(expr), expr, key=sp.count_ops)


def in_means(expr: Expr) -> Expr:
    """Write each sum as n times a mean."""
    return expr.xreplace({found: n * Mean(*found.args) for found in expr.atoms(Total)})


def in_totals(expr: Expr) -> Expr:
    """Write each mean as a sum over n."""
    return expr.xreplace({found: Total(*found.args) / n for found in expr.atoms(Mean)})


@memoized
def chain_rule(factor: Expr, parameter: Expr) -> tuple[Expr, Expr]:
    """The outer and the inner derivative of one factor."""
    if factor.is_Pow and not factor.exp.has(parameter):
        outer = product(factor.exp, factor.base ** (factor.exp - 1))
    elif isinstance(factor, sp.log) and not isinstance(factor.args[0], sp.gamma):
        outer = 1 / factor.args[0]
    elif isinstance(factor, sp.exp):
        outer = factor
    else:
        return factor.diff(parameter), sp.S.One
    inner = derivative(list(sp.Add.make_args(factor.args[0])), parameter)
    return outer, inner[0] if len(inner) == 1 else sp.Add(*inner)


Rule = Callable[[Expr, Expr], tuple[Expr, Expr]]


def common_denominator(terms: Iterable[Expr]) -> Expr:
    """The least that clears every term's fraction."""
    powers: dict[Expr, Expr] = {}
    whole = 1
    for term in terms:
        for factor in sp.Mul.make_args(term):
            if factor.is_Rational:
                whole = sp.ilcm(whole, factor.q)
            elif factor.is_Pow and factor.exp.is_Number and factor.exp < 0:
                powers[factor.base] = max(powers.get(factor.base, 0), -factor.exp)
    return product(whole, *[base**power for base, power in powers.items()])


@memoized
def _as_one_fraction(*terms: Expr) -> Expr:
    bottom = common_denominator(terms)
    top = sp.Add(*[product(term, bottom) for term in terms])
    forms = top, sp.expand(top, log=False, power_exp=False)
    top = min(map(sp.factor_terms, forms), key=sp.count_ops)
    return product(top, *[1 / factor for factor in sp.Mul.make_args(bottom)])


def derivative(terms: Exprs, parameter: Expr, rule: Rule = chain_rule) -> Exprs:
    """Differentiate one observation's terms. A faulty `rule` makes a student's slip."""
    found = []
    for term in terms:
        factors = sp.Mul.make_args(term)
        parts = [
            product(*factors[:place], *rule(factor, parameter), *factors[place + 1 :])
            for place, factor in enumerate(factors)
            if factor.has(parameter)
        ]
        found += [_as_one_fraction(*parts)] if len(parts) > 1 else parts
    return [term for term in found if term != 0]
