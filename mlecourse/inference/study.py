"""A simulation study: many samples from known parameters, each one fitted."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlecourse.common import Array, blocks, with_progress
from mlecourse.inference import intervals
from mlecourse.inference.methods import choose_method
from mlecourse.inference.solution import Solution
from mlecourse.inputs import options

_DRAWS_IN_A_PIECE = 2**17
# A larger study keeps only its seed and its estimates, and draws the samples again when asked.
_MOST_DRAWS_KEPT = 2**23
_MOST_DRAWS = 10**11
_MOST_ESTIMATES = 30_000_000


class Study:
    """The result of `simulate`.

    Attributes
    ----------
    estimates : DataFrame
        One row a replicate, one column a parameter. A replicate that has no maximum is NaN.
    truth : Series
        The parameters that the samples were drawn from.
    failed : int
        How many replicates had no maximum.
    """

    def __init__(self, template: Any, params: Mapping[str, float], reps: int, rng: Any) -> None:
        self._template, self._truth = template, _read_truth(template, params)
        most = min(
            options.MOST_REPLICATES,
            _MOST_ESTIMATES // len(template.names),
            _MOST_DRAWS // template.nobs,
        )
        self.reps = options.read_count(reps, "reps", most)
        self._seed = int(options.read_rng(rng).integers(2**63))
        self._blocks = blocks(self.reps, _DRAWS_IN_A_PIECE // max(template.nobs, 8))
        self._kept: dict[int, Solution] = {}

        theta = np.concatenate([piece.theta for piece in self._pieces("Simulating")])
        self.truth = pd.Series(self._truth, template.names, copy=True)
        self.estimates = self._frame(theta)
        self.failed = int(np.isnan(theta[:, 0]).sum())
        if self.failed:
            warnings.warn(
                f"{self.failed:,} of {self.reps:,} replicates have no maximum. Their estimates are "
                "NaN, and coverage() counts them as misses.",
                stacklevel=3,
            )

    @cached_property
    def se(self) -> pd.DataFrame:
        """Each replicate's standard errors, by the model's default covariance."""
        se = np.concatenate([piece.covariance.se for piece in self._pieces("Standard errors")])
        return self._frame(se).where(self.estimates.notna())

    def confint(
        self, level: float = 0.95, method: str | None = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return every replicate's lower and upper limits, as two frames like `estimates`.

        They are NaN where there is no interval: no maximum, or a Wald interval of no width.
        """
        low, high = zip(*self._intervals(level, method), strict=True)
        return self._frame(np.concatenate(low)), self._frame(np.concatenate(high))

    def coverage(self, level: float = 0.95, method: str | None = None) -> pd.Series:
        """Return the share of all replicates whose interval holds the truth.

        A replicate with no interval counts as a miss.

        Examples
        --------
        >>> study = mle.Bernoulli.simulate({"p": 0.05}, n=20, reps=100_000, rng=1)
        >>> print(f"{study.coverage(method='wald')['p']:.2f}")
        0.64
        """
        hits = sum(
            np.count_nonzero((low <= self._truth) & (self._truth <= high), axis=0)
            for low, high in self._intervals(level, method)
        )
        return pd.Series(hits / self.reps, self.estimates.columns, name="coverage")

    def _pieces(self, task: str) -> Iterator[Solution]:
        """Yield the replicates in stacks of a size that suits the processor's cache."""
        template = self._template
        for block in with_progress(self._blocks, task):
            piece = self._kept.get(block.start)
            if piece is None:
                rng = np.random.default_rng([self._seed, block.start])
                stack = template.draw(self._truth, block.stop - block.start, rng)
                piece = Solution(stack, {}, template.covariances[0])
                if self.reps * template.nobs <= _MOST_DRAWS_KEPT:
                    self._kept[block.start] = piece
            yield piece

    def _intervals(self, level: float, method: str | None) -> Iterator[tuple[Array, Array]]:
        tail, rng = options.tail_probability(level), np.random.default_rng([self._seed, 0, 1])
        for piece in self._pieces("Intervals"):
            method = choose_method(piece, method, intervals.METHODS)
            if method == "bootstrap":
                yield _bootstrap_each(piece, tail, rng)
            else:
                yield intervals.limits(piece, tail, method)

    def _frame(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, columns=self.truth.index, copy=False)

    def __repr__(self) -> str:
        title = f"{self._template.title}: {self.reps:,} samples of n = {self._template.nobs:,}"
        columns = {
            "truth": self.truth,
            "mean": self.estimates.mean(),
            "std. dev.": self.estimates.std(),
        }
        table = pd.DataFrame(columns).to_string(float_format="{:.4g}".format)
        return f"{title}, {self.failed:,} failed\n{table}"


def _read_truth(template: Any, params: Mapping[str, float]) -> Array:
    names, bounds = template.names, template.bounds
    truth = options.read_parameters(params, names, bounds, complete=True)
    for j, value in truth.items():
        if value in bounds[j]:
            raise ValueError(
                f"{names[j]!r} is {value:g}, on the boundary, where there is nothing random to "
                "simulate. Choose a value inside its range."
            )
        if abs(value) > 1e60 or (bounds[j][0] == 0 and value < 1e-60):
            raise ValueError(f"{names[j]!r} is {value:g}. Choose units nearer to 1.")
    return np.array(list(truth.values()))


def _bootstrap_each(piece: Solution, tail: float, rng: np.random.Generator) -> tuple[Array, Array]:
    reps = options.read_count(
        max(999, int(1 / tail)), "The number of resamples", intervals.MOST_RESAMPLES
    )
    limits = np.full((2, *piece.theta.shape), np.nan)
    for i in with_progress(range(len(piece.theta)), "Bootstrapping"):
        # A replicate whose bootstrap is refused stays NaN, and so counts as a miss.
        with suppress(ValueError):
            solution = Solution(piece.model.replicate(i), {}, piece.cov)
            limits[:, i] = intervals.limits(solution, tail, "bootstrap", reps, rng)
    return limits[0], limits[1]
