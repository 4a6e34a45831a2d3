"""Find the exercises: every public module of this package holds one chapter's."""

import difflib
import pkgutil
from importlib import import_module
from pathlib import Path

from mlecourse.checking import Chapter, Exercise
from mlecourse.exercises._steps import step_exercise
from mlecourse.exercises._versions import in_version, run_afresh
from mlecourse.exercises.problems import BANK

PACKAGE = "mlecourse.exercises"


def _module_names() -> list[str]:
    modules = pkgutil.iter_modules(import_module(PACKAGE).__path__)
    return [module.name for module in modules if not (module.ispkg or module.name.startswith("_"))]


def _load(module_name: str) -> Chapter:
    return import_module(f"{PACKAGE}.{module_name}").chapter


def ids() -> list[str]:
    """List the id of every exercise, in the order of the book."""
    chapters = sorted(map(_load, _module_names()), key=lambda chapter: chapter.stem)
    return [id for chapter in chapters for id in chapter.exercises]


def get(id: str, version: int | None = None, own: Path | None = None) -> Exercise:
    """Look up one exercise.

    Parameters
    ----------
    id : str
        One of `ids`, or a step of a problem in the bank, such as ``"pareto.score"``.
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
    if "." in id and id.partition(".")[0] in BANK:
        return step_exercise(id, version)
    if own and id in (exercises := run_afresh(own).chapter.exercises):
        file, exercise = own, exercises[id]
    else:
        module_name = _module_holding(id)
        file = Path(__file__).with_name(f"{module_name}.py")
        exercise = _load(module_name).exercises[id]
    return exercise if version is None else in_version(exercise, file, version)


def _module_holding(id: str) -> str:
    # An id begins with a word of its module's name, so the first import is usually the only one.
    word = id.partition("-")[0]
    for module_name in sorted(_module_names(), key=lambda name: word not in name):
        try:
            exercises = _load(module_name).exercises
        except Exception:
            # One faulty file must not stop other chapters' checks. If the id is found nowhere
            # else, ids() below raises that file's error.
            continue
        if id in exercises:
            return module_name
    similar = " or ".join(map(repr, difflib.get_close_matches(id, ids())))
    advice = f"Did you mean {similar}?" if similar else "mle.exercises.ids() lists them all."
    raise ValueError(f"There is no exercise {id!r}. {advice}")
