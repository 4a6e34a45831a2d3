"""Judge a number, or a tuple of them, allowing for rounding."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlecourse.checking._exercise import Exercise, Verdict
from mlecourse.checking._values import Floats, ShapeError, flatten, show


@dataclass(frozen=True)
class NumberExercise(Exercise):
    """An exercise whose answer is a number or a tuple of numbers. Feedback never reveals it."""

    digits: int
    atol: float | Sequence[float]

    def _judge(self, answer: Any, rng: np.random.Generator) -> Verdict:
        right = self.solution()
        try:
            got = flatten(answer, right)
        except ShapeError as error:
            mistake = self._known_mistake(answer) or f"`{self.name}` is {error}."
        else:
            if self._close(got, right).all():
                return Verdict("passed", f"`{self.name}` is {show(answer)}.")
            mistake = (
                self._known_mistake(answer)
                or self._too_coarse(got)
                or self._known_mistake(answer, coarsely=True)
                or self._symptom(got)
            )
        return Verdict("wrong", f"{mistake}\n  {self.name} = {show(answer)}", mistake)

    def _close(self, got: Floats, target: Any) -> NDArray[np.bool_]:
        """Which numbers are within half a unit of the last figure that was asked for."""
        wanted = flatten(target)
        with np.errstate(divide="ignore"):
            unit = 10.0 ** (np.floor(np.log10(np.abs(wanted))) + 1 - self.digits)
        rounding = np.where(_is_count(target) | ~np.isfinite(wanted), 0, unit / 2)
        slack = np.asarray(self.atol) if np.size(self.atol) == wanted.size else np.max(self.atol)
        # A tie may be rounded either way, and floating point blurs it.
        tolerance = np.maximum(rounding, slack) + 1e-12 * (wanted == 0)
        return np.isclose(got, wanted, rtol=1e-9, atol=tolerance, equal_nan=True)

    def _rounds(self, got: Floats, target: Any, fewest: int) -> bool:
        """Whether each number is close, or is the target rounded to at least `fewest` figures."""
        matches = self._close(got, target)
        for digits in range(fewest, self.digits):
            rounded = [float(f"{number:.{digits}g}") for number in flatten(target)]
            matches |= np.isclose(got, rounded, rtol=1e-9, atol=0) & ~_is_count(target)
        return bool(matches.all())

    def _known_mistake(self, answer: Any, coarsely: bool = False) -> str | None:
        distances = {}
        for message, mistake in self.mistakes.items():
            try:
                got = flatten(answer, mistake())
            except ShapeError:
                continue
            if self._rounds(got, mistake(), 2 if coarsely else self.digits):
                distances[message] = np.abs(np.nan_to_num(got) - np.nan_to_num(flatten(mistake())))
        return min(distances, key=lambda message: distances[message].sum(), default=None)

    def _too_coarse(self, got: Floats) -> str | None:
        if not self._rounds(got, self.solution(), 1):
            return None
        return (
            f"This may be right, but it is rounded too far to tell. Give at least {self.digits} "
            "significant figures, or leave it unrounded."
        )

    def _symptom(self, got: Floats) -> str:
        right = self.solution()
        close = self._close(got, right)
        if not np.isfinite(got).all():
            return "This is nan or inf. Look for missing values, a division by zero or a log of 0."
        if (close | self._close(got / 100, right)).all():
            return "This looks like a percentage. Give a proportion: 0.25 for 25%."
        if (close | self._close(got * 100, right)).all():
            return "This is 100 times too small. Does the question ask for a percentage?"
        if self._close(got[::-1], right).all():
            return "The values are right, but in the reverse order."
        if (close | self._close(-got, right)).all():
            return "The size is right, but a sign is wrong."
        if close.any():
            places = " and ".join(str(place + 1) for place in np.flatnonzero(~close))
            return (
                f"Part of this is right. Of the {got.size} values, look again at number {places}."
            )
        if np.allclose(got, flatten(right), rtol=0.02, atol=0):
            return "This is close, but not close enough. If you rounded on the way, do it last."
        return "This is not the right value. The hint gives a place to start."


def _is_count(target: Any) -> NDArray[np.bool_]:
    """Which numbers are integers, which are not rounded."""
    parts = target if isinstance(target, tuple | list) else [target]
    return np.concatenate(
        [np.full(flatten(part).size, isinstance(part, Integral | np.bool_)) for part in parts]
    )
