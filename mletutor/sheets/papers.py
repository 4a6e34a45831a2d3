"""Write a sheet as printable papers, each with its mark scheme."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from mletutor.sheets.entries import step_by_step
from mletutor.sheets.items import Entry, installed_book
from mletutor.sheets.output import write_all
from mletutor.sheets.printing import Printer
from mletutor.sheets.questions import Question, question
from mletutor.sheets.sheet import MADE_SINCE_0_2, Sheet
from mletutor.workbook import check_folder

DRAWS = 8


def exam(sheet: Sheet, directory: Path, versions: int = 1) -> list[Path]:
    """Write that many papers, and their mark schemes in a folder of their own.

    The sheet needs a seed, and one is saved beside it if it has none.
    """
    check_folder(directory)
    book = installed_book(beside=False)
    printer = Printer(book)
    if versions > 1 and not any(item.problem for item in sheet.items):
        raise ValueError(
            f"Every version of {sheet.path} would be the same: on paper, only derivations vary."
        )
    # Not the sheet's own seed file, which would change how its notebooks are marked.
    sheet = sheet.with_seed(sheet.path.with_suffix(".papers.seed"))
    streams = [(entry, _seeds(sheet, entry)) for entry in map(_in_parts, sheet.entries)]
    files = {}
    for number in range(1, versions + 1):
        asked = [_on_paper(question(entry, next(seeds), book)) for entry, seeds in streams]
        name = f"{sheet.path.stem}-{number}"
        files[f"{name}.html"] = printer.paper(sheet, number, asked)
        files[f"mark-schemes/{name}-scheme.html"] = printer.scheme(sheet, number, asked)
    return write_all(directory, files)


def _on_paper(asked: Question) -> Question:
    first = asked.parts[0]
    if not first.item.problem:
        return asked
    problem, _ = first.item.derivation(first.version)
    parts = [replace(part, prompt=problem.for_paper(part.prompt)) for part in asked.parts]
    return replace(asked, text=problem.for_paper(asked.text), parts=parts)


def _in_parts(entry: Entry) -> Entry:
    """On paper every step is a part, and no place is needed for words that carry no marks."""
    whole, *others = (item for item in entry.items if item.points)
    parts = [whole]
    if whole.problem and not whole.step:
        # The book's own derivations are always restated, and then end with a number.
        _, steps = whole.derivation(1 if whole.chapter else None)
        parts = list(step_by_step(replace(entry, items=(whole,)), steps).items)
        parts = [replace(part, points=whole.points / len(parts)) for part in parts]
    return replace(entry, items=(*parts, *others))


def _seeds(sheet: Sheet, entry: Entry) -> Iterator[int | None]:
    """Seeds for one paper after another, with new numbers and, while they last, new letters."""
    item = entry.items[0]
    asked = [part.step for part in entry.items if part.step]
    # Any other seed may have given papers already, and must give the same ones again.
    must_be_fit = str(sheet.seed).startswith(MADE_SINCE_0_2)
    used: set[str] = set()
    for paper in count():
        if not item.problem or (entry.opening and paper == 0):
            yield None  # as the instructor wrote it
            continue
        draws = {}
        for draw in range(DRAWS):
            seed = sheet.draw("paper", paper, item.problem, draw)
            problem = item.derivation(seed)[0]
            steps = map(problem.step, problem.usual_steps)
            numbers = "".join(step["answer"] for step in steps if step["kind"] == "number")
            words = problem.key["question"]
            faults = must_be_fit and not problem.is_fit(asked), numbers in used, words in used
            draws[faults] = seed, {numbers, words}
            if not any(faults):
                break
        seed, content = draws[min(draws)]
        used |= content
        yield seed
