"""Turn a deck's Markdown into a page, with the equations and figures of its built chapter."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from booktools.assets import MATHJAX_SCRIPT
from mletutor.mathjax import delimited, tie_punctuation
from mletutor.workbook import Book
from mletutor.workbook.citations import cite

PAGE = Path(__file__).parent / "page"
TEMPLATES = Environment(loader=FileSystemLoader(PAGE), autoescape=True)

SLIDE_HEADING = re.compile(r"^## +(.+)\n?", re.MULTILINE)
SPEAKER_NOTES = re.compile(r"^Notes:", re.MULTILINE)
PAUSE = re.compile(r"^(\. \. \. *$|Answer:)", re.MULTILINE)
REFERENCE = re.compile(r"^(@.*)$", re.MULTILINE)

# A figure of this shape or taller comes out larger beside the text than above it.
TALL = 0.64


class DeckError(ValueError):
    """A fault in a deck's source."""


MARKDOWN = (
    MarkdownIt("js-default", {"typographer": True})
    .disable("replacements")
    .use(dollarmath_plugin, allow_labels=False, renderer=delimited)
)


@dataclass
class BuiltChapter:
    """A built page, as a store of labelled equations and figures."""

    page: BeautifulSoup

    def part(self, reference: str) -> str:
        """Return the markup for a line such as ``@eq-geometric-mle``."""
        match reference.removeprefix("@").split():
            case [label] if figure := self.page.find("figure", id=label):
                return _figure(figure)
            case [label, *rest] if equation := self.page.find(id=f"equation-{label}"):
                if rest in ([], ["whole"]):
                    return _equation(equation, whole=bool(rest))
                raise DeckError(f'in "{reference}", only the word "whole" may follow the label.')
        raise DeckError(f'"{reference}" names no equation or figure of the chapter.')

    def title(self) -> tuple[str, str]:
        """Return the chapter's number and its name."""
        heading = self.page.select("article h1")[0]
        number = "".join(tag.text for tag in heading.select(".section-number"))
        return number.strip(". "), _own_text(heading)


def _own_text(tag: Tag) -> str:
    return "".join(tag.find_all(string=True, recursive=False)).strip()


def _equation(equation: Tag, whole: bool) -> str:
    # Sphinx wraps several lines in a table of one row, which would hide them from deck.js.
    tex = re.sub(r"\\(begin|end)\{split\}", "", _own_text(equation))
    number = _own_text(equation.select(".eqno")[0])
    classes = "math block whole" if whole else "math block"
    return f'<div class="{classes}" data-number="{number}">{escape(tex)}</div>'


def _figure(figure: Tag) -> str:
    if slider := figure.select_one(".mle-slider"):
        return f'<figure class="beside" data-prevent-swipe>{slider}</figure>'
    image = figure.select("img")[0]
    width, height = map(float, re.findall(r"([\d.]+)px", str(image["style"])))
    place = "beside" if height / width >= TALL else "across"
    source, alt = (escape(str(image[name])) for name in ("src", "alt"))
    return f'<figure class="{place}"><img src="{source}" alt="{alt}"></figure>'


def _blocks(text: str, chapter: BuiltChapter) -> str:
    pieces = REFERENCE.split(text)
    return "".join(
        chapter.part(piece.strip()) if place % 2 else tie_punctuation(MARKDOWN.render(piece))
        for place, piece in enumerate(pieces)
    )


def _slide(heading: str, text: str, chapter: BuiltChapter) -> dict[str, Any]:
    body, *notes = SPEAKER_NOTES.split(text, maxsplit=1)
    first, *rest = PAUSE.split(body)
    marks, later = rest[::2], rest[1::2]
    return {
        "heading": MARKDOWN.renderInline(heading),
        "body": _blocks(first, chapter),
        "later": [
            (mark == "Answer:", _blocks(piece.lstrip(" "), chapter))
            for mark, piece in zip(marks, later, strict=True)
        ],
        "is_question": "Answer:" in marks,
        "notes": MARKDOWN.render("".join(notes).strip()),
    }


def render_deck(name: str, chapter_html: str, source: str) -> str:
    """Return the page ``slides/NAME.html``, given ``chapters/NAME.html`` and the deck's source.

    What comes before the first ``##`` heading goes on the title slide.
    """
    chapter = BuiltChapter(BeautifulSoup(chapter_html, "html.parser"))
    number, title = chapter.title()
    opening, *rest = SLIDE_HEADING.split(cite(source, Book.installed().works))
    slides = [
        _slide(heading, text, chapter)
        for heading, text in zip([title, *rest[::2]], [opening, *rest[1::2]], strict=True)
    ]
    return TEMPLATES.get_template("deck.html").render(
        name=name, number=number, title=title, slides=slides, mathjax=MATHJAX_SCRIPT
    )
