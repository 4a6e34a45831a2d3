"""Judge a function that simulates, allowing for its Monte Carlo error."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from mletutor.checking.calls import Arguments, Outcome, call
from mletutor.checking.deadline import TooSlow
from mletutor.checking.feedback import Result
from mletutor.checking.functions import FunctionExercise
from mletutor.checking.showing import show
from mletutor.checking.trials import Trial
from mletutor.checking.values import Floats, flatten, is_blank

# A normal variable strays this far twice in a billion draws, which leaves room for several
# cases and some skewness before a right simulation fails once in a million seeds.
STANDARD_ERRORS = 6

# A prime, so that no share of so many replicates can equal a share of the full number by chance.
FEW_REPLICATES = 101
PILOT_SECONDS = 10

# A mistake is named on closer agreement than a pass needs, since a wrong name is worse than none.
STANDARD_ERRORS_TO_NAME = 4


@dataclass(frozen=True)
class SimulationExercise(FunctionExercise):
    """An exercise whose answer simulates. `solution` gives the exact value that it estimates."""

    se: Callable[..., Any]
    summary: Callable[[Any], Any] | None

    seconds: ClassVar[int] = 60
    rounds: ClassVar[int] = 1
    is_exact: ClassVar[bool] = False

    def run(self, function: Callable[..., Any], case: Arguments, seconds: float) -> Outcome:
        outcome = call(function, case, seconds)
        if (
            self.summary is None
            or outcome.error
            or outcome.value is None
            or is_blank(outcome.value)
        ):
            return outcome
        summary = call(self.summary, {"draws": outcome.value}, seconds)
        return outcome if summary.error else replace(outcome, value=summary.value)

    def _lighter(self, case: Arguments) -> Arguments:
        if "reps" not in case:
            return case
        return {**case, "reps": max(case["reps"] // 10, min(case["reps"], 1_000))}

    def _judge(self, answer: Any, rng: np.random.Generator) -> Result:
        case = next(iter(self.cases(copy.deepcopy(rng))))
        if callable(answer) and "reps" in case:
            # A short run first, so that a loop without an end is not given the whole time.
            pilot = self.run(answer, {**case, "reps": FEW_REPLICATES}, PILOT_SECONDS)
            if isinstance(pilot.error, TooSlow):
                return self._too_slow(pilot)
        return super()._judge(answer, rng)

    def _shortcut(self, answer: Callable[..., Any], trials: list[Trial]) -> str | None:
        """Refuse a fixed number of replicates, whose verdict would otherwise be down to luck."""
        case, full = trials[0].case, trials[0].outcome
        if "reps" not in case or answer is self.solution or full.error:
            return None

        def repeats(**changes: Any) -> bool:
            few = self.run(answer, {**case, "reps": FEW_REPLICATES, **changes}, self.seconds)
            return show(few.value, 17) == show(full.value, 17)

        if not repeats():
            return None
        is_random = "rng" in case and not repeats(rng=np.random.default_rng(0))
        if not (is_random or all(self.agrees(trial, trial.right) for trial in trials)):
            return None  # a wrong formula, of which more can be said
        return (
            f"`{self.name}` gives exactly the same result whatever `reps` is. It must simulate "
            "`reps` samples: a formula, or a fixed number of samples, will not do."
        )

    def _se(self, trial: Trial) -> Floats:
        return flatten(self.se(*trial.case.values()))

    def tolerance(self, trial: Trial, target: Floats) -> Floats:
        se, right = self._se(trial), flatten(trial.right)
        slack = super().tolerance(trial, target)
        if np.array_equal(target, right):
            return STANDARD_ERRORS * se + slack
        reps = trial.case.get("reps", np.nan)
        if target.shape != right.shape:
            se = se.max()
        elif np.allclose(se**2 * reps, right * (1 - right)):
            se = np.sqrt((np.abs(target * (1 - target)) + 1 / reps) / reps)  # the noise of a share
        else:
            # A mistake's own noise is unknown. Take it to grow with the size of its value, unless
            # the right value is too near zero to give a scale.
            se = se * np.maximum(
                np.abs(target) / np.maximum(np.abs(right), 18 * se + self.atol), 1.2
            )
        return STANDARD_ERRORS_TO_NAME * se + slack

    def _praise(self) -> str:
        return f"`{self.name}` was within simulation error of the exact value in every trial."

    def expectation(self, trial: Trial, digits: int) -> str:
        margin = show(STANDARD_ERRORS * self._se(trial).squeeze(), 2)
        return f"{show(trial.right, 4)}, give or take {margin} for simulation error"
