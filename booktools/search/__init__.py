"""Search that finds a passage. It replaces Sphinx's, which finds only a page."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

HERE = Path(__file__).parent
HEADINGS = ["h1", "h2", "h3", "h4"]
# Where a passage keeps its number, and the word that goes before it.
NUMBERS = {"eqno": "Equation ", "section-number": "Section ", "caption-number": ""}

sections: dict[str, list[dict[str, Any]]] = {}


def text_of(passage: Tag) -> str:
    """A passage's words, with its formulas as TeX between \\( and \\)."""
    if passage.name == "div":  # a numbered equation, to be set within a line
        tex = "".join(passage.find_all(string=True, recursive=False)).strip()
        return " ".join(rf"\(\displaystyle {tex[2:-2]}\)".replace("{split}", "{aligned}").split())
    text = " · ".join(map(text_of, passage("td"))) if passage.name == "tr" else passage.get_text()
    return " ".join(text.split())


def index_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """Give each passage an id to arrive at, and note its text under its section."""
    if doctree is None:
        return
    body = BeautifulSoup(context["body"], "html.parser")
    for number, passage in enumerate(body.find_all(_is_passage)):
        if not passage.has_attr("id"):
            passage["id"] = f"passage-{number}"
    context["body"] = str(body)

    for unsearched in body.find_all(_is_unsearched):
        unsearched.extract()
    found: dict[int, dict[str, Any]] = {}
    for passage in body.find_all(_is_passage):
        section, text = passage.find_parent(_has_heading), text_of(passage)
        if section is None or not text or passage.find_parent("tr"):
            continue
        term = _term_of(passage)
        head = term or _heading_of(section)
        if id(head) not in found:
            above = [text_of(_heading_of(s)) for s in head.find_parents(_has_heading)]
            trail = above[::-1] if term else above[:0:-1]
            title = str(head["id"]) if "sig" in head.get_attribute_list("class") else text_of(head)
            found[id(head)] = {"page": page, "trail": trail, "title": title, "passages": []}
        terms = [text_of(bold) for bold in passage("strong")]
        entry = [passage["id"], text, passage.name, terms, _name_of(passage)]
        found[id(head)]["passages"].append(entry)
    sections[page] = list(found.values())


def _name_of(passage: Tag) -> str:
    """What the book calls a passage, if anything: "Equation 9.14", or "mlecourse.Fit.se"."""
    if "sig" in passage.get_attribute_list("class"):
        return str(passage["id"])
    for name, kind in NUMBERS.items():
        if number := passage.find("span", class_=name):
            return kind + number.get_text().strip("(). ")
    return ""


# These two are plain tests, since CSS selectors took a fifth of the build's time.
def _is_passage(tag: Tag) -> bool:
    if tag.name == "tr":
        return tag.find_parent("table", class_="table") is not None
    if tag.name == "div":
        return "math" in tag.get_attribute_list("class") and tag.has_attr("id")
    return tag.name in (*HEADINGS, "p", "dt", "pre", "summary")


def _is_unsearched(tag: Tag) -> bool:
    if tag.name == "pre":
        return tag.find_parent(class_="cell_output") is not None
    classes = {"headerlink", "practice-work", "practice-note"} & {*tag.get_attribute_list("class")}
    return bool(classes) or tag.name in ("template", "script", "style")


def _has_heading(tag: Tag) -> bool:
    return tag.name == "section" and bool(tag.find(HEADINGS, recursive=False))


def _heading_of(section: Tag) -> Tag:
    return section.find_all(HEADINGS, recursive=False, limit=1)[0]


def _term_of(passage: Tag) -> Tag | None:
    """The entry of the glossary or the package reference that a passage is in."""
    for part in [passage, *passage.parents]:
        if part.name in ("dt", "dd") and not part.find_parent("dl", class_="field-list"):
            return part if part.name == "dt" else part.find_previous_sibling("dt")
    return None


def replace_sphinxs_search(app: Sphinx) -> None:
    sections.clear()
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False


def write_index(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Add the search page. Its index is a script, since a page on disk may not fetch a file."""
    index = [section for page in sorted(sections) for section in sections[page]]
    folder = Path(app.outdir) / "_static" / "search"
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps(index, ensure_ascii=False, separators=(",", ":"))
    (folder / "index.js").write_text(f"const SECTIONS = {text};\n", encoding="utf-8")
    (folder / "results.js").write_bytes((HERE / "results.js").read_bytes())
    mathjax = {"mathjax": app.config.mathjax3_config, "mathjax_path": app.config.mathjax_path}
    yield "search", {"title": "Search", **mathjax}, "search.html"


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", replace_sphinxs_search)
    app.connect("html-page-context", index_page, priority=900)
    app.connect("html-collect-pages", write_index)
