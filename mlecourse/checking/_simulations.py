"""Judge a function that simulates, allowing for its Monte Carlo error."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from mlecourse.checking._calls import Case, Outcome, call
from mlecourse.checking._clock import TooSlow
from mlecourse.checking._exercise import Verdict
from mlecourse.checking._functions import FunctionExercise, Trial
from mlecourse.checking._values import Floats, flatten, is_blank, show

# A normal variable strays this far twice in a billion draws, which leaves room for several
# cases and some skewness before a right simulation fails once in a million seeds.
STANDARD_ERRORS = 6

# A prime, so that no share of so many replicates can equal a share of the full number by chance.
FEW_REPLICATES = 101
PILOT_SECONDS = 10


@dataclass(frozen=True)
class SimulationExercise(FunctionExercise):
    """An exercise whose answer simulates. `solution` gives the exact value that it estimates."""

    se: Callable[..., Any]
    summary: Callable[[Any], Any] | None

    seconds: ClassVar[int] = 60
    rounds: ClassVar[int] = 1

    def _run(self, function: Callable[..., Any], case: Case, seconds: float) -> Outcome:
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

    def _lighter(self, case: Case) -> Case:
        if "reps" not in case:
            return case
        return {**case, "reps": max(case["reps"] // 10, min(case["reps"], 1_000))}

    def _judge(self, answer: Any, rng: np.random.Generator) -> Verdict:
        case = next(iter(self.cases(copy.deepcopy(rng))))
        if callable(answer) and "reps" in case:
            # A short run first, so that a loop without an end is not given the whole time.
            pilot = self._run(answer, {**case, "reps": FEW_REPLICATES}, PILOT_SECONDS)
            if isinstance(pilot.error, TooSlow):
                return self._too_slow(pilot)
        return super()._judge(answer, rng)

    def _shortcut(self, answer: Callable[..., Any], trials: list[Trial]) -> str | None:
        """Refuse a fixed number of replicates, whose verdict would otherwise be down to luck."""
        case, full = trials[0].case, trials[0].outcome
        if "reps" not in case or answer is self.solution or full.error:
            return None

        def repeats(**changes: Any) -> bool:
            few = self._run(answer, {**case, "reps": FEW_REPLICATES, **changes}, self.seconds)
            return show(few.value, 17) == show(full.value, 17)

        if not repeats():
            return None
        is_random = "rng" in case and not repeats(rng=np.random.default_rng(0))
        if not (is_random or all(self._agrees(trial, trial.right) for trial in trials)):
            return None  # a wrong formula, of which more can be said
        return (
            f"`{self.name}` gives exactly the same result whatever `reps` is. It must simulate "
            "`reps` samples: a formula, or a fixed number of samples, will not do."
        )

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
