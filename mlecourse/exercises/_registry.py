"""Find the exercises: every public module of this package holds one chapter's."""

import difflib
import pkgutil
from importlib import import_module

from mlecourse.checking import Chapter, Exercise

PACKAGE = "mlecourse.exercises"


def _module_names() -> list[str]:
    modules = pkgutil.iter_modules(import_module(PACKAGE).__path__)
    return [module.name for module in modules if not module.name.startswith("_")]


def _load(module_name: str) -> Chapter:
    return import_module(f"{PACKAGE}.{module_name}").chapter


def ids() -> list[str]:
    """List the id of every exercise, in the order of the book."""
    chapters = sorted(map(_load, _module_names()), key=lambda chapter: chapter.stem)
    return [id for chapter in chapters for id in chapter.exercises]


def get(id: str) -> Exercise:
    """Look up one exercise.

    Parameters
    ----------
    id : str
        One of `ids`.

    Returns
    -------
    Exercise
        With ``id``, ``chapter``, ``name``, ``hint`` and a silent ``check(answer)``.
    """
    if not isinstance(id, str):
        raise ValueError('The exercise\'s id comes first, in quotes: mle.check("its-id", answer).')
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
            return exercises[id]
    similar = " or ".join(map(repr, difflib.get_close_matches(id, ids())))
    advice = f"Did you mean {similar}?" if similar else "mle.exercises.ids() lists them all."
    raise ValueError(f"There is no exercise {id!r}. {advice}")
