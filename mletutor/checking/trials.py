"""Try a function on a case, and compare what it gives with a target."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mletutor.checking.calls import Arguments, Outcome, call
from mletutor.checking.exercise import Exercise
from mletutor.checking.showing import show
from mletutor.checking.values import Floats, numbers_in

Cases = Callable[[np.random.Generator], Iterable[Arguments]]


@dataclass(frozen=True, eq=False)
class Trial:
    """One case, its right answer, and what the student's function made of it."""

    case: Arguments
    right: Any
    outcome: Outcome


@dataclass(frozen=True)
class CodedExercise(Exercise):
    """An exercise with cases to try, and a tolerance for the results."""

    cases: Cases
    rtol: float
    atol: float

    seconds: ClassVar[int] = 20
    is_exact: ClassVar[bool] = True

    def run(self, function: Callable[..., Any], case: Arguments, seconds: float) -> Outcome:
        return call(function, case, seconds)

    def tolerance(self, trial: Trial, target: Floats) -> Floats:
        return self.atol + self.rtol * np.abs(target)

    def matches(self, trial: Trial, target: Any) -> NDArray[np.bool_]:
        """Which of the numbers in `target` the student's value has, to within the tolerance."""
        got, wanted = numbers_in(trial.outcome.value, target), numbers_in(target)
        if got is None or wanted is None:
            return np.zeros(1 if wanted is None else wanted.size, dtype=bool)
        tolerance = np.nan_to_num(self.tolerance(trial, wanted), posinf=0)
        return np.isclose(got, wanted, rtol=0, atol=tolerance, equal_nan=True)

    def agrees(self, trial: Trial, target: Any) -> bool:
        return bool(self.matches(trial, target).all())

    def expectation(self, trial: Trial, digits: int) -> str:
        return show(trial.right, digits)

    def signature(self, case: Arguments) -> str:
        return f"{self.name}({', '.join(case)})"
