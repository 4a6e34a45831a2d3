"""The bank of derivations to practise on. docs/derivations.md shows how to add one."""

import random
from functools import cache
from numbers import Integral
from pathlib import Path

from mletutor.course import chapters_directory, run_afresh
from mletutor.derivations import Problem, Recipe, first_fit, version_of
from mletutor.wording import did_you_mean


@cache
def bank() -> dict[str, Recipe]:
    """Every recipe in chapters/problems, by name."""
    files = sorted(chapters_directory().glob("problems/*.py"))
    return {recipe.name: recipe for file in files for recipe in run_afresh(file).RECIPES}


def recipes(own: Path | None = None) -> dict[str, Recipe]:
    """The bank, and the `RECIPES` of an instructor's own file, by name."""
    ours = getattr(run_afresh(own), "RECIPES", []) if own else []
    found = dict(bank())
    for recipe in ours:
        if found.setdefault(recipe.name, recipe) is not recipe:
            raise ValueError(f"{own}: there is already a problem called {recipe.name!r}.")
    return found


def practice(name: str | None = None, seed: int | None = None) -> Problem:
    """Draw a derivation to work by hand, and check step by step.

    Parameters
    ----------
    name : str, optional
        A problem, such as ``"pareto"``, or a topic, such as ``"counts"``. By default, any. An
        unknown name gets the list of them all.
    seed : int, optional
        Chooses the letters, the constants and the sample. By default they are fresh each time,
        and such that no known mistake gives a passing number.

    Returns
    -------
    Problem
        It displays the question, and has ``check``, ``hint`` and ``solution``.

    Examples
    --------
    >>> problem = mle.practice("exponential", seed=0)
    >>> result = problem.check("score", "1/θ - Σx")
    Not yet. A term that is the same for every observation is added n times. ...
    >>> result.mistake
    'the lost n'
    """
    wanted = str(name).lower()
    found = [a for a in bank().values() if name is None or wanted in (a.name, a.topic)]
    if not found:
        advice = f"{did_you_mean(wanted, bank())} The bank has {', '.join(bank())}."
        raise ValueError(f"There is no problem {name!r}. {advice.lstrip()}")
    if seed is None:
        rng = random.SystemRandom()
        return first_fit(rng.choice(found), rng.sample(range(1, 100_000), 100))
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) < 2**64:
        raise ValueError(f"seed must be a whole number from 0 to 2**64 - 1, and not {seed!r}.")
    return version_of(found[int(random.Random(int(seed)).random() * len(found))], int(seed))
