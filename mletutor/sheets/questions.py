"""One version of a question, from which a notebook or a paper is made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mletutor.checking import NumberExercise
from mletutor.sheets.items import LOAD, Entry, Item
from mletutor.wording import paragraphs
from mletutor.workbook import Book, background, conventions, rewrite

FIGURES = re.compile(r"\b(?:two|three|four|five|six|\d) significant figures")
OWN_DATA = (
    "*The starter loads your own version of the data, altered at random, so keep that line. "
    "The book's answer and your classmates' are for other data.*"
)
OWN_LETTERS = "*Use the letters and numbers below, in place of any above.*"


@dataclass(frozen=True)
class Part:
    """What is asked and marked as one item. All its text is plain Markdown."""

    item: Item
    version: int | None
    letter: str
    prompt: str
    hint: str


@dataclass(frozen=True)
class Question:
    """An entry of a sheet, in one version.

    `background` holds the title and text of each passage of the book that it refers to.
    """

    title: str
    text: str
    parts: list[Part]
    background: list[tuple[str, str]]

    @property
    def points(self) -> float:
        return sum(part.item.points for part in self.parts)


def question(entry: Entry, version: int | None, book: Book) -> Question:
    """Word an entry. A version restates a derivation, without the questions that the book adds."""
    first = entry.items[0]
    is_restated = bool(first.step or (first.problem and version))
    words = entry.opening if is_restated or first.is_written else _exercise(first, version, book)
    text = rewrite(words, book)
    if is_restated:
        text = _restated(text, first, version)
    parts = [
        _part(item, version, letter, is_restated, book)
        for item, letter in zip(entry.items, entry.letters, strict=True)
        if item.points or not is_restated
    ]
    cited = paragraphs(words, *(item.statement for item in entry.items if item.is_written))
    passages = [*background(book, cited), *_data(first, book)]
    quoted = [(title, rewrite(passage, book)) for title, passage in passages]
    return Question(entry.title, text, parts, quoted)


def escaped(text: str) -> str:
    r"""Make plain text show as it is in Markdown, but for what it has between backticks.

    >>> print(escaped("a*b < `c*d`"))
    a\*b &lt; `c*d`
    """
    entities = {"<": "&lt;", "&": "&amp;", "$": "<span>$</span>"}
    return re.sub(
        r"(`[^`]+`)|[\\`*_\[\]#|~<&$]",
        lambda found: found[1] or entities.get(found[0], f"\\{found[0]}"),
        " ".join(text.split()),
    )


def _restated(opening: str, item: Item, version: int | None) -> str:
    stated = item.derivation(version)[0].key["question"]
    if opening and version:
        return paragraphs(opening, OWN_LETTERS, stated)
    return opening or stated


def _exercise(item: Item, version: int | None, book: Book) -> str:
    exercise = item.exercise(version)
    text, notes = item.statement, []
    if version and isinstance(exercise, NumberExercise):
        figures = f"{exercise.digits} significant figures"
        text, mentions = FIGURES.subn(figures, text)
        notes += [OWN_DATA] if mentions else [f"Give at least {figures}.", OWN_DATA]
    if item.chapter:
        file = f"{item.chapter}.ipynb"
        source = f"From [chapter {book.title(file).replace('. ', ', ', 1)}]({file})."
        notes.append(source if item.problem else f"{source} {conventions(book, item.chapter)}")
    return paragraphs(text, *notes)


def _part(item: Item, version: int | None, letter: str, is_restated: bool, book: Book) -> Part:
    if item.is_written:
        return Part(item, None, letter, rewrite(item.statement, book), "")
    if not is_restated:
        return Part(item, version, letter, "", escaped(item.exercise(version).hint))
    problem, names = item.derivation(version)
    steps = [problem.step(name) for name in names]
    if item.step:
        prompt = f"{steps[0]['prompt']} {rewrite(item.statement, book)}".strip()
        return Part(item, version, letter, prompt, steps[0]["hint"])
    prompt = paragraphs(*(f"**`{step['name']}`** {step['prompt']}" for step in steps))
    hint = paragraphs(*(f"**`{step['name']}`** {step['hint']}" for step in steps))
    return Part(item, version, letter, prompt, hint)


def _data(item: Item, book: Book) -> Iterator[tuple[str, str]]:
    """What the book says of each data set that the starter loads, as far as its columns."""
    for name in dict.fromkeys(load[2] for load in LOAD.finditer(item.starter)):
        if found := re.search(rf"(?ms)^`{name}` .*?\|\n\n", book.pages["data.md"]):
            yield f"The {name} data", found[0].strip()
