"""The engine that checks answers. It holds none of the book's exercises."""

from mlecourse.checking._chapter import Chapter
from mlecourse.checking._exercise import Exercise, Verdict
from mlecourse.checking._feedback import Hint, Result
from mlecourse.checking._numbers import NumberExercise
from mlecourse.checking._progress import Progress
from mlecourse.checking._values import described
from mlecourse.checking.derivations import Parameter

__all__ = [
    "Chapter",
    "Exercise",
    "Hint",
    "NumberExercise",
    "Parameter",
    "Progress",
    "Result",
    "Verdict",
    "described",
]
