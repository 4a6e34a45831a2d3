"""The engine that checks answers. It holds none of the book's exercises."""

from mletutor.checking.exercise import Exercise
from mletutor.checking.feedback import Hint, Result
from mletutor.checking.numbers import NumberExercise
from mletutor.checking.progress import Progress
from mletutor.checking.seeding import seeded
from mletutor.checking.showing import described

__all__ = [
    "Exercise",
    "Hint",
    "NumberExercise",
    "Progress",
    "Result",
    "described",
    "seeded",
]
