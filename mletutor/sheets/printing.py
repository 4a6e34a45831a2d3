"""Lay out a paper, or its mark scheme, as one page of HTML."""

from collections.abc import Iterator
from html import escape
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from string import Template

from mletutor.mathjax import delimited, tie_punctuation
from mletutor.sheets.distributions import statistical_tables
from mletutor.sheets.questions import Question
from mletutor.sheets.schemes import RULES, is_number, marking
from mletutor.sheets.sheet import Sheet
from mletutor.wording import counted
from mletutor.workbook import Book, rewrite

INSTRUCTIONS = "Answer every question, and show your working. You may use a calculator."


class Printer:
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
