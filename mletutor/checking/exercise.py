"""What every kind of exercise has in common."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mletutor.checking.feedback import Result
from mletutor.checking.showing import show
from mletutor.checking.source import sources
from mletutor.checking.values import is_blank

Mistakes = Mapping[str, Callable[..., Any]]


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
        """Judge an answer and show nothing. `rng` replaces the exercise's own, fixed, seed."""
        if is_blank(answer):
            return Result(self.id, "blank", f"Replace the ... with your answer for `{self.name}`.")
        rng = np.random.default_rng(zlib.crc32(self.id.encode()) if rng is None else rng)
        with np.errstate(all="ignore"):
            result = self._judge(answer, rng)
        code = "\n\n".join(source.text for source in sources(answer))
        result.answer = code or (answer if isinstance(answer, str) else show(answer))
        return result

    @abstractmethod
    def _judge(self, answer: Any, rng: np.random.Generator) -> Result:
        """Judge an answer that is not blank."""
