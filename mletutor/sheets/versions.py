"""Choose one student's version of a question."""

from collections.abc import Callable, Iterator
from itertools import count

from mletutor.derivations import MOST_VERSIONS_TRIED, first_fit
from mletutor.sheets.items import Entry, Item, is_on_data

Numbers = Callable[..., int]  # the numbers that the seed gives for this student and question


def new_version(entry: Entry, draw: Numbers) -> int | None:
    """The first version on which no known mistake gives a passing number."""
    item = entry.items[0]
    if not item.varies:
        return None
    if not item.problem:
        return _version_of_data(item, draw, rejects_mistakes=True)
    exercise = item.exercise(next(_seeds(item, draw)))
    steps = [part.step for part in entry.items if part.step] or exercise.steps
    return first_fit(exercise.recipe, _seeds(item, draw), steps).seed


def version_in_0_2(entry: Entry, draw: Numbers) -> int | None:
    """The version that release 0.2.0 handed out, and did not record."""
    item = entry.items[0]
    if item.step or (item.problem and item.chapter):
        return next(_seeds(item, draw))
    if item.is_written or not is_on_data(item.exercise(None), item.starter):
        return None
    return _version_of_data(item, draw, rejects_mistakes=False)


def _seeds(item: Item, draw: Numbers) -> Iterator[int]:
    """A derivation's seeds. If it is one exercise, their letters are never the published ones."""
    if item.step:
        yield draw()
    published = item.derivation(None)[0].key["parameters"]
    for seed in map(draw, count()):
        if item.step or item.derivation(seed)[0].key["parameters"] != published:
            yield seed


def _version_of_data(item: Item, draw: Numbers, rejects_mistakes: bool) -> int:
    """Numbers until the version has an answer, and the published answer is not it."""
    published = item.exercise(None).solution
    problem = "a wrong answer passes on every version of the data"
    for version in map(draw, range(MOST_VERSIONS_TRIED)):
        exercise = item.exercise(version)
        wrong = exercise.mistakes.values() if rejects_mistakes else [published]
        try:
            right = exercise.solution()
            if exercise.check(right) and not any(exercise.is_right(f(), right) for f in wrong):
                return version
        except (ValueError, ArithmeticError, RuntimeError) as error:
            problem = f"its solution stopped with {type(error).__name__}: {error}"
    raise ValueError(f"No version of {item.id} could be made: {problem}.")
