"""The samples on which a problem's formulas are confirmed, compared and worked."""

import numpy as np
from scipy import optimize

from mlecourse.checking.derivations._recipe import Recipe
from mlecourse.checking.derivations._symbolic.density import Density, Unknown
from mlecourse.checking.derivations._symbolic.sums import Values, derivative, number, totals
from mlecourse.checking.derivations._symbolic.work import Sample

SIZES = (5, 7, 8, 11)
TRIES = 60


class Sampler:
    """Draws samples whose maximum lies inside the parameters' ranges."""

    def __init__(
        self, recipe: Recipe, density: Density, constants: Values, rng: np.random.RandomState
    ) -> None:
        self.recipe, self.density, self.constants, self.rng = recipe, density, constants, rng

    def for_comparing(self) -> list[Sample]:
        """Samples of several sizes, each with values of the parameters away from its estimates."""
        return [self._sample(size, is_small=False) for size in SIZES]

    def for_a_calculator(self) -> Sample:
        """A few round numbers."""
        if self.density.categories:
            return self._sample(int(self.rng.randint(30, 81)), is_small=True)
        is_long = self.density.discrete and not self.density.given and not self.recipe.draw
        return self._sample(
            int(self.rng.randint(7, 11) if is_long else self.rng.randint(5, 7)), True
        )

    def _typical(self) -> dict[str, float]:
        values = {a.name: round(self.rng.uniform(*a.typical), 6) for a in self.density.unknowns}
        is_whole = self.density.discrete and self.density.moves
        return {name: float(round(one)) for name, one in values.items()} if is_whole else values

    def _sample(self, size: int, is_small: bool) -> Sample:
        for attempt in range(TRIES):
            truth = self._typical()
            # Rare events need more observations before a sample says anything.
            columns = self._columns(truth, size + 2 * (attempt // 20) * size, is_small)
            is_varied = all(len(set(column)) > 1 for column in columns.values())
            if not is_varied or not np.isfinite(self.density.log({**columns, **truth})).all():
                continue
            sample = Sample(columns, self._estimate(columns, truth))
            if sample.estimate and self._is_telling(sample, is_small):
                return sample
        raise ValueError(
            "The likelihood has no peak inside the parameter's range, for samples from this "
            "density. Does the density really change with the parameter, over that range?"
        )

    def _columns(self, truth: dict[str, float], size: int, is_small: bool) -> Values:
        if self.recipe.draw:
            roles = zip(self.recipe.parameters, self.density.unknowns, strict=True)
            values = {**self.constants, **{a.name: truth[b.name] for a, b in roles}}
            columns = self.recipe.draw(values, size, self.rng)
        else:
            columns = self.density.draw(truth, size, self.rng)
        if is_small:
            return {
                k: np.round(v, 1 if np.abs(v).max() > 2 else 2) + 0.0 for k, v in columns.items()
            }
        return {k: np.array([float(f"{one:.7g}") for one in v]) for k, v in columns.items()}

    def _estimate(self, columns: Values, truth: dict[str, float]) -> dict[str, float]:
        """The numerical maximum, or nothing if it is at an end of a range."""
        density, unknowns = self.density, self.density.unknowns
        if len(unknowns) == 1:
            peak = density.peak(columns, unknowns[0])
            return {} if peak is None else {unknowns[0].name: self._polished(columns, peak)}

        def depth(point: np.ndarray) -> float:
            return -density.log({**columns, **dict(zip(truth, point, strict=True))}).sum()

        bounds = [(a.low + 1e-6, a.high) for a in unknowns]
        found = optimize.minimize(
            depth, list(truth.values()), method="SLSQP", bounds=bounds, tol=1e-14, jac="3-point"
        )
        return dict(zip(truth, map(float, found.x), strict=True)) if found.success else {}

    def _polished(self, columns: Values, peak: float) -> float:
        """A search by heights finds eight figures. One Newton step finds the rest."""
        (unknown,) = self.density.unknowns
        slopes = derivative(self.density.logs, unknown.symbol)
        values = Sample(columns, {unknown.name: peak}).at({})
        bend = number(totals(derivative(slopes, unknown.symbol)), values)
        step = number(totals(slopes), values) / bend if bend else np.nan
        return peak - step if abs(step) < 1e-5 * (abs(peak) + 1e-3) else peak

    def _is_telling(self, sample: Sample, is_small: bool) -> bool:
        """Whether slips give other numbers here. Also chooses the values away from the estimates."""
        if is_small:
            return all(_is_ordinary(sample.estimate[a.name], a) for a in self.density.unknowns)
        for _ in range(TRIES):
            sample.away = self._typical()
            is_apart = all(
                abs(one - sample.estimate[name]) > 0.05 * (unknown.typical[1] - unknown.typical[0])
                for unknown, (name, one) in zip(
                    self.density.unknowns, sample.away.items(), strict=True
                )
            )
            if is_apart and np.isfinite(self.density.log(sample.at(sample.away))).all():
                return all(abs(one) > 1e-7 for one in sample.estimate.values())
        return False


def _is_ordinary(estimate: float, unknown: Unknown) -> bool:
    """Whether an estimate suits the story, and is not one that a slip would leave unchanged."""
    low, high = unknown.typical
    is_near = low / 2 - (low < 0) * abs(low) < estimate < 1.5 * high
    return is_near and all(abs(estimate - special) > 0.03 for special in (0, 0.5, 1))
