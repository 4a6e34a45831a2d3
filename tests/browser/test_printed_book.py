"""The PDF, made as `make pdf` makes it. The book takes minutes, so a few pages stand for it."""

import re
import shutil
import subprocess
import sys
import unicodedata

import pytest
from bs4 import BeautifulSoup
from built_site import PAGES, ROOT, TOC, tagged
from pypdf import PdfReader

from booktools.pdf.joining import read_book

CHAPTER = "chapters/02-geometric"
KEPT = ("index.html", "02-geometric.html", "references.html")


def abridge(site, copy):
    """Copy the site with only some of its pages, and no links to the others."""
    (copy / "chapters").mkdir(parents=True)
    shutil.copy(site / "index.html", copy)
    for name in ("_static", "_images"):
        (copy / name).symlink_to(site / name)
    for name in KEPT:
        page = BeautifulSoup((site / "chapters" / name).read_text(encoding="utf-8"), "html.parser")
        for link in page("a", href=re.compile(r"^[\w-]+\.html")):
            if not link["href"].startswith(KEPT):
                link.unwrap()
        (copy / "chapters" / name).write_text(str(page), encoding="utf-8")
    return copy


@pytest.fixture(scope="module")
def pdf(chromium_installed, site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pdf")
    abridged, file = abridge(site, folder / "site"), folder / "book.pdf"
    subprocess.run([sys.executable, "-m", "booktools.pdf", abridged, file], cwd=ROOT, check=True)
    return PdfReader(file)


@pytest.fixture(scope="module")
def texts(pdf):
    return [page.extract_text() for page in pdf.pages]


def letters(text):
    """Text without the spacing, ligatures and symbols that extraction does not preserve."""
    return re.sub(r"[^a-zA-Z0-9]", "", unicodedata.normalize("NFKC", text))


def bookmarks(outline):
    for entry in outline:
        yield from bookmarks(entry) if isinstance(entry, list) else [entry]


def test_the_whole_book_is_joined_in_order_with_its_parts_and_every_link_inside(site):
    text = "".join(read_book(site).articles)
    names = re.findall(r'<article [^>]*\bid="(.+?)"', text)
    assert [f"chapters/{name}" for name in names] == PAGES
    assert re.findall(r'data-part="(.+?)"', text) == [part["caption"] for part in TOC["parts"]]
    links = set(re.findall(r'<a [^>]*\bhref="(?!https?:)(.+?)"', text))
    assert len(links) > len(PAGES)
    assert links <= {f"#{place}" for place in re.findall(r'<\w[^>]*\sid="(.+?)"', text)}


def test_title_page_comes_first(pdf, texts):
    assert letters(texts[0]) == letters(pdf.metadata.title) != ""
    assert texts[1].startswith("Contents")


def test_every_page_of_text_shows_its_number(pdf, texts):
    first = pdf.page_labels.index("1")
    for number, text in enumerate(texts[first:], start=1):
        assert text.rstrip().endswith(str(number)) or text.startswith(str(number))


def test_contents_and_bookmarks_lead_to_each_chapter_and_section(pdf, texts):
    contents = letters("".join(texts[: pdf.page_labels.index("1")]))
    marks = [mark for mark in bookmarks(pdf.outline) if re.match(r"\d+\.", mark.title)]
    assert marks[0].title.startswith("2. ") and len(marks) > 5
    for mark in marks:
        index = pdf.get_destination_page_number(mark)
        assert letters(mark.title) in letters(texts[index])
        assert letters(mark.title + pdf.page_labels[index]) in contents
    assert TOC["parts"][0]["caption"] in {mark.title for mark in bookmarks(pdf.outline)}


def test_solutions_are_open(texts):
    book = letters("".join(texts))
    answers = [cell for cell in tagged(CHAPTER, "solution") if "-answer" in cell.id]
    assert answers
    for cell in answers:
        assert letters(max(cell.source.splitlines(), key=len)) in book, cell.id


def test_no_raw_tex_or_citation_and_no_word_of_scrolling(texts):
    assert re.findall(r"Scroll sideways|\{cite|\{#", "".join(texts)) == []
    assert re.findall(r"\\(?:frac|hat|theta|ell|begin)\b", "".join(texts)) == []


def test_links_lead_to_pages_or_the_web_and_never_to_files(pdf):
    links = [link.get_object() for page in pdf.pages for link in page.get("/Annots", [])]
    inside = {link["/Dest"] for link in links if "/Dest" in link}
    assert inside
    assert inside <= set(pdf.named_destinations)
    outside = [link["/A"]["/URI"] for link in links if "/A" in link]
    assert [uri for uri in outside if not uri.startswith(("https:", "http:"))] == []
