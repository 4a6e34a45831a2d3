"""Judge a function by trying it, the solution and the known mistakes on the same fresh cases."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlecourse.checking._calls import Case, Outcome, call, error_line, error_text, outside_data
from mlecourse.checking._exercise import Exercise, Verdict
from mlecourse.checking._values import Floats, ShapeError, describe, flatten, is_blank, show

Cases = Callable[[np.random.Generator], Iterable[Case]]

# A normal variable strays this far twice in a billion draws, which leaves room for several
# cases and some skewness before a right simulation fails once in a million checks.
STANDARD_ERRORS = 6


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

    def _judge(self, answer: Any, rng: np.random.Generator) -> Verdict:
        cases = list(self.cases(rng))
        if not callable(answer):
            return "wrong", (
                f"The check got {describe(answer)}, but it needs the function itself, to try on "
                f"new data. Define `{self._signature(cases[0])}` and pass `{self.name}`, with no "
                "brackets after it."
            )
        first = self._run(answer, cases[0])
        if verdict := self._unfinished(first):
            return verdict
        outcomes = [first] + [self._run(answer, case) for case in cases[1:]]
        trials = list(map(Trial, cases, map(self._right, cases), outcomes))
        for trial in trials:
            if not self._agrees(trial, trial.right):
                return self._explain(trial, trials, outside_data(answer))
        return "passed", self._praise()

    def _run(self, function: Callable[..., Any], case: Case) -> Outcome:
        return call(function, case)

    def _right(self, case: Case) -> Any:
        outcome = call(self.solution, case)
        if outcome.error:
            raise RuntimeError(f"The checker of {self.id} is at fault, not you.") from outcome.error
        return outcome.value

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

    def _unfinished(self, outcome: Outcome) -> Verdict | None:
        if outcome.error:
            # Arithmetic on a ... left in the starter.
            if not isinstance(outcome.error, TypeError | AttributeError):
                return None
            if "'ellipsis'" not in error_text(outcome.error):
                return None
        elif not is_blank(outcome.value):
            return None
        elif outcome.value is None and outcome.printed:
            return "wrong", (
                f"`{self.name}` prints, but returns nothing. The check sees only what a function "
                "hands back: use `return` in place of `print`."
            )
        return "blank", f"Replace the ... in `{self.name}` with code that ends in `return`."

    def _explain(self, failed: Trial, trials: list[Trial], outside: list[str]) -> Verdict:
        mistake = self._known_mistake(failed, trials)
        if outside and not mistake:
            mistake = (
                f"`{self.name}` takes `{'`, `'.join(outside)}` from elsewhere in the notebook. "
                "The check passes new data, so work out all that you need from the arguments."
            )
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
            return "error", "\n  ".join([mistake or advice, *evidence])
        got = failed.outcome.value
        digits = 6 if show(got) != show(failed.right) else 12
        evidence += [
            f"yours: {show(got, digits)}",
            f"right: {self._expectation(failed, digits)}",
        ]
        return "wrong", "\n  ".join([mistake or self._symptom(failed, trials), *evidence])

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
            theirs, ours = trial.outcome, self._run(mistake, trial.case)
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


@dataclass(frozen=True)
class SimulationExercise(FunctionExercise):
    """An exercise whose answer simulates. `solution` gives the exact value that it estimates."""

    se: Callable[..., Any]
    summary: Callable[[Any], Any] | None

    def _run(self, function: Callable[..., Any], case: Case) -> Outcome:
        outcome = call(function, case)
        if self.summary is None or outcome.error or is_blank(outcome.value):
            return outcome
        summary = call(self.summary, {"draws": outcome.value})
        return outcome if summary.error else summary

    def _margin(self, trial: Trial) -> Floats:
        return STANDARD_ERRORS * flatten(self.se(*trial.case.values()))

    def _tolerance(self, trial: Trial, target: Floats) -> Floats:
        margin, right = self._margin(trial), flatten(trial.right)
        if target.shape != right.shape:
            margin = margin.max()
        elif not np.array_equal(target, right):
            # A mistake's own noise is unknown. Take it to grow with the size of its value, unless
            # the right value is too near zero to give a scale.
            growth = np.abs(target) / np.maximum(np.abs(right), 3 * margin + self.atol)
            margin = margin * np.maximum(growth, 1.5)
        return margin + super()._tolerance(trial, target)

    def _praise(self) -> str:
        return f"`{self.name}` was within simulation error of the exact value in every trial."

    def _expectation(self, trial: Trial, digits: int) -> str:
        margin = show(self._margin(trial).squeeze(), 2)
        return f"{show(trial.right, 4)}, give or take {margin} for simulation error"


def _numbers(value: Any, like: Any = None) -> Floats | None:
    try:
        return flatten(value, like)
    except (ShapeError, RecursionError):
        return None


def _broke(outcome: Outcome) -> bool:
    numbers = _numbers(outcome.value)
    return numbers is None or not np.isfinite(numbers).all()
