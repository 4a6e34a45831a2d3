"""Formulas for expectations, none of which is found by symbolic integration.

One comes from the score's having mean zero, or from its values: a formula is fitted to eight values
of the parameter, and kept only if it matches them all.
"""

from fractions import Fraction

import numpy as np
import sympy as sp

from mletutor.symbolic.density import Array, Density
from mletutor.symbolic.evaluation import value
from mletutor.symbolic.sums import Expr, Exprs, factored, product, separate

# Its numerator times its denominator. With larger ones, some fraction is near every number.
LARGEST_FRACTION = 100_000
_CONSTANTS = (
    sp.S.One,
    *(sp.sqrt(a) for a in (sp.pi, 2 * sp.pi, 1 / sp.pi, 2 / sp.pi)),
    sp.pi**2,
    sp.pi,
    *(sp.gamma(1 + sp.Rational(1, k)) for k in (3, 4, 5)),
    1 / sp.log(2),
)


def random_parts(density: Density, terms: Exprs) -> Exprs:
    """The functions of an observation in which some terms are linear."""
    found = []
    for term in terms:
        part = separate(term, *density.random)[1]
        found += random_parts(density, list(part.args)) if part.is_Add else [part]
    return [part for part in dict.fromkeys(found) if part != 1]


def with_means(density: Density, term: Expr, means: dict[Expr, Expr]) -> Expr:
    """A term with each of its random parts replaced."""
    constant, part = separate(term, *density.random)
    if part.is_Add:
        return product(
            constant, factored(sp.Add(*[with_means(density, a, means) for a in part.args]))
        )
    return product(constant, means.get(part, part))


def from_the_score(density: Density, p: Expr) -> tuple[Expr, Expr, Expr] | None:
    """The score's one random part, with its mean and its variance. None if it has several.

    The score has mean zero, and its covariance with anything is the slope of that thing's mean.
    """
    slopes = density.derivative(p)
    parts = random_parts(density, slopes)
    if len(parts) != 1 or density.moves:
        return None
    (part,), stand_in = parts, sp.Dummy()
    score = sp.Add(*[with_means(density, term, {part: stand_in}) for term in slopes])
    mean = factored(-score.xreplace({stand_in: 0}) / score.diff(stand_in))
    variance = sp.nan if part.has(p) else factored(mean.diff(p) / score.diff(stand_in))
    return part, mean, variance


def expectation(density: Density, expr: Expr) -> Expr | None:
    """The mean of a function of one observation, or None if no formula is found."""
    (unknown,) = density.unknowns
    p = unknown.symbol
    at, means = by_quadrature(density, expr)
    if not np.isfinite(means).all():
        return None
    logarithm = _ratio(p, at, np.log(means), 1)
    guesses = [
        _power(p, at, means),
        *(_ratio(p, at, means, degree) for degree in (1, 2)),
        None if logarithm is None else sp.exp(logarithm),
    ]
    if (found := from_the_score(density, p)) and found[0] == expr:
        guesses.append(found[1])
    room = 1e-11 * density.expectation(sp.Abs(expr), {p.name: at[0]})
    for guess in guesses:
        if guess is not None and np.allclose(value(guess, {p.name: at}), means, 1e-9, room):
            return guess
    return None


def by_quadrature(density: Density, expr: Expr) -> tuple[Array, Array]:
    """Eight values of the parameter, and the mean at each. It may exist only in part of a range."""
    (unknown,) = density.unknowns
    usual = unknown.typical[0] + unknown.width * np.linspace(0, 1, 8) ** 1.01
    windows = [usual]
    if np.isinf(unknown.high) and np.isfinite(unknown.low):
        # A Pareto's tail is light enough for quadrature at one end or the other.
        windows = [usual + unknown.width, usual, unknown.low + (usual - unknown.low) / 10]
    for at in windows:
        if density.discrete and density.moves:
            at = at.round()
        means = np.array([density.expectation(expr, {unknown.name: one}) for one in at])
        if np.isfinite(means).all():
            break
    return at, means


def _simple(number: float) -> Expr | None:
    """A fraction of small numbers, perhaps times a power of ten."""
    if not np.isfinite(number):
        return None
    size = int(np.floor(np.log10(abs(number)))) if number else 0
    for power in (0, size, size - 3):
        scaled = number / 10.0**power
        fraction = Fraction(scaled).limit_denominator(200)
        is_small = abs(fraction.numerator) * fraction.denominator <= LARGEST_FRACTION
        if is_small and abs(fraction - scaled) <= 1e-7 * abs(scaled):
            return sp.Rational(fraction) * sp.Integer(10) ** power
    return None


def _power(p: Expr, at: Array, means: Array) -> Expr | None:
    slope = np.log(means[-1] / means[-2]) / np.log(at[-1] / at[-2])
    if (power := _simple(round(slope, 8))) is None:
        return sp.S.Zero
    size = float(means[-1] / at[-1] ** float(power))
    for constant in _CONSTANTS:
        multiple = _simple(size / float(constant))
        if multiple and abs(multiple * float(constant) / size - 1) < 1e-10:
            return multiple * constant * p**power
    return sp.S.Zero


def _ratio(p: Expr, at: Array, means: Array, degree: int) -> Expr | None:
    """Solve top(θ) − mean × bottom(θ) = 0 for the two polynomials' coefficients."""
    powers = np.vander(at, degree + 1)
    system = np.hstack([powers, -means[:, None] * powers])
    sizes = np.linalg.norm(system, axis=0)
    if not np.all((sizes > 0) & np.isfinite(sizes)):
        return None
    null = np.linalg.svd(system / sizes)[2][-1]
    null = np.where(np.abs(null) < 1e-8, 0, null) / sizes
    if not null[degree + 1 :].any():
        return None
    leading = null[degree + 1 + np.flatnonzero(null[degree + 1 :])[0]]
    coefficients = [_simple(float(a)) for a in null / leading]
    if None in coefficients:
        return None
    top, bottom = coefficients[: degree + 1], coefficients[degree + 1 :]
    return sp.factor(sp.Poly(top, p).as_expr() / sp.Poly(bottom, p).as_expr())
