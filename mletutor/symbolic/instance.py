"""Read a recipe with one version's letters and constants."""

import math
from numbers import Real

import numpy as np
import sympy as sp

from mletutor.symbolic.density import NOT_NORMAL, Density, Unknown
from mletutor.symbolic.reading import Reader
from mletutor.symbolic.recipe import End, Parameter, Recipe
from mletutor.symbolic.scale import at_its_own_scale, usual_values
from mletutor.symbolic.sums import ColumnSymbol, Expr
from mletutor.symbolic.validity import require_a_density, with_real_logarithms


def symbols_of(recipe: Recipe, seed: int, rng: np.random.RandomState) -> dict[str, Expr]:
    """What each name in the recipe stands for in this version. Version 0 keeps its letters."""
    symbols = {
        name: sp.Rational(str(options[rng.randint(len(options))]))
        for name, options in recipe.constants.items()
    }
    turn = int(rng.randint(1000)) if seed else 0  # shared, so that α and β become β₀ and β₁
    for parameter in recipe.parameters:
        letters, low = parameter.letters.split(), parameter.range[0]
        sign = {"positive": True} if low is not None and low >= 0 else {"real": True}
        symbols[parameter.name] = sp.Symbol(letters[turn % len(letters)], **sign)
    for name in [*recipe.given, *recipe.columns, *recipe.categories, *recipe.table]:
        is_positive = name in recipe.given and recipe.given[name][0] > 0
        symbols[name] = ColumnSymbol(name, **{"positive" if is_positive else "real": True})
    if not recipe.categories and not recipe.table:
        low = _end(recipe.support[0], -sp.oo, Reader(symbols))
        sign = {"positive" if low.is_nonnegative and not recipe.discrete else "real": True}
        symbols[recipe.outcome] = ColumnSymbol(recipe.outcome, **sign)
    return symbols


def _end(end: End, otherwise: Expr, reader: Reader) -> Expr:
    if isinstance(end, str):
        return reader.formula(end)
    return otherwise if end is None or math.isinf(end) else sp.Rational(str(end))


def density_of(recipe: Recipe, symbols: dict[str, Expr]) -> Density:
    """The density, or a `ValueError` if the formula is none."""
    density = _as_written(recipe, symbols)
    if not (recipe.draw or recipe.as_written):
        if len(density.unknowns) == 1 and not (density.moves or recipe.parameters[0].typical):
            density = at_its_own_scale(density)
        density = with_real_logarithms(density)
        require_a_density(density)
    null, unknown = recipe.null, density.unknowns[0]
    if null is not None and not (isinstance(null, Real) and unknown.low < null < unknown.high):
        raise ValueError(f"null must be a number inside the range of {unknown.name}.")
    return density


def function_of(recipe: Recipe, symbols: dict[str, Expr]) -> Expr | None:
    """The function of the parameter that is to be estimated too, if there is one."""
    if recipe.of is None:
        return None
    if not isinstance(recipe.of, str):
        raise ValueError('Give the function as text, in quotes, such as of="1 / theta".')
    function = _without_data(symbols).formula(recipe.of)
    if not function.free_symbols:
        raise ValueError(f"of={recipe.of!r} does not depend on the parameter.")
    return function


def _without_data(symbols: dict[str, Expr]) -> Reader:
    return Reader({name: a for name, a in symbols.items() if not isinstance(a, ColumnSymbol)})


def _as_written(recipe: Recipe, symbols: dict[str, Expr]) -> Density:
    ends = _without_data(symbols)
    categories = [symbols[name] for name in [*recipe.categories, *recipe.table]]
    outcomes = list(recipe.table.values())
    if isinstance(recipe.density, str):
        factors = Reader(symbols).factors(recipe.density)
    else:
        factors = ends.table(dict(zip(categories, map(str, recipe.density.values()), strict=True)))
    if len(recipe.parameters) > 1 and categories:
        raise ValueError(NOT_NORMAL)
    return Density(
        factors=factors,
        outcome=categories[0] if categories else symbols[recipe.outcome],
        support=(_end(recipe.support[0], -sp.oo, ends), _end(recipe.support[1], sp.oo, ends)),
        unknowns=[_unknown(a, symbols[a.name], recipe) for a in recipe.parameters],
        discrete=recipe.discrete or bool(categories),
        given=dict(recipe.given),
        categories=categories,
        labels=outcomes if all(isinstance(one, Real) for one in outcomes) else [],
    )


def _unknown(parameter: Parameter, symbol: Expr, recipe: Recipe) -> Unknown:
    low = -math.inf if parameter.range[0] is None else float(parameter.range[0])
    high = math.inf if parameter.range[1] is None else float(parameter.range[1])
    is_whole = recipe.discrete and any(isinstance(end, str) for end in recipe.support)
    typical = parameter.typical or usual_values(low, high, is_whole)
    return Unknown(symbol, low, high, typical, parameter.role)
