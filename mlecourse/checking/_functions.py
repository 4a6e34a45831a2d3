"""Judge a function by trying it, the solution and the known mistakes on the same cases."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mlecourse.checking._calls import Case, Outcome, call, error_line, error_text
from mlecourse.checking._clock import TooSlow
from mlecourse.checking._exercise import Exercise, Verdict
from mlecourse.checking._source import is_empty
from mlecourse.checking._values import Floats, ShapeError, describe, flatten, is_blank, show

Cases = Callable[[np.random.Generator], Iterable[Case]]
FRESH_DRAWS = 30


@dataclass(frozen=True)
class Trial:
    """One case, its right answer, and what the student's function made of it."""

    case: Case
    right: Any
    outcome: Outcome


@dataclass(frozen=True)
class FunctionExercise(Exercise):
    """An exercise whose answer is a function."""

    cases: Cases
    rtol: float
    atol: float

    seconds: ClassVar[int] = 20
    rounds: ClassVar[int] = 2

    def _judge(self, answer: Any, rng: np.random.Generator) -> Verdict:
        draws = [list(self.cases(rng)) for _ in range(2)]
        if not callable(answer):
            mistake = (
                "The check needs the function itself, to try on new data. Define "
                f"`{self._signature(draws[0][0])}` and pass `{self.name}`, with no brackets "
                "after it."
            )
            return Verdict("wrong", f"{mistake}\n  The check got {describe(answer)}.", mistake)
        trials: list[Trial] = []
        left = float(self.seconds)
        for case in (case for draw in draws[: self.rounds] for case in draw):
            outcome = self._run(answer, case, left)
            left -= outcome.seconds
            if left < 0 or isinstance(outcome.error, TooSlow):
                return self._too_slow(outcome)
            trials.append(Trial(case, self._right(case), outcome))
            if len(trials) == 1 and (verdict := self._unfinished(answer, outcome)):
                return verdict
        if shortcut := self._shortcut(answer, trials):
            return Verdict("wrong", shortcut, shortcut)
        for trial in trials:
            if not self._agrees(trial, trial.right):
                return self._explain(trial, trials)
        if self._is_pasted(answer, draws):
            mistake = (
                f"`{self.name}` is right on the check's usual inputs, but not on new ones like "
                "them. Work the result out from the arguments, with no pasted numbers."
            )
            return Verdict("wrong", mistake, mistake)
        return Verdict("passed", self._praise())

    def _is_pasted(self, answer: Callable[..., Any], draws: list[list[Case]]) -> bool:
        """Whether some kind of case, right under the fixed seed, is never right when drawn afresh.

        One success in many draws is enough, so that chance cannot fail an honest answer.
        """
        first, second = ([show(self._right(case), 17) for case in draw] for draw in draws)
        pairs = enumerate(zip(first, second, strict=False))
        unproven = {place for place, (one, other) in pairs if one != other}
        failures = dict.fromkeys(unproven, 0)
        rng = np.random.default_rng()
        for _ in range(10 * FRESH_DRAWS):
            if not unproven:
                break
            for place, case in enumerate(self.cases(rng)):
                if place not in unproven:
                    continue
                case = self._lighter(case)
                right = self._right(case)
                if show(right, 17) in first + second:
                    continue
                if self._agrees(Trial(case, right, self._run(answer, case, self.seconds)), right):
                    unproven.remove(place)
                    continue
                failures[place] += 1
                if failures[place] == FRESH_DRAWS:
                    return True
        return False

    def _run(self, function: Callable[..., Any], case: Case, seconds: float) -> Outcome:
        return call(function, case, seconds)

    def _lighter(self, case: Case) -> Case:
        """A quicker case that will do for a rough test."""
        return case

    def _shortcut(self, answer: Callable[..., Any], trials: list[Trial]) -> str | None:
        """What to say of an answer that dodges the task, if this one does."""
        return None

    def _right(self, case: Case) -> Any:
        outcome = call(self.solution, case, self.seconds)
        if outcome.error:
            raise RuntimeError(f"The checker of {self.id} is at fault, not you.") from outcome.error
        return outcome.value

    def _too_slow(self, outcome: Outcome) -> Verdict:
        mistake = (
            f"`{self.name}` needs too much computing time. Look for a loop that never ends, or for "
            "work that could be done once, outside a loop."
        )
        line = outcome.error and error_line(outcome.error)
        evidence = f"\n  stopped at {line}" if line else ""
        return Verdict("error", mistake + evidence, mistake, "Too slow.")

    def _tolerance(self, trial: Trial, target: Floats) -> Floats:
        return self.atol + self.rtol * np.abs(target)

    def _praise(self) -> str:
        return f"`{self.name}` gave the right answer in every trial."

    def _expectation(self, trial: Trial, digits: int) -> str:
        return show(trial.right, digits)

    def _signature(self, case: Case) -> str:
        return f"{self.name}({', '.join(case)})"

    def _agrees(self, trial: Trial, target: Any) -> bool:
        """Whether the student's value is `target`, to within the tolerance."""
        got, wanted = _numbers(trial.outcome.value, target), _numbers(target)
        if got is None or wanted is None:
            return False
        tolerance = np.nan_to_num(self._tolerance(trial, wanted), posinf=0)
        return bool(np.isclose(got, wanted, rtol=0, atol=tolerance, equal_nan=True).all())

    def _unfinished(self, answer: Callable[..., Any], outcome: Outcome) -> Verdict | None:
        """The verdict on a function that still holds a ``...``, or that returns nothing."""
        returns_none = outcome.value is None and not outcome.error
        has_gap = isinstance(outcome.error, TypeError | AttributeError) and (
            "'ellipsis'" in error_text(outcome.error)
        )
        if has_gap or is_blank(outcome.value) or (returns_none and is_empty(answer)):
            advice = f"Replace the ... in `{self.name}` with code that ends in `return`."
            return Verdict("blank", advice)
        if not returns_none:
            return None
        mistake = (
            f"`{self.name}` prints, but returns nothing. The check sees only what a function "
            "hands back: use `return` in place of `print`."
            if outcome.printed
            else f"`{self.name}` returns nothing. End it with `return` and the result."
        )
        return Verdict("wrong", mistake, mistake)

    def _explain(self, failed: Trial, trials: list[Trial]) -> Verdict:
        mistake = self._known_mistake(failed, trials)
        evidence = [f"{name} = {show(value)}" for name, value in failed.case.items()]
        if error := failed.outcome.error:
            line = error_line(error)
            if line is None:
                advice = f"The check calls it as `{self._signature(failed.case)}`."
            elif failed is trials[0]:
                advice = "Try it yourself on this input."
            else:
                advice = "It works on some inputs, but not on this one."
            evidence += filter(None, [line, error_text(error)])
            return Verdict("error", "\n  ".join([mistake or advice, *evidence]), mistake)
        got = failed.outcome.value
        digits = 6 if show(got) != show(failed.right) else 12
        evidence += [
            f"yours: {show(got, digits)}",
            f"right: {self._expectation(failed, digits)}",
        ]
        advice = mistake or self._symptom(failed, trials)
        return Verdict("wrong", "\n  ".join([advice, *evidence]), mistake)

    def _known_mistake(self, failed: Trial, trials: list[Trial]) -> str | None:
        """The message of the mistake that behaves most like the student's function."""
        likeness = {
            message: self._likeness(mistake, failed, trials)
            for message, mistake in self.mistakes.items()
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] else None

    def _likeness(self, mistake: Callable[..., Any], failed: Trial, trials: list[Trial]) -> int:
        """On how many trials the two do just the same, or 0 if they plainly differ."""
        same = 0
        for trial in trials:
            theirs, ours = trial.outcome, self._run(mistake, trial.case, self.seconds)
            if theirs.error and ours.error:
                same += error_text(theirs.error) == error_text(ours.error)
            elif self._agrees(trial, ours.value):
                # Any number of wrong formulas give nan everywhere.
                same += not _broke(ours) or self._agrees(trials[0], trials[0].right)
            elif _broke(theirs) and _broke(ours):
                # One slip can raise, or give inf or nan, according to how it is written.
                continue
            elif trial is failed or not (_broke(theirs) or _broke(ours)):
                return 0
        return same

    def _symptom(self, failed: Trial, trials: list[Trial]) -> str:
        """What can be said of a wrong answer that is no known mistake."""
        try:
            got = flatten(failed.outcome.value, failed.right)
        except ShapeError as error:
            return f"`{self.name}` returns {error}."
        if not np.isfinite(got).all():
            return (
                f"`{self.name}` gives nan or inf here. Look for a division by zero, the log of "
                "zero or of a negative number, or a number too large or small for the computer."
            )
        if len(trials) > 1 and len({show(trial.outcome.value, 17) for trial in trials}) == 1:
            return (
                f"`{self.name}` returns the same value whatever it is given. Compute the answer "
                "from its arguments, not from a pasted number or a variable outside the function."
            )
        right = flatten(failed.right)
        if failed is not trials[0]:
            return f"`{self.name}` is right on some inputs, but not on this one."
        if np.allclose(got, right, rtol=1e-3, atol=0):
            return "This is close, but not close enough. Is something rounded or approximated?"
        if np.allclose(got, -right, rtol=1e-4, atol=0):
            return "The size is right, but the sign is wrong."
        if (np.abs(got[::-1] - right) <= self._tolerance(failed, right) + 1e-4 * abs(right)).all():
            return "The values are right, but in the reverse order."
        return "Work through this input by hand, and compare each step with your code."


def _numbers(value: Any, like: Any = None) -> Floats | None:
    try:
        return flatten(value, like)
    except (ShapeError, RecursionError):
        return None


def _broke(outcome: Outcome) -> bool:
    numbers = _numbers(outcome.value)
    return numbers is None or not np.isfinite(numbers).all()
