"""Find the exercises: each chapter's checks are in the Python file beside its notebook."""

from functools import cache
from pathlib import Path

from mletutor.checking import Exercise
from mletutor.course import chapters_directory, run_afresh
from mletutor.derivations import DerivationExercise, step_exercise
from mletutor.exercises.chapter import Chapter
from mletutor.exercises.problems import recipes
from mletutor.exercises.versions import vary
from mletutor.wording import did_you_mean


def _files() -> list[Path]:
    return sorted(chapters_directory().glob("[0-9]*.py"))


@cache
def _load(file: Path) -> Chapter:
    return run_afresh(file).chapter


def ids() -> list[str]:
    """List the id of every exercise, in the order of the book."""
    return [id for file in _files() for id in _load(file).exercises]


def numbers() -> dict[str, str]:
    """Give each exercise's number in the book, such as "Exercise 2.5", by id."""
    return {
        id: f"Exercise {int(file.name[:2])}.{count}"
        for file in _files()
        for count, id in enumerate(_load(file).exercises, 1)
    }


def get(id: str, version: int | None = None, own: Path | None = None) -> Exercise:
    """Look up one exercise.

    Parameters
    ----------
    id : str
        One of `ids`, or a step of any derivation, such as ``"pareto.score"``.
    version : int, optional
        One student's version, as given on their problem sheet.
    own : Path, optional
        A file of an instructor's own exercises, which is looked in too.

    Returns
    -------
    Exercise
        With ``id``, ``chapter``, ``name``, ``hint`` and a silent ``check(answer)``.
    """
    if not isinstance(id, str):
        raise ValueError('The exercise\'s id comes first, in quotes: mle.check("its-id", answer).')
    name, _, step = id.partition(".")
    if step:
        return _step(name, step, version, own)
    if own and id in (exercises := getattr(run_afresh(own), "chapter", Chapter("")).exercises):
        file, exercise = own, exercises[id]
    else:
        file = _file_holding(id)
        exercise = _load(file).exercises[id]
    return exercise if version is None else vary(exercise, file, version)


def _step(name: str, step: str, version: int | None, own: Path | None) -> Exercise:
    if recipe := recipes(own).get(name):
        return step_exercise(recipe, version or 0, step)
    whole = get(name, version, own)
    if not isinstance(whole, DerivationExercise):
        raise ValueError(f"{name} is not a derivation, so it has no step {step!r}.")
    return step_exercise(whole.recipe, whole.seed, step)


def _file_holding(id: str) -> Path:
    # An id begins with a word of its file's name, so the first file run is usually the only one.
    word = id.partition("-")[0]
    for file in sorted(_files(), key=lambda file: word not in file.name):
        try:
            exercises = _load(file).exercises
        except Exception:
            # One faulty file must not stop other chapters' checks. If the id is found nowhere
            # else, ids() below raises that file's error.
            continue
        if id in exercises:
            return file
    advice = did_you_mean(id, ids()) or "mle.exercises.ids() lists them all."
    raise ValueError(f"There is no exercise {id!r}. {advice}")
