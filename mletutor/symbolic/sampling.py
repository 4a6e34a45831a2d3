"""The samples on which a problem's formulas are confirmed, compared and worked."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from mletutor.algebra import Values
from mletutor.symbolic.density import Array, Density, Unknown
from mletutor.symbolic.evaluation import number
from mletutor.symbolic.observed import MOST_WRITTEN_OUT
from mletutor.symbolic.recipe import Recipe
from mletutor.symbolic.sums import Expr, totals

SIZES = (5, 7, 8, 11)
TRIES = 60
# Rare events need more observations before a sample says anything. Each is tried 20 times.
GROWTH = (1, 3, 5, 30, 300)


@dataclass
class Sample:
    """Data, the estimates from them, and other values of the parameters."""

    columns: Values
    estimate: dict[str, float]
    away: dict[str, float] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of observations."""
        return len(next(iter(self.columns.values())))

    def at(self, parameters: Values) -> Values:
        """The data with the estimates, or with these `parameters` in their place."""
        return {**self.columns, "n": float(self.size), **self.estimate, **parameters}


def is_the_maximum(formula: Expr, unknown: Unknown, samples: list[Sample]) -> bool:
    """Whether a formula gives the numerical maximum of every sample."""
    return all(
        math.isclose(
            number(formula, sample.at({})),
            sample.estimate[unknown.name],
            rel_tol=1e-5,
            abs_tol=1e-5 * unknown.width,
        )
        for sample in samples
    )


class Sampler:
    """Draws samples whose maximum lies inside the parameters' ranges.

    What a seed makes rests on the order of the draws: `for_comparing`, then `for_a_calculator`.
    """

    def __init__(
        self, recipe: Recipe, density: Density, constants: Values, rng: np.random.RandomState
    ) -> None:
        self.recipe, self.density, self.constants, self.rng = recipe, density, constants, rng

    def for_comparing(self, size: int | None) -> list[Sample]:
        """Samples, each with values of the parameters away from its estimates.

        They have the question's `size` if it has one, so that the number may stand for n.
        """
        if size and size <= MOST_WRITTEN_OUT:
            samples = [self._search([size] * TRIES, is_small=False) for _ in SIZES]
            if all(samples):
                return list(filter(None, samples))
        return [self._sample(size, is_small=False) for size in SIZES]

    def for_a_calculator(self) -> Sample:
        """A few round numbers."""
        if self.density.categories:
            return self._sample(int(self.rng.randint(30, 81)), is_small=True)
        is_long = self.density.discrete and not self.density.given and not self.recipe.draw
        return self._sample(
            int(self.rng.randint(7, 11) if is_long else self.rng.randint(5, 7)), True
        )

    def without_a_round_mean(self, sample: Sample) -> Sample:
        """A sample in which Σx is no multiple of n/2, where slips coincide or divide by zero."""

        def is_wanted(one: Sample) -> bool:
            return bool(2 * one.columns[self.density.outcome.name].sum() % one.size)

        if is_wanted(sample) or sample.size < 3:
            return sample
        return self.such_that(is_wanted, sample.size) or sample

    def given(self, columns: Values) -> Sample:
        """The question's own sample, whose maximum may be at an end of the range."""
        typical = self._typical()
        if estimate := self._estimate(columns, typical):
            return Sample(columns, estimate)
        *others, unknown = self.density.unknowns
        if not others:
            # The values that the data allow may all lie between two of those that were tried.
            for limit, is_least in self.density.limits(typical):
                if is_least:
                    unknown = replace(unknown, low=max(unknown.low, number(limit, columns)))
                else:
                    unknown = replace(unknown, high=min(unknown.high, number(limit, columns)))
            heights = self.density.log({**columns, unknown.name: unknown.across()}).sum(axis=-1)
            heights = heights[np.isfinite(heights)]
            if not len(heights) or unknown.low > unknown.high:
                raise ValueError(f"No value of {unknown.name} in its range could give these data.")
            best = self.density.maximiser(columns, unknown)
            if best is None:
                best = unknown.low if heights[0] > heights[-1] else unknown.high
            if math.isfinite(best):
                return Sample(columns, {unknown.name: best})
        raise ValueError("The likelihood of these data has no maximum, so there is no estimate.")

    def such_that(self, is_wanted: Callable[[Sample], bool], size: int) -> Sample | None:
        """Another sample for comparing, if one that is wanted soon turns up."""
        found = (self._search([size] * 5, is_small=False) for _ in range(TRIES // 2))
        return next((sample for sample in found if sample and is_wanted(sample)), None)

    def beyond(self, end: float, root: Expr, size: int) -> Sample | None:
        """A sample for which `root` lies past an end of the range, and the maximum at that end."""
        (unknown,) = self.density.unknowns
        inwards = 1e-6 * (unknown.typical[0] - end)
        for _ in range(TRIES // 2):
            columns = self._columns({unknown.name: end + inwards}, size, is_small=False)
            sample = Sample(columns, {unknown.name: end})
            values = sample.at({})
            is_past = 1e3 < (end - number(root, values)) / inwards < math.inf
            if not is_past or not np.isfinite(self.density.log(values)).all():
                continue
            if self.density.maximiser(values, unknown) is None and self._choose_away(sample):
                return sample
        return None

    def _typical(self) -> dict[str, float]:
        values = {
            a.name: round(self.rng.uniform(*a.typical), max(6, 4 - int(math.log10(a.width))))
            for a in self.density.unknowns
        }
        is_whole = self.density.discrete and self.density.moves
        return {name: float(round(one)) for name, one in values.items()} if is_whole else values

    def _sample(self, size: int, is_small: bool) -> Sample:
        if sample := self._search([size * times for times in GROWTH for _ in range(20)], is_small):
            return sample
        raise ValueError(
            "The likelihood has no peak inside the parameter's range, for samples from this "
            "density. Does the density really change with the parameter, over that range?"
        )

    def _search(self, sizes: list[int], is_small: bool) -> Sample | None:
        for size in sizes:
            truth = self._typical()
            columns = self._columns(truth, size, is_small)
            if self.recipe.table:
                columns = self._with_every_outcome(columns)
            if not np.isfinite(self.density.log({**columns, **truth})).all():
                continue
            if size > 1 and any(len(set(column)) == 1 for column in columns.values()):
                continue
            if is_small and self._is_rounded_to_an_end(columns, truth):
                continue
            sample = Sample(columns, self._estimate(columns, truth))
            if sample.estimate and self._separates_slips(sample, is_small):
                return sample
        return None

    def _with_every_outcome(self, columns: Values) -> Values:
        """Begin with one of each, since a formula could lose an outcome that is never seen."""
        each = self.density.outcomes({}, 0)
        return {
            name: np.concatenate([each[name], column])[: len(column)]
            for name, column in columns.items()
        }

    def _is_rounded_to_an_end(self, columns: Values, truth: dict[str, float]) -> bool:
        """A question that says x > 0 must not then give a 0."""
        density = self.density
        if density.discrete or density.moves or density.categories:
            return False
        return bool(np.isin(columns[density.outcome.name], density.ends(truth)).any())

    def _columns(self, truth: dict[str, float], size: int, is_small: bool) -> Values:
        if self.recipe.draw:
            roles = zip(self.recipe.parameters, self.density.unknowns, strict=True)
            values = {**self.constants, **{a.name: truth[b.name] for a, b in roles}}
            columns = self.recipe.draw(values, size, self.rng)
        else:
            columns = self.density.draw(truth, size, self.rng)
        if is_small:
            return {name: _rounded(column) for name, column in columns.items()}
        return {k: np.array([float(f"{one:.7g}") for one in v]) for k, v in columns.items()}

    def _estimate(self, columns: Values, truth: dict[str, float]) -> dict[str, float]:
        """The numerical maximum, or nothing if it is at an end of a range."""
        *line, last = self.density.unknowns
        sample = Sample(columns, truth.copy())
        if line:  # a normal log-likelihood is a parabola in these, so one step reaches its top
            sample.estimate |= self._newton_step(sample, line)
        peak = self.density.maximiser(sample.at({}), last)
        if peak is None:
            return {}
        sample.estimate[last.name] = peak
        # A search by heights finds eight figures, and one Newton step finds the rest.
        polished = self._newton_step(sample, [last])
        is_smooth = abs(polished[last.name] - peak) < 1e-5 * (abs(peak) + 1e-3 * last.width)
        return sample.estimate | (polished if is_smooth else {})

    def _newton_step(self, sample: Sample, unknowns: list[Unknown]) -> dict[str, float]:
        values = sample.at({})
        symbols, by = [a.symbol for a in unknowns], self.density.derivative
        score = [number(totals(by(a)), values) for a in symbols]
        hessian = [[number(totals(by(a, b)), values) for b in symbols] for a in symbols]
        is_curved = np.isfinite(hessian).all() and np.linalg.det(hessian) != 0
        steps = np.linalg.solve(hessian, score) if is_curved else np.zeros(len(unknowns))
        return {a.name: values[a.name] - float(b) for a, b in zip(unknowns, steps, strict=True)}

    def _separates_slips(self, sample: Sample, is_small: bool) -> bool:
        """Whether slips give other numbers here."""
        unknowns = self.density.unknowns
        if is_small:
            return all(_is_ordinary(sample.estimate[a.name], a) for a in unknowns)
        return self._choose_away(sample) and all(
            abs(sample.estimate[a.name]) > 1e-7 * a.width for a in unknowns
        )

    def _choose_away(self, sample: Sample) -> bool:
        """Whether values of the parameters were found that are possible, and not the estimates."""
        for _ in range(TRIES):
            sample.away = self._typical()
            is_apart = all(
                abs(sample.away[a.name] - sample.estimate[a.name]) > 0.05 * a.width
                for a in self.density.unknowns
            )
            if is_apart and np.isfinite(self.density.log(sample.at(sample.away))).all():
                return True
        return False


def _rounded(column: Array) -> Array:
    largest = np.abs(column).max()
    places = 1 if largest > 2 else 2
    if 0 < largest < 0.02:
        places = 2 - math.floor(math.log10(largest))
    return np.round(column, places) + 0.0


def _is_ordinary(estimate: float, unknown: Unknown) -> bool:
    """Whether an estimate suits the story, and is not one that a slip would leave unchanged."""
    low, high = unknown.typical
    is_near = (low / 2 if low >= 0 else 1.5 * low) < estimate < 1.5 * high
    specials = (0, 0.5, 1) if unknown.width > 0.03 else ()
    return is_near and all(abs(estimate - special) > 0.03 for special in specials)
