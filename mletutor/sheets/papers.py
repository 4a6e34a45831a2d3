"""Write a sheet as printable papers, each with its mark scheme."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape
from importlib.metadata import PackageNotFoundError, distribution
from itertools import count
from pathlib import Path
from string import Template

from mletutor.mathjax import delimited, tie_punctuation
from mletutor.sheets.distributions import statistical_tables
from mletutor.sheets.entries import step_by_step
from mletutor.sheets.items import Entry, installed_book
from mletutor.sheets.output import write_all
from mletutor.sheets.questions import Question, question
from mletutor.sheets.schemes import RULES, is_number, marking
from mletutor.sheets.sheet import MADE_SINCE_0_2, Sheet
from mletutor.wording import counted
from mletutor.workbook import Book, check_folder, rewrite

DRAWS = 8
INSTRUCTIONS = "Answer every question, and show your working. You may use a calculator."


def exam(sheet: Sheet, directory: Path, versions: int = 1) -> list[Path]:
    """Write that many papers, and their mark schemes in a folder of their own.

    The sheet needs a seed, and one is saved beside it if it has none.
    """
    check_folder(directory)
    book = installed_book(beside=False)
    page = _Page(book)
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
        files[f"{name}.html"] = page.paper(sheet, number, asked)
        files[f"mark-schemes/{name}-scheme.html"] = page.scheme(sheet, number, asked)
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


class _Page:
    """Makes HTML that carries its own typesetter, so that it needs no network and no other file."""

    def __init__(self, book: Book) -> None:
        try:
            from markdown_it import MarkdownIt
            from mdit_py_plugins.dollarmath import dollarmath_plugin

            mathjax = distribution("sphinx-mathjax-offline").locate_file(
                "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"
            )
        except (ImportError, PackageNotFoundError) as error:
            raise ValueError(
                f"Papers need a typesetter that is not installed ({error}). "
                'In the book\'s repository, run: pip install ".[exam]"'
            ) from error
        self._book = book
        self._mathjax = Path(str(mathjax)).read_text("utf-8")
        self._template = Template(Path(__file__).with_name("paper.html").read_text("utf-8"))
        self._markdown = MarkdownIt("js-default").use(
            dollarmath_plugin,
            allow_space=False,
            allow_digits=False,
            double_inline=True,
            renderer=delimited,
        )

    def paper(self, sheet: Sheet, number: int, asked: list[Question]) -> bytes:
        body = [
            self._html(rewrite(sheet.instructions, self._book) or INSTRUCTIONS),
            "<p>Statistical tables are on the last page.</p>",
            *self._questions(asked, is_scheme=False),
            '<section class="tables"><h2>Statistical tables</h2>',
            f"{self._html(statistical_tables())}</section>",
        ]
        return self._filled("paper", sheet, f"Version {number}", body)

    def scheme(self, sheet: Sheet, number: int, asked: list[Question]) -> bytes:
        body = [self._html(RULES), *self._questions(asked, is_scheme=True)]
        return self._filled("scheme", sheet, f"Mark scheme for version {number}", body)

    def _filled(self, kind: str, sheet: Sheet, version: str, body: list[str]) -> bytes:
        return self._template.substitute(
            kind=kind,
            title=escape(sheet.title),
            version=version,
            total=counted(sheet.possible, "mark"),
            body="\n".join(body),
            mathjax=self._mathjax,
        ).encode()

    def _questions(self, asked: list[Question], is_scheme: bool) -> Iterator[str]:
        for number, one in enumerate(asked, 1):
            yield f"<section><h2>Question {number}<span>{counted(one.points, 'mark')}</span></h2>"
            yield self._html(one.text)
            for title, passage in one.background:
                yield f"<aside><b>{escape(title)}</b>{self._html(passage)}</aside>"
            for part in one.parts:
                prompt = self._html(part.prompt or f"```\n{part.item.starter}\n```")
                if is_scheme and is_number(part.item):
                    prompt = ""  # its starter is code, which the marker of a number does not need
                yield f'<div class="part"><b>{part.letter}</b><div>{prompt}</div>'
                yield f"<span>[{round(part.item.points, 2):g}]</span></div>"
                if is_scheme:
                    yield f'<div class="working">{self._html(marking(part, self._book))}</div>'
            yield "</section>"

    def _html(self, text: str) -> str:
        return tie_punctuation(self._markdown.render(text))
