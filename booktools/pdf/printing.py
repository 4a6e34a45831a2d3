"""Print the book with Chromium, then add the title page, contents and bookmarks."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict

from jinja2 import Environment, FileSystemLoader
from playwright.sync_api import Page, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.constants import PageLabelStyle

from booktools import chromium
from booktools.assets import MATHJAX_SCRIPT
from booktools.pdf.joining import read_book

HERE = Path(__file__).parent
TEMPLATES = Environment(loader=FileSystemLoader(HERE), autoescape=True)
TEXT_WIDTH = 642  # pixels between the margins that paper.css sets


class Heading(TypedDict):
    """A line of the contents. Level 0 is a part, 1 a chapter and 2 a section."""

    level: int
    text: str
    target: str


def make_pdf(site: Path, file: Path) -> int:
    """Write the built `site` to `file`, and return the number of pages."""
    book = read_book(site)
    mathjax = (site.resolve() / "_static" / "mathjax" / MATHJAX_SCRIPT).as_uri()
    with sync_playwright() as playwright:
        page = chromium.launch(playwright).new_page(viewport={"width": TEXT_WIDTH, "height": 1000})
        page.set_default_timeout(0)  # typesetting the whole book can take minutes
        page.emulate_media(media="print")

        load_template(page, "text.html", book=book, mathjax=mathjax)
        page.evaluate("shrinkToFit()")
        headings: list[Heading] = page.evaluate("listHeadings()")
        text = print_page(page)
        # The contents can be set only now that the text has fallen on its pages.
        numbers = page_numbers(text)
        load_template(page, "front.html", book=book, headings=headings, numbers=numbers)
        front = print_page(page)

    pdf = PdfWriter(clone_from=text)
    add_bookmarks(pdf, headings, numbers)
    for index, leaf in enumerate(front.pages):
        pdf.insert_page(leaf, index)
    pdf.set_page_label(0, len(front.pages) - 1, PageLabelStyle.LOWERCASE_ROMAN)
    pdf.set_page_label(len(front.pages), len(pdf.pages) - 1, PageLabelStyle.DECIMAL, start=1)
    pdf.metadata = {"/Title": book.title}
    pdf.write(file)
    return len(pdf.pages)


def load_template(page: Page, template: str, **context: Any) -> None:
    """Open a filled-in template. It must be a file, to be allowed the site's files."""
    with TemporaryDirectory() as folder:
        file = Path(folder) / template
        file.write_text(TEMPLATES.get_template(template).render(context), encoding="utf-8")
        chromium.open_page(page, file.as_uri())


def print_page(page: Page) -> PdfReader:
    return PdfReader(BytesIO(page.pdf(prefer_css_page_size=True, print_background=True)))


def page_numbers(text: PdfReader) -> dict[str, int]:
    """Map the id of each link's target to the number printed on its page."""
    return {
        name.removeprefix("/"): index + 1
        for name, destination in text.named_destinations.items()
        if (index := text.get_destination_page_number(destination)) is not None
    }


def add_bookmarks(pdf: PdfWriter, headings: list[Heading], numbers: dict[str, int]) -> None:
    latest: dict[int, Any] = {}
    for heading in headings:
        level = heading["level"]
        latest[level] = pdf.add_outline_item(
            title=heading["text"],
            page_number=numbers[heading["target"]] - 1,
            parent=latest.get(level - 1),
            is_open=level == 0,
        )
