"""Join the site's pages into one document, in which every link between them stays inside."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag

FRONT_PAGE = "chapters/index.html"


@dataclass
class SiteText:
    """The site's text, in reading order."""

    title: str
    credits: list[str]  # the author and the copyright, if they are set
    style_sheets: list[str]
    articles: list[str]


def read_book(site: Path) -> SiteText:
    """Read the pages that the site's own list of contents names."""
    front_page = site.resolve() / FRONT_PAGE
    front = read_html(front_page)
    articles = []
    for link in front.select(".bd-docs-nav li.toctree-l1 > a"):
        name = urlsplit(str(link["href"])).path or front_page.name
        article = read_article(front_page.with_name(name))
        part = link.find_previous(["a", "p"])
        if part and part.name == "p":  # the first page under one of the list's captions
            article["data-part"] = part.get_text(strip=True)
        articles.append(str(article))
    sheets = [str(link["href"]) for link in front.select("link[rel=stylesheet]")]
    return SiteText(
        title=front.select(".book-title")[0].get_text(),
        credits=[line.get_text() for line in front.select(".credit")],
        style_sheets=[urljoin(front_page.as_uri(), sheet) for sheet in sheets],
        articles=articles,
    )


def read_html(page: Path) -> BeautifulSoup:
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def read_article(page: Path) -> Tag:
    """Return a page's text with its folds open, and with ids that no other page shares."""
    article = read_html(page)("article")[0]
    for unprinted in [*article("script"), *article("div", class_="toctree-wrapper")]:
        unprinted.decompose()
    for printed in article("template", class_="on-paper"):
        printed.unwrap()
    for fold in article("details"):
        fold["open"] = ""
    for image in article("img"):
        image["src"] = urljoin(page.as_uri(), str(image["src"]))
    for target in article(id=True):
        target["id"] = f"{page.stem}--{target['id']}"
    article["id"] = page.stem
    for link in article("a", href=True):
        point_inside(link, page)
    return article


def point_inside(link: Tag, page: Path) -> None:
    url = urlsplit(urljoin(page.as_uri(), str(link["href"])))
    if url.scheme != "file":
        return
    if url.path.endswith(".html"):
        link["href"] = "#" + "--".join(filter(None, [Path(url.path).stem, url.fragment]))
    else:
        link.unwrap()  # a download, which the PDF's reader does not have
