"""Find a slip by trying small edits on a copy of the student's code.

An edit that makes the code right shows what was wrong, and where. The edited code is then thrown
away: it is never shown, and it has no say in the verdict.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mlecourse.checking._clock import cpu_clock
from mlecourse.checking._program import Edit, Program

SEARCH_SECONDS = 5
MOST_LINES = 3

Edits = Iterable[tuple[str, Edit]]
Test = Callable[[Callable[..., Any]], bool]


class Finding(NamedTuple):
    """A named mistake, and the student's lines in which to look for it."""

    mistake: str
    lines: tuple[str, ...] = ()


class Search:
    """Searches among the edits of one program, which share an allowance of CPU time."""

    def __init__(self, program: Program, is_right: Test) -> None:
        self.program, self.is_right = program, is_right
        self._clock = cpu_clock()
        self._deadline = self._clock() + SEARCH_SECONDS

    def one(self, edits: Edits, after: Edit = ()) -> Finding | None:
        """Name the first edit that works, and give the lines where one of its kind does."""
        mistake, places = None, set[int]()
        for name, edit, function in self._candidates(edits, after):
            if len(places) >= MOST_LINES or mistake not in (None, name):
                break
            if not self.program.places(edit) <= places and self.is_right(function):
                mistake = name
                places |= self.program.places(edit)
        return Finding(mistake, self._lines(places)) if mistake else None

    def two(self, edits: list[tuple[str, Edit]], is_progress: Test) -> Finding | None:
        """Name an edit that looks like progress, if one more then makes the code right."""
        for name, edit, function in self._candidates(edits):
            if is_progress(function) and self.one(edits, after=edit):
                return Finding(name, self._lines(self.program.places(edit)))
        return None

    def _lines(self, places: set[int]) -> tuple[str, ...]:
        return tuple(map(self.program.line, sorted(places)[:MOST_LINES]))

    def _candidates(
        self, edits: Edits, after: Edit = ()
    ) -> Iterator[tuple[str, Edit, Callable[..., Any]]]:
        seen = set()
        for name, edit in with_repeats(self.program, edits):
            if self._clock() > self._deadline:
                return
            if (code := self.program.compiled(after + edit)) and code.key not in seen:
                seen.add(code.key)
                yield name, edit, code.function


def with_repeats(program: Program, edits: Edits) -> Edits:
    """Each edit, and then with those like it, since a slip is often made more than once."""
    alike: dict[tuple[str, ...], Edit] = defaultdict(tuple)
    for name, edit in edits:
        yield name, edit
        key = (name, *(f"{program.text[start:end]} {text}" for start, end, text in edit))
        if earlier := alike[key]:
            yield name, earlier[-len(edit) :] + edit
            yield name, earlier + edit
        alike[key] += edit
