"""Find a slip by trying small edits on a copy of the student's code.

An edit that makes the code right shows what was wrong, and where. The edited code runs only in the
sandbox. It is never shown, and it has no say in the verdict.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from mletutor.checking.calls import call_unseeded
from mletutor.checking.edits import Named, edits
from mletutor.checking.program import Edit, Program
from mletutor.checking.sandbox import confined
from mletutor.checking.seeding import seeded
from mletutor.checking.source import Source
from mletutor.checking.trials import CodedExercise, Trial

MOST_LINES = 3


class Finding(NamedTuple):
    """A named mistake, and the student's lines in which to look for it."""

    mistake: str
    lines: tuple[str, ...] = ()


def repair(exercise: CodedExercise, code: list[Source], trials: list[Trial]) -> Finding | None:
    """Name the first edit that makes the code right in every trial."""

    def is_right(edited: Callable[..., Any]) -> bool:
        # The small first case turns most edits away at once.
        for trial in trials:
            outcome = call_unseeded(edited, trial.case, 0.1 + 5 * trial.outcome.seconds)
            if not exercise.agrees(replace(trial, outcome=outcome), trial.right):
                return False
        return True

    # Once for them all, since seeding takes longer than most edits do.
    with seeded(code[0].function.__globals__):
        found = confined(lambda: _search(Program(code), trials[0], is_right))
    return Finding(found[0], tuple(found[1])) if found else None


def _search(program: Program, trial: Trial, is_right: Callable[[Any], bool]) -> Finding | None:
    """The first edit that works, and the lines where one of its kind does."""
    mistake, places = None, set[int]()
    for name, edit in _with_repeats(program, edits(program, trial.case)):
        if len(places) >= MOST_LINES or mistake not in (None, name):
            break
        # An edit that works still does when joined to a harmless one in an innocent line.
        if program.places(edit) & places:
            continue
        if (edited := program.compiled(edit)) and is_right(edited):
            mistake = name
            places |= program.places(edit)
    lines = tuple(map(program.line, sorted(places)[:MOST_LINES]))
    return Finding(mistake, lines) if mistake else None


def _with_repeats(program: Program, named: Named) -> Named:
    """Each edit, and then with those like it, since a slip is often made more than once."""
    alike: dict[tuple[str, ...], Edit] = defaultdict(tuple)
    for name, edit in named:
        yield name, edit
        covered = program.text[min(edit).start : max(edit).end]
        key = (name, covered, *(change.text for change in edit))
        if earlier := alike[key]:
            yield name, earlier[-len(edit) :] + edit
            yield name, earlier + edit
        alike[key] += edit
