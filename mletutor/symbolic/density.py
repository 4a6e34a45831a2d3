"""A density and its numbers: its area, samples from it, and where their likelihood is highest."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from mletutor.algebra import Values
from mletutor.symbolic.evaluation import number, value
from mletutor.symbolic.notation import letter
from mletutor.symbolic.reading import Factors
from mletutor.symbolic.solving import solve
from mletutor.symbolic.sums import (
    ColumnSymbol,
    Expr,
    Exprs,
    Largest,
    Smallest,
    derivative,
    multiplied_out,
    product,
    separate,
)
from mletutor.symbolic.typed import typed

Array = Any

NOT_NORMAL = (
    "With several parameters the density must be a normal one, with the variance sigma2. "
    "Otherwise there can be one parameter: give a known constant as a number, or use mle.Model."
)
MOST_COUNTS = 200_000  # in a support that is summed over in full


def map_to_range(low: float, high: float, t: Array) -> tuple[Array, Array]:
    """Map the real line on to a range, crowding towards its ends. Also gives the map's slope."""
    if np.isfinite(low) and np.isfinite(high):
        rising, falling = special.expit(t), special.expit(-t)
        x = high - (high - low) * falling if high == 0 else low + (high - low) * rising
        return x, (high - low) * rising * falling
    if np.isfinite(low):
        return low + np.exp(t), np.exp(t)
    if np.isfinite(high):
        return high - np.exp(-t), np.exp(-t)
    return np.sinh(t / 3), np.cosh(t / 3) / 3


@dataclass(frozen=True)
class Unknown:
    """A parameter, its range, and the part of that range in which samples are drawn."""

    symbol: Expr
    low: float
    high: float
    typical: tuple[float, float]
    role: str = ""

    @property
    def name(self) -> str:
        """Its name, in ASCII."""
        return self.symbol.name

    @property
    def tex(self) -> str:
        """Its letter."""
        return letter(self.name)

    @property
    def hat(self) -> str:
        """Its estimator's letter."""
        return letter(self.name, hat=True)

    def along(self, t: Array) -> Array:
        """Map the real line on to its range, reaching as far as e^t where that has no end."""
        is_unbounded = np.isinf([self.low, self.high]).all()
        return np.sinh(t) if is_unbounded else map_to_range(self.low, self.high, t)[0]

    @property
    def width(self) -> float:
        """The width of its typical range, which is its scale."""
        return self.typical[1] - self.typical[0]

    def across(self, count: int = 81) -> Array:
        """Values from one end of its range to the other, down a column."""
        return self.along(np.linspace(-12, 12, count))[:, None]


@dataclass
class Density:
    """One observation's density. `given` has the range of each column that is not random."""

    factors: Factors
    outcome: ColumnSymbol
    support: tuple[Expr, Expr]
    unknowns: list[Unknown]
    discrete: bool = False
    given: dict[str, tuple[float, float]] = field(default_factory=dict)
    categories: Exprs = field(default_factory=list)  # columns of which one is 1 and the rest 0
    labels: list[float] = field(default_factory=list)  # each category's value of x, if any

    @cached_property
    def logs(self) -> Exprs:
        """The terms of the log density."""
        return [term for factor in self.factors for term in self.log_of(*factor)]

    @cached_property
    def symbols(self) -> Exprs:
        """The parameters."""
        return [unknown.symbol for unknown in self.unknowns]

    @property
    def random(self) -> Exprs:
        """The columns that are not fixed."""
        return self.categories or [self.outcome]

    @property
    def moves(self) -> bool:
        """Whether the support depends on a parameter."""
        return any(end.free_symbols for end in self.support)

    def derivative(self, *parameters: Expr) -> Exprs:
        """The terms of the log density, differentiated by each of these in turn."""
        return reduce(derivative, parameters, self.logs)

    def limits(self, values: Values) -> list[tuple[Expr, bool]]:
        """Each limit that the data put on the parameter, and whether it is a least value."""
        x, (low, high), p = self.outcome, self.support, self.symbols[0]
        ends = [(low, Smallest(x), -1), (high, Largest(x), 1)]
        if sp.expand(low + high) == 0:
            ends = [(high, Largest(sp.Abs(x)), 1)]
        limits = []
        for end, extreme, side in ends:
            if end.has(p):
                roots = solve([end, -extreme], p).roots
                if len(roots) != 1:
                    raise ValueError(
                        f"The end of the support, {typed(end)}, must rise or fall with {p}."
                    )
                limits.append((roots[0], side * number(end.diff(p), values) > 0))
        return limits

    def log_of(self, base: Expr, exponent: Expr) -> Exprs:
        """The terms of the logarithm of one factor."""
        if base is not sp.E:
            log = sp.log(base) if base.is_Integer else sp.log(base, evaluate=False)
            return [product(exponent, log)]
        terms = []
        for term in sp.Add.make_args(exponent):
            # A parameter both inside and outside a sum would call for the product rule.
            outside, inside = separate(term, ColumnSymbol)
            is_in_both = any(outside.has(p) and inside.has(p) for p in self.symbols)
            terms += multiplied_out(term) if is_in_both or inside.is_Add else [term]
        return terms

    def chance_of(self, category: ColumnSymbol) -> Expr:
        """The probability of one category."""
        row = {column: sp.Integer(int(column == category)) for column in self.categories}
        return product(*[base ** exponent.xreplace(row) for base, exponent in self.factors])

    def ends(self, values: Values) -> tuple[Any, Any]:
        """The ends of the support."""
        return value(self.support[0], values), value(self.support[1], values)

    def log(self, values: Values) -> Array:
        """The log density of each observation."""
        logs = sum(value(term, values) for term in self.logs)
        x, (low, high) = values[self.outcome.name], self.ends(values)
        return np.where((x >= low) & (x <= high), logs, -np.inf)

    def indicators(self, rows: Array) -> Values:
        """The columns of observations that fall in these categories, counted from 0."""
        columns = {a.name: (rows == place).astype(float) for place, a in enumerate(self.categories)}
        if self.labels:
            columns["x"] = np.array(self.labels, float)[rows]
        return columns

    def grid(self, values: Values, count: int) -> tuple[Array, Array]:
        """Points that cover the support, and the width that each stands for."""
        low, high = self.ends(values)
        if not self.discrete:
            return _grid(low, high, count)
        first = np.ceil(low) if np.isfinite(low) else min(high - count, -(count // 2))
        x = np.arange(first, (high if high - first < MOST_COUNTS else first + count) + 0.5)
        return x, np.ones_like(x)

    def outcomes(self, values: Values, count: int) -> Values:
        """Observations that cover the support, or one from each category."""
        if self.categories:
            return self.indicators(np.arange(len(self.categories)))
        return {self.outcome.name: self.grid(values, count)[0]}

    def masses(self, values: Values, count: int, most: float = 0.3) -> tuple[Values, Array]:
        """Observations that cover the support, and the probability near each.

        If one would have more than the share `most`, they crowd round the mode instead.
        """
        if self.categories:
            chances = [value(self.chance_of(column), values) for column in self.categories]
            return self.outcomes(values, count), np.array(chances, float).ravel()
        x, widths = self.grid(values, count)
        masses = self._heights(values, x) * widths
        if not self.discrete and len(x) and not masses.max() < most * masses.sum():
            (low, high), mode = self.ends(values), self._mode(values, x)
            x, widths = np.hstack([_grid(low, mode, count), _grid(mode, high, count)])
            masses = self._heights(values, x) * widths
        return {self.outcome.name: x}, masses

    def _heights(self, values: Values, x: Array) -> Array:
        heights = np.exp(self.log({**values, self.outcome.name: x}))
        return np.nan_to_num(heights, posinf=0)  # far out in a tail, ∞ − ∞ stands for nothing

    def _mode(self, values: Values, x: Array) -> float:
        for _ in range(9):
            logs = self.log({**values, self.outcome.name: x})
            best = int(np.nan_to_num(logs, nan=-np.inf, neginf=-np.inf).argmax())
            x = np.linspace(x[max(best - 1, 0)], x[min(best + 1, len(x) - 1)], 41)
        return float(x[20])

    def expectation(self, expr: Expr, values: Values, count: int = 4001) -> float:
        """The mean of a function of one observation, by quadrature. NaN if its tails are heavy."""
        has_a_corner = sp.Tuple(*self.logs).has(sp.Abs)
        columns, masses = self.masses(values, count, 0 if has_a_corner else 0.3)
        terms = np.where(masses > 0, value(expr, {**values, **columns}) * masses, 0)
        sizes, outer = np.abs(terms), len(terms) // 50
        tails = 0.0
        if not self.discrete:
            tails = sizes[:outer].sum() + sizes[-outer:].sum()
        elif not self.categories and np.isinf(self.ends(values)[1]):
            tails = sizes[-outer:].sum()
        return float(terms.sum()) if tails <= 1e-3 * sizes.sum() else np.nan

    def draw(self, values: Values, size: int, rng: np.random.RandomState) -> Values:
        """Draw the columns of a sample."""
        if self.categories:
            chances = self.masses(values, 0)[1]
            return self.indicators(rng.multinomial(1, chances, size).argmax(axis=1))
        given = {}
        for name, (low, high) in self.given.items():
            places = max(1, int(np.ceil(np.log10(5 / (high - low)))))
            given[name] = rng.uniform(low, high, size).round(places)
        count = 2001 if given else 20_001 if self.discrete else 6001
        # A seed keeps its sample, so the plain grid stands unless it is of no use at all.
        drawn = self._inverted(values, given, rng.uniform(size=size), count, 0.9, rng)
        return {**given, self.outcome.name: drawn}

    def simulate(self, values: Values, given: Values, shape: tuple[int, int]) -> Values:
        """Draw a sample in each row, all with the same `given` columns."""
        rng = np.random.RandomState(0)
        if self.categories:
            chances = self.masses(values, 0)[1]
            return self.indicators(rng.choice(len(chances), shape, p=chances / chances.sum()))
        drawn = self._inverted(values, given, rng.uniform(size=shape), 20_001, 0.02, rng)
        return {**given, self.outcome.name: drawn}

    def _inverted(
        self,
        values: Values,
        given: Values,
        chances: Array,
        count: int,
        most: float,
        rng: np.random.RandomState,
    ) -> Array:
        """Invert the distribution function on a grid, for each observation if they differ."""
        starts, stops = np.empty_like(chances), np.empty_like(chances)
        rows: Any = range(chances.shape[-1]) if given else [slice(None)]
        for row in rows:
            fixed = {name: column[row] for name, column in given.items()}
            columns, masses = self.masses({**values, **fixed}, count, most)
            x, below = columns[self.outcome.name], np.cumsum(masses)
            place = np.searchsorted(below, chances[..., row] * below[-1])
            ends = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
            starts[..., row] = x[place] if self.discrete else ends[place]
            stops[..., row] = ends[place + 1]
        return starts if self.discrete else rng.uniform(starts, stops)

    def maximiser(self, values: Values, unknown: Unknown) -> float | None:
        """Search for the best value of one parameter. None if it is at an end of the range."""
        names = [name for name, one in values.items() if np.ndim(one)]
        rows, repeats = np.unique([values[name] for name in names], axis=1, return_counts=True)
        values = {**values, **dict(zip(names, rows, strict=True))}
        t = np.linspace(-25, 25, 401)
        for zoom in range(7):
            tried = unknown.along(t)
            heights = (self.log({**values, unknown.name: tried[:, None]}) * repeats).sum(axis=-1)
            heights = np.where(np.isfinite(heights), heights, -np.inf)
            best = int(heights.argmax())
            # Where the support is fixed, a height that is not finite has only overflowed.
            seen = heights if self.moves else heights[np.isfinite(heights)]
            if zoom == 0 and max([*seen[:1], *seen[-1:]], default=np.inf) >= heights[best] - 1e-7:
                return None
            t = np.linspace(t[max(best - 1, 0)], t[min(best + 1, len(t) - 1)], 41)
        return float(tried[best])


def _grid(low: float, high: float, count: int) -> tuple[Array, Array]:
    t, step = np.linspace(-60, 60, count, retstep=True)
    x, slope = map_to_range(low, high, t)
    inside = (x > low) & (x < high)
    return x[inside], step * slope[inside]
