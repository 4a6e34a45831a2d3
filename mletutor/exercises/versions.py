"""One student's version of a derivation, or of an exercise on data."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mlecourse import datasets
from mletutor.checking import Exercise, NumberExercise
from mletutor.course import run_afresh
from mletutor.derivations import DerivationExercise

PUBLISHED_DATA = (
    "This is the answer for the published data. Load your own version, as the starter does."
)


def vary(exercise: Exercise, file: Path, version: int) -> Exercise:
    """The exercise, which `file` defines, with that version's problem or data."""
    if isinstance(exercise, DerivationExercise):
        return exercise.in_version(version)
    if not isinstance(exercise, NumberExercise):
        return exercise

    def varied(function: Callable[[], Any]) -> Callable[[], Any]:
        return cache(datasets.in_version(version)(function))

    fresh = run_afresh(file).chapter.exercises[exercise.id]
    return replace(
        fresh,
        solution=varied(fresh.solution),
        alternatives=[varied(other) for other in fresh.alternatives],
        mistakes={PUBLISHED_DATA: exercise.solution}
        | {message: varied(mistake) for message, mistake in fresh.mistakes.items()},
        # To three figures, too many in a class would have the same answer.
        digits=max(fresh.digits, 5 if np.size(exercise.solution()) == 1 else 4),
    )
