"""What every kind of exercise has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlecourse.checking._feedback import Result, Status
from mlecourse.checking._values import is_blank

Mistakes = Mapping[str, Callable[..., Any]]
Verdict = tuple[Status, str]


@dataclass(frozen=True)
class Exercise(ABC):
    """One exercise's checker.

    Attributes
    ----------
    id : str
        Its permanent name.
    chapter : str
        The stem of its notebook, such as ``"02-geometric"``.
    name : str
        The variable that holds the student's answer.
    hint : str
        Plain text.
    solution : function
        Computes the right answer.
    mistakes : dict
        What to tell the student, and the wrong computation that earns those words.
    """

    id: str
    chapter: str
    name: str
    hint: str
    solution: Callable[..., Any]
    mistakes: Mistakes

    def check(self, answer: Any, rng: np.random.Generator | int | None = None) -> Result:
        """Judge an answer and show nothing. The data are fresh unless `rng` is a seed."""
        if is_blank(answer):
            return Result(self.id, "blank", f"Replace the ... with your answer for `{self.name}`.")
        with np.errstate(all="ignore"):
            return Result(self.id, *self._judge(answer, np.random.default_rng(rng)))

    @abstractmethod
    def _judge(self, answer: Any, rng: np.random.Generator) -> Verdict:
        """Judge an answer that is not blank."""
