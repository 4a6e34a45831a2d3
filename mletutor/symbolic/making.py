"""Make one version of a problem from its recipe."""

import zlib
from functools import lru_cache

import numpy as np
import sympy as sp

from mletutor.algebra.key import Key, Point
from mletutor.symbolic.corners import derive_with_corners
from mletutor.symbolic.density import Density
from mletutor.symbolic.edges import derive_moving
from mletutor.symbolic.further import add_further_steps
from mletutor.symbolic.instance import density_of, function_of, symbols_of
from mletutor.symbolic.notation import Notation
from mletutor.symbolic.observed import columns_of, size_of
from mletutor.symbolic.question import AS_TYPED, abbreviations, filled, may_type, question_text
from mletutor.symbolic.recipe import Recipe
from mletutor.symbolic.regular import derive_regular
from mletutor.symbolic.sampling import Sample, Sampler
from mletutor.symbolic.several import derive_several
from mletutor.symbolic.sums import Expr
from mletutor.symbolic.typed import typed
from mletutor.symbolic.work import NOT_REGULAR, Work

FAR, CLOSE = 1e12, 1e-7  # how far towards an infinite end, and how close to a finite one


@lru_cache(maxsize=256)
@np.errstate(all="ignore")
def make(
    recipe: Recipe, seed: int, is_typed: bool = False
) -> tuple[Key, dict[str, str], list[str]]:
    """A version's key, each step's lines as they would be typed, and its notes on typing.

    If a student `is_typed` it, its constants keep their names and no sample is drawn for it.
    """
    # Unlike `default_rng`, this gives the same numbers in every release of NumPy.
    rng = np.random.RandomState([seed % 2**32, seed >> 32, zlib.crc32(recipe.name.encode())])
    symbols = symbols_of(recipe, seed, rng)
    work = _begin(recipe, symbols, rng, is_typed)
    _derive(work)
    defined = {name: symbols[name] for name in recipe.constants if is_typed} | work.defined
    key = Key(
        id=recipe.name,
        seed=seed,
        title=recipe.title,
        question=question_text(work, filled(recipe.story, symbols)),
        parameters=[unknown.name for unknown in work.density.unknowns],
        defined={name: typed(expr) for name, expr in defined.items()},
        points=[_point(sample) for sample in work.points],
        extremes=_extremes(work.density, _point(work.points[0])),
        steps=work.steps,
        not_offered=work.not_offered,
    )
    if work.sample:
        key["sample"] = _point(work.sample)
    if work.is_given:
        key["sample_is_given"] = True
    if work.support:
        key["support"] = work.support
    return key, work.lines, [may_type(work), AS_TYPED]


def _begin(
    recipe: Recipe, symbols: dict[str, Expr], rng: np.random.RandomState, is_typed: bool
) -> Work:
    """Read and test the recipe, and draw its samples."""
    density = density_of(recipe, symbols)
    function, columns = function_of(recipe, symbols), columns_of(recipe, density)
    size = size_of(recipe, columns)
    constants = {name: float(symbols[name]) for name in recipe.constants}
    sampler = Sampler(recipe, density, constants, rng)
    samples, asked = sampler.for_comparing(size), None
    if columns:
        asked = sampler.given(columns)
    elif not is_typed and size is None:
        asked = sampler.for_a_calculator()
    samples = [sampler.without_a_round_mean(sample) for sample in samples]
    index = "t" if any(column.endswith("lag") for column in recipe.columns) else "i"
    notation = Notation(density.factors, density.categories, index)
    defined = abbreviations(density)
    return Work(
        recipe, density, notation, sampler, samples, asked, bool(columns), defined, function
    )


def _derive(work: Work) -> None:
    density = work.density
    corners = sp.Tuple(*density.logs).atoms(sp.Abs)
    if len(density.unknowns) > 1:
        derive_several(work)
    elif density.moves:
        derive_moving(work)
    elif any(corner.has(*density.symbols) for corner in corners):
        derive_with_corners(work)
    else:
        derive_regular(work)
    if "curvature" not in work.lines:
        work.decline(NOT_REGULAR, "score", "curvature", "information", "se")
    if work.sample is None:
        work.decline("It needs a sample: give data.", "estimate", "se", "interval")
    if not work.roots:
        work.decline("No formula was found for it.", "estimator", "estimate")
    work.decline(NOT_REGULAR, "interval")
    add_further_steps(work)


def _point(sample: Sample) -> Point:
    columns = {name: column.tolist() for name, column in sample.columns.items()}
    return Point(values={**columns, **(sample.away or sample.estimate)}, estimate=sample.estimate)


def _extremes(density: Density, point: Point) -> list[dict[str, float | list[float]]]:
    """The point's data at each end of the support or all in one category, and its parameters'."""
    if density.categories:
        ends = [density.indicators(np.array(row)) for row in range(len(density.categories))]
    else:  # an end that moves with the parameter may be anywhere
        ends = [
            {density.outcome.name: far if end.free_symbols else float(end)}
            for end, far in zip(density.support, (-np.inf, np.inf), strict=True)
        ]
    ends += [{one.name: end} for one in density.unknowns for end in (one.low, one.high)]
    return [{name: _close_to(one[name], point["values"][name]) for name in one} for one in ends]


def _close_to(end: float, values: float | list[float]) -> float | list[float]:
    """The values moved almost to an end. They stay apart, so that their variance is not 0."""
    if np.isinf(end):
        return (np.sign(end) * FAR * (1 + np.abs(values))).tolist()
    return (end + CLOSE * (np.array(values) - end)).tolist()
