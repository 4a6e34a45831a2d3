"""One student's version of a derivation, or of an exercise on data."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mlecourse import datasets
from mlecourse.checking import Exercise, NumberExercise
from mlecourse.checking.derivations import DerivationExercise
from mlecourse.exercises._steps import right_answers
from mlecourse.exercises.problems import practice

PUBLISHED_DATA = (
    "This is the answer for the published data. Load your own version, as the starter does."
)


def run_afresh(file: Path) -> ModuleType:
    """Run a file of checkers as a new module, which has cached nothing."""
    module = ModuleType(file.stem)
    module.__file__ = str(file)
    # Not imported, since cached bytecode would be a second copy of an instructor's answers.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def in_version(exercise: Exercise, file: Path, version: int) -> Exercise:
    """The exercise, which `file` defines, with that version's problem or data."""
    if isinstance(exercise, DerivationExercise):
        steps, problem = exercise.steps, cache(lambda: practice(exercise.problem().name, version))
        return replace(
            exercise,
            problem=problem,
            solution=lambda: {step: right_answers(problem())[step] for step in steps},
            mistakes={},
        )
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
