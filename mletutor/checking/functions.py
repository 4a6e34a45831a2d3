"""Judge a function by trying it, the solution and the known mistakes on the same cases."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mletutor.checking.calls import Arguments, Outcome, call, error_line
from mletutor.checking.deadline import TooSlow
from mletutor.checking.diagnosis import Diagnosis
from mletutor.checking.feedback import Result
from mletutor.checking.showing import show
from mletutor.checking.source import has_a_blank, is_empty
from mletutor.checking.trials import CodedExercise, Trial
from mletutor.checking.values import describe, is_blank

FRESH_DRAWS = 30


@dataclass(frozen=True)
class FunctionExercise(CodedExercise):
    """An exercise whose answer is a function."""

    rounds: ClassVar[int] = 2

    def _judge(self, answer: Any, rng: np.random.Generator) -> Result:
        draws = [list(self.cases(rng)) for _ in range(2)]
        if not callable(answer):
            mistake = (
                "The check needs the function itself, to try on new data. Define "
                f"`{self.signature(draws[0][0])}` and pass `{self.name}`, with no brackets "
                "after it."
            )
            return Result(
                self.id, "wrong", f"{mistake}\n  The check got {describe(answer)}.", mistake
            )
        trials: list[Trial] = []
        left = float(self.seconds)
        for case in (case for draw in draws[: self.rounds] for case in draw):
            outcome = self.run(answer, case, left)
            left -= outcome.seconds
            if left < 0 or isinstance(outcome.error, TooSlow):
                return self._too_slow(outcome)
            trials.append(Trial(case, self._right(case), outcome))
            if len(trials) == 1 and (result := self._unfinished(answer, outcome)) is not None:
                return result
        if shortcut := self._shortcut(answer, trials):
            return Result(self.id, "wrong", shortcut, shortcut)
        if not all(self.agrees(trial, trial.right) for trial in trials):
            return Diagnosis(self, answer, trials).result()
        if self._is_pasted(answer, draws):
            mistake = (
                f"`{self.name}` is right on the check's usual inputs, but not on new ones like "
                "them. Work the result out from the arguments, with no pasted numbers."
            )
            return Result(self.id, "wrong", mistake, mistake)
        return Result(self.id, "passed", self._praise())

    def _is_pasted(self, answer: Callable[..., Any], draws: list[list[Arguments]]) -> bool:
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
                if self.agrees(Trial(case, right, self.run(answer, case, self.seconds)), right):
                    unproven.remove(place)
                    continue
                failures[place] += 1
                if failures[place] == FRESH_DRAWS:
                    return True
        return False

    def _lighter(self, case: Arguments) -> Arguments:
        """A quicker case that will do for a rough test."""
        return case

    def _shortcut(self, answer: Callable[..., Any], trials: list[Trial]) -> str | None:
        """What to say of an answer that dodges the task, if this one does."""
        return None

    def _right(self, case: Arguments) -> Any:
        outcome = call(self.solution, case, self.seconds)
        if outcome.error:
            raise RuntimeError(f"The checker of {self.id} is at fault, not you.") from outcome.error
        return outcome.value

    def _too_slow(self, outcome: Outcome) -> Result:
        mistake = (
            f"`{self.name}` needs too much computing time. Look for a loop that never ends, or for "
            "work that could be done once, outside a loop."
        )
        line = outcome.error and error_line(outcome.error)
        evidence = f"\n  stopped at {line}" if line else ""
        return Result(self.id, "error", mistake + evidence, mistake, "Too slow.")

    def _praise(self) -> str:
        return f"`{self.name}` gave the right answer in every trial."

    def _unfinished(self, answer: Callable[..., Any], outcome: Outcome) -> Result | None:
        """The verdict on a function that still holds a ``...``, or that returns nothing."""
        returns_none = outcome.value is None and not outcome.error
        has_gap = isinstance(outcome.error, TypeError | AttributeError) and has_a_blank(answer)
        if has_gap or is_blank(outcome.value) or (returns_none and is_empty(answer)):
            advice = f"Replace the ... in `{self.name}` with code that ends in `return`."
            return Result(self.id, "blank", advice)
        if not returns_none:
            return None
        mistake = (
            f"`{self.name}` prints, but returns nothing. The check sees only what a function "
            "hands back: use `return` in place of `print`."
            if outcome.printed
            else f"`{self.name}` returns nothing. End it with `return` and the result."
        )
        return Result(self.id, "wrong", mistake, mistake)
