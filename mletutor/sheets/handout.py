"""Write a sheet as a notebook: one for the class, or a version for each student."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mletutor import workbook
from mletutor.sheets.addressee import addressed_to
from mletutor.sheets.items import installed_book
from mletutor.sheets.output import write_all
from mletutor.sheets.questions import Part, Question, escaped, question
from mletutor.sheets.sheet import Sheet, Versions
from mletutor.sheets.written import blank_answer, end_of_statement
from mletutor.students import Student
from mletutor.wording import counted, paragraphs
from mletutor.workbook import Book, CellJson, cell, fold

HOW = """\
Run the set-up cell. Then write each answer, run its cell, and run its check, as often as you \
like. Before you hand in this file, restart the kernel, run all the cells, and save.\
"""
TYPING = """\
Work on paper, then type each result between its quotes, such as `"n*ln(theta) - theta*sum(x)"`. \
The check shows how it was read. Write powers with `^`, and use `sum`, `mean`, `xbar`, `ln`, \
`exp`, `sqrt`, `min` and `max`. For several lines of working, use triple quotes.\
"""
CONCEALED = "*This one has no check: it is marked after you hand in.*"


def assign(
    sheet: Sheet, directory: Path, roster: Sequence[Student] = (), site: str | None = None
) -> list[Path]:
    """Write the sheet's notebook or, with a roster, each student's.

    Parameters
    ----------
    sheet : Sheet
        With a roster it needs a seed, and one is saved beside it if it has none.
    directory : Path
        The folder to write in. It is made if need be.
    roster : sequence of Student, optional
    site : str, optional
        The address of the published book, for links and for installing the package.
    """
    workbook.check_folder(directory)
    book = installed_book(site, beside=False)
    data = {name: file.read_bytes() for name, file in sheet.files.items()}
    if not roster:
        if sheet.versioned:
            raise ValueError(
                f"{sheet.path} has a seed, so it is marked in versions: add --roster. To give "
                f"everyone the same sheet, first remove its seed or {sheet.seed_file}."
            )
        notebook = _notebook(sheet, None, sheet.versions(None), book)
        return write_all(directory, {f"{sheet.path.stem}.ipynb": notebook} | data)
    names = _file_names(sheet, roster)
    sheet = sheet.with_seed(sheet.seed_file)
    versions, notebooks = {}, {}
    for name, student in names.items():
        versions[student] = sheet.versions(student.id)
        notebooks[name] = _notebook(sheet, student, versions[student], book)
    written = write_all(directory, notebooks | data)
    sheet.enrol(versions)
    return written


def _file_names(sheet: Sheet, roster: Sequence[Student]) -> dict[str, Student]:
    """A name in which students find themselves, and which the grader knows again."""
    names: dict[str, Student] = {}
    taken: set[str] = set()
    for student in roster:
        name = "" if student.name == student.id else student.name
        words = re.findall(r"\w+", f"{name[:30]} {student.id[:40]}")
        stem = "-".join([sheet.path.stem, *words])
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        names[f"{stem}.ipynb"] = student
    return names


def _notebook(sheet: Sheet, student: Student | None, versions: Versions, book: Book) -> bytes:
    chapters = sorted({item.chapter for item in sheet.items if item.chapter})
    cells = [_title(sheet, student, book), workbook.setup_cell(book, chapters)]
    for number, entry in enumerate(sheet.entries, 1):
        cells += _cells(number, question(entry, versions[entry.items[0].id], book))
    if checked := [item.id for item in sheet.items if not item.own and not item.is_written]:
        labels = sheet.labels()
        lines = "".join(f'    "{id}": "Question {labels[id]}",\n' for id in checked)
        cells.append(cell("code", "progress", f"mle.progress(labels={{\n{lines}}})"))
    ids = [item.id for item in sheet.items]
    about = {
        "sheet": sheet.title,
        "issue": sheet.issue,
        "exercises": ids,
        "seal": sheet.signature(ids),
    }
    if student:
        about["student"] = student.id
    return workbook.saved(workbook.notebook(cells, book, **about))


def _title(sheet: Sheet, student: Student | None, book: Book) -> CellJson:
    whose = f"{addressed_to(student)} " if student else ""
    opening = [
        f"# {escaped(sheet.title)}",
        f"{whose}It carries {counted(sheet.possible, 'point')}.",
        workbook.rewrite(sheet.instructions.strip(), book),
        HOW,
    ]
    if sheet.files:
        opening.append(f"Keep {', '.join(map(escaped, sheet.files))} beside it.")
    if any(item.problem for item in sheet.items):
        opening.append(TYPING)
    return cell("markdown", "title", paragraphs(*opening))


def _cells(number: int, question: Question) -> Iterator[CellJson]:
    heading = f"## {number}. {escaped(question.title)} ({counted(question.points, 'point')})"
    opening = [heading, question.text, *(fold(*passage) for passage in question.background)]
    for part in question.parts:
        item, id = part.item, part.item.id.replace(".", "_")
        text = paragraphs(*opening, _statement(part), end_of_statement(item))
        opening = []
        yield cell("markdown", f"{id}-statement", text, "exercise")
        if item.is_written:
            yield cell("markdown", f"{id}-written", blank_answer(item))
            continue
        yield cell("code", f"{id}-starter", item.starter_in(part.version), "starter")
        if not item.own:
            version = f", version={part.version}" if part.version else ""
            check = f'mle.check("{item.id}", {item.name}{version})'
            yield cell("code", f"{id}-check", check, "check")


def _statement(part: Part) -> str:
    passages = [part.prompt]
    if part.letter:
        passages = [f"**{part.letter}** *({counted(part.item.points, 'point')})* {part.prompt}"]
    if part.item.own:
        passages.append(CONCEALED)
    if part.hint:
        passages.append(fold("Hint", part.hint))
    return paragraphs(*passages)
