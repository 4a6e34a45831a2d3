"""Judge a number, or a tuple of them, allowing for rounding."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mletutor.checking.exercise import Exercise
from mletutor.checking.feedback import Result
from mletutor.checking.relations import RELATIONS, parts_advice, subject
from mletutor.checking.showing import show
from mletutor.checking.values import Floats, ShapeError, flatten, numbers_in


@dataclass(frozen=True)
class NumberExercise(Exercise):
    """An exercise whose answer is a number or a tuple of numbers. Feedback never reveals it."""

    digits: int
    atol: float | Sequence[float]
    alternatives: Sequence[Callable[[], Any]] = ()

    def _judge(self, answer: Any, rng: np.random.Generator) -> Result:
        right = self.solution()
        if self.is_right(answer, right):
            return Result(self.id, "passed", f"`{self.name}` is {show(answer)}.")
        mistake = next(filter(None, self._names(answer, right)), None)
        advice = mistake or self._advice(flatten(answer, right), right)
        return Result(self.id, "wrong", f"{advice}\n  {self.name} = {show(answer)}", mistake)

    def is_right(self, answer: Any, right: Any) -> bool:
        """The verdict alone, given what `solution` returns."""
        got = numbers_in(answer, right)
        if got is None:
            return False
        if self._close(got, right).all():
            return True
        if not any(self._close(got, other()).all() for other in self.alternatives):
            return False
        # A mistake may round to an alternative, and further figures then tell them apart.
        return any(
            self._is_copy(got, flatten(other())).all() for other in self.alternatives
        ) or not any(
            numbers_in(value := mistake(), right) is not None
            and self._is_copy(got, flatten(value)).all()
            for mistake in self.mistakes.values()
        )

    def _names(self, answer: Any, right: Any) -> Iterator[str | None]:
        """What might be wrong, the surest first."""
        mistakes = {message: mistake() for message, mistake in self.mistakes.items()}
        yield self._nearest(answer, mistakes, self.digits)
        try:
            got = flatten(answer, right)
        except ShapeError as error:
            yield f"`{self.name}` is {error}."
            return
        if not np.isfinite(got).all():
            yield "This is nan or inf. Look for missing values, a division by zero or a log of 0."
        if self._rounds(got, right, 1):
            yield (
                f"This may be right, but it is rounded too far to tell. Give at least "
                f"{self.digits} significant figures, or leave it unrounded."
            )
        wrong, wanted = ~self._close(got, right), flatten(right)
        # Small whole numbers, such as choices from a list, are related by chance.
        is_measured = ~_is_count(right)
        if is_measured.any() and self._close(got[::-1], right).all():
            yield "The values are right, but in the reverse order."
        for words, change in RELATIONS.items():
            if (related := wrong & is_measured & self._is_copy(got, change(wanted))).any():
                yield f"{subject(list(related))} {words}"
        if got.size > 2 and wrong.all() and self._close(got - np.mean(got - wanted), right).all():
            yield "Each value is out by the same amount. A constant is wrong or missing."
        yield self._nearest(answer, mistakes, 2)

    def _is_copy(self, got: Floats, values: Floats) -> NDArray[np.bool_]:
        """Which numbers agree with these in every figure that they give, and give enough."""
        matches = np.isclose(got, values, rtol=2 * 10.0 ** -(self.digits + 2), atol=0)
        for digits in range(self.digits, self.digits + 3):
            matches |= np.isclose(got, _rounded(values, digits), rtol=1e-9, atol=0)
        return matches

    def _advice(self, got: Floats, right: Any) -> str:
        """What to say when no mistake has been found."""
        wrong = ~self._close(got, right)
        if not wrong.all():
            return parts_advice(list(wrong))
        if np.allclose(got, flatten(right), rtol=20 * 10.0**-self.digits, atol=0):
            return "This is close, but not close enough. If you rounded on the way, do it last."
        return "This is not the right value. The hint gives a place to start."

    def _close(self, got: Floats, target: Any) -> NDArray[np.bool_]:
        """Which numbers are within half a unit of the last figure that was asked for."""
        wanted = flatten(target)
        with np.errstate(divide="ignore"):
            unit = 10.0 ** (np.floor(np.log10(np.abs(wanted))) + 1 - self.digits)
        rounding = np.where(_is_count(target) | ~np.isfinite(wanted), 0, unit / 2)
        slack = np.asarray(self.atol) if np.size(self.atol) == wanted.size else np.max(self.atol)
        # A tie may be rounded either way, and floating point blurs it.
        tolerance = np.maximum(rounding, slack) + np.where(wanted == 0, 1e-12, 0)
        return np.isclose(got, wanted, rtol=1e-9, atol=tolerance, equal_nan=True)

    def _rounds(self, got: Floats, target: Any, fewest: int) -> bool:
        """Whether each number is close, or is the target rounded to at least `fewest` figures."""
        matches = self._close(got, target)
        for digits in range(fewest, self.digits):
            rounded = _rounded(flatten(target), digits)
            matches |= np.isclose(got, rounded, rtol=1e-9, atol=0) & ~_is_count(target)
        return bool(matches.all())

    def _nearest(self, answer: Any, candidates: dict[str, Any], fewest: int) -> str | None:
        """The message of the nearest wrong value that the answer rounds to, if there is one."""
        distances = {}
        for message, value in candidates.items():
            got = numbers_in(answer, value)
            if got is not None and self._rounds(got, value, fewest):
                distances[message] = np.nansum(np.abs(got - flatten(value)))
        return min(distances, key=distances.__getitem__, default=None)


def _rounded(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{number:.{digits}g}") for number in values])


def _is_count(target: Any) -> NDArray[np.bool_]:
    """Which numbers are integers, which are not rounded."""
    parts = target if isinstance(target, tuple | list) else [target]
    return np.concatenate(
        [np.full(flatten(part).size, isinstance(part, Integral | np.bool_)) for part in parts]
    )
