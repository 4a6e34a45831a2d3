"""Slips that can be made in any formula with sums in it. Each step adds its own."""

from collections.abc import Iterator

import sympy as sp

from mletutor.symbolic.answers import Slip
from mletutor.symbolic.sums import ColumnSymbol, Expr, Exprs, Mean, Total, n, product, statistics
from mletutor.symbolic.work import Work

LOST_N = "A term that is the same for every observation is added n times. A factor n is missing."
EXTRA_N = "The information already counts all n observations."
AVERAGED = "This is the average for one observation. The sample has n of them."


def changed(terms: Exprs, place: int, *new: Expr) -> Exprs:
    """The terms with `new` ones, or none, at one place."""
    return [*terms[:place], *new, *terms[place + 1 :]]


def replaced(terms: Exprs, old: Expr, new: Expr) -> Exprs:
    return [term.xreplace({old: new}) for term in terms]


def in_sums(work: Work, terms: Exprs) -> Iterator[Slip]:
    """Slips in adding over the sample."""
    for found in statistics(*terms):
        if not isinstance(found, Total):
            continue
        inner = found.args[0]
        for name, message, wrong in _outside_the_sum(work, inner):
            yield Slip(name, message, replaced(terms, found, wrong))
        message = "A mean stands where a sum belongs. The sum is n times the mean."
        yield Slip("a mean for a sum", message, replaced(terms, found, found / n))
        message = "A sum already adds all n observations, so it is not multiplied by n again."
        yield Slip("an extra n", message, replaced(terms, found, n * found))


def with_n_for_a_sum(work: Work, terms: Exprs) -> Iterator[Slip]:
    for found in statistics(*terms):
        message = f"n stands where the sum of {work.quoted(found.args[0])} belongs."
        yield Slip("n for a sum", message, replaced(terms, found, n))


def in_another_parameter(work: Work, terms: Exprs) -> Iterator[Slip]:
    """A formula remembered from a book that writes the density another way."""
    unknown = work.focus
    p, name = unknown.symbol, work.quoted(unknown.symbol)
    if (unknown.low, unknown.high) == (0, 1):
        message = f"{name} and 1 − {name} have changed places. Look at the density again."
        yield Slip("the complement", message, replaced(terms, p, 1 - p))
    elif unknown.low == 0 and not work.has_several:
        message = f"This has 1/{name} in place of {name}. Look at the density again."
        yield Slip("the other parameterisation", message, replaced(terms, p, 1 / p))


def _outside_the_sum(work: Work, inner: Expr) -> Iterator[tuple[str, str, Expr]]:
    """The sum of a function, taken for that function of the sum or of the mean."""
    columns = sorted(inner.atoms(ColumnSymbol), key=str)
    if inner.is_Symbol:
        return
    shown = work.quoted(inner)
    if isinstance(inner, sp.log):
        name = "the log of a sum"
        message = f"The sum of {shown} is not the log of a sum or a mean. Take logs, then add."
    elif inner.is_Pow and inner.exp == 2:
        name = "the square of a sum"
        message = f"The sum of {shown} is not the square of a sum or a mean. Square, then add."
    elif inner.is_Add and all(len(term.atoms(ColumnSymbol)) < 2 for term in inner.args):
        name, message = "the lost n", LOST_N
    else:
        name = "a function of the sum"
        message = f"Work out {shown} for each observation, and then add. You added first."
    for statistic, times in ((Total, 1), (Mean, n), (Mean, 1)):
        yield name, message, times * inner.xreplace({a: statistic(a) for a in columns})
    if isinstance(inner, sp.Pow | sp.log | sp.Abs) and inner.args[0].is_Add:
        for times in (1, n):
            yield name, message, times * inner.func(Total(inner.args[0]) / times, *inner.args[1:])
    if len(columns) == 1 and len(inner.free_symbols) == 1:
        is_square = inner.is_Pow and inner.exp == 2 and (inner.base - columns[0]).is_number
        if is_square and work.density.support[0] == -sp.oo:
            message = f"The sum should be of {shown}, and yours has the sample mean in it."
            yield "the wrong sum", message, Total((columns[0] - Mean(columns[0])) ** 2)
        message = f"The sum should be of {shown}, and yours is of {columns[0]} itself."
        yield "the wrong sum", message, Total(columns[0])
        if isinstance(inner, sp.Pow | sp.log | sp.Abs):
            simpler = inner.func(columns[0], *inner.args[1:])
            message = f"The sum should be of {shown}, and yours is of {work.quoted(simpler)}."
            yield "the wrong sum", message, Total(simpler)


def in_a_bracket(term: Expr) -> Iterator[tuple[str, str, Expr]]:
    """Slips in a factor such as n − Σx."""
    for factor in sp.Mul.make_args(term):
        for part in factor.args if factor.is_Add and factor.has(Total) else ():
            bare = part.as_content_primitive()[1]
            changes = [
                ("a dropped term", "part of a bracket is missing", 0),
                ("the sign", "a sign inside a bracket is wrong", -part),
                ("a wrong factor", "a constant inside a bracket is lost", bare),
            ]
            for name, words, new in changes:
                if new != part:
                    yield name, words, term.xreplace({factor: factor - part + new})


def in_terms(work: Work, terms: Exprs, sources: list[str]) -> Iterator[Slip]:
    """Slips in one term. `sources` says where each term comes from."""
    for place, (term, source) in enumerate(zip(terms, sources, strict=True)):
        if term.has(n):
            lost = term.xreplace({n: sp.S.One})
            yield Slip("the lost n", LOST_N, changed(terms, place, lost))
        if len(terms) > 1:
            message = f"The term that comes from {source} has the wrong sign."
            yield Slip("the sign", message, changed(terms, place, product(-1, term)))
            message = f"The term that comes from {source} is missing."
            yield Slip("a dropped term", message, changed(terms, place))
        for name, words, wrong in in_a_bracket(term):
            message = f"In the term that comes from {source}, {words}."
            yield Slip(name, message, changed(terms, place, wrong))
        size = abs(term.as_coeff_Mul()[0])
        for factor in dict.fromkeys([size, size.p, sp.Rational(1, size.q)]) if size != 1 else ():
            message = f"The term that comes from {source} has lost a constant factor."
            lost = product(term, 1 / sp.S(factor))
            yield Slip("a wrong factor", message, changed(terms, place, lost))
