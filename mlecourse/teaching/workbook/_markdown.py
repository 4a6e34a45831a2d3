"""Rewrite the book's MyST for a notebook.

JupyterLab sees one notebook at a time, so every number and reference is written out. Boxes stay
directives, since jupyterlab-myst does not typeset maths inside HTML, but get colon fences: without
that extension a colon fence is one stray line, where a backtick fence would show the box as code.
"""

import re

from mlecourse.teaching.workbook._book import SITE_ONLY, Book

DIRECTIVE = re.compile(
    r"^(?P<indent> *)(?P<fence>`{3,}|:{3,})\{(?P<name>[\w-]+)\} *(?P<title>.*)\n"
    r"(?P<options>(?: *:[\w-]+:.*\n)*)"
    r"(?P<body>(?s:.*?))"
    r"^ *(?P=fence) *$",
    re.MULTILINE,
)
DISPLAY = re.compile(
    r"^(?P<indent> *)\$\$(?P<maths>.+?)\$\$(?: *\((?P<label>eq-[\w-]+)\))?",
    re.MULTILINE | re.DOTALL,
)
ROLE = re.compile(r"\{(?P<role>eq|numref|ref|term)\}`(?:(?P<text>[^`]*?) *<)?(?P<label>[^`<>]+)>?`")
LINK = re.compile(r"\[(?P<text>[^\[\]]+)\]\((?P<file>[\w-]+\.(?:md|ipynb))(?:#[^)]*)?\)")
TARGET = re.compile(r"^\([\w-]+\)= *\n", re.MULTILINE)
BOXES = {"admonition", "note", "tip", "important", "warning", "exercise"}


def rewrite(text: str, book: Book, directives: bool = True) -> str:
    """Rewrite a cell or, with no `directives` left in it, a page for any Markdown viewer."""
    text = _boxes(text, book, directives)
    text = DISPLAY.sub(lambda display: _equation(display, book), text)
    text = ROLE.sub(lambda role: _reference(role, book), text)
    text = LINK.sub(_link, text)
    return TARGET.sub("", text)


def _boxes(text: str, book: Book, directives: bool) -> str:
    def box(directive: re.Match[str]) -> str:
        indent, name, title = directive["indent"], directive["name"], directive["title"]
        options = dict(re.findall(r":([\w-]+): *(.*)", directive["options"]))
        body = _boxes(directive["body"], book, directives).strip("\n")
        if name == "glossary":
            return _glossary(body)
        if name not in BOXES:
            return directive[0]
        if name == "exercise":
            title = f"{' '.join(book.numbers[options['label']])}: {title}"
        title = title or name.capitalize()
        if not directives:
            return f"{indent}**{title}**\n\n{body}"
        styles = [name, *options.get("class", "").split()]
        style = next(
            (s for s in ("dropdown", "warning", "tip", "important") if s in styles), "note"
        )
        # An outer fence must be longer than any inside it.
        fence = ":" * max([3, *(len(inner) + 1 for inner in re.findall(":{3,}", body))])
        return f"{indent}{fence}{{{style}}} **{title}**\n\n{body}\n\n{indent}{fence}"

    return DIRECTIVE.sub(box, text)


def _glossary(body: str) -> str:
    """Turn each term and its indented definition into a paragraph."""
    body = re.sub(r"(?m)^(\S.*)$", r"\n**\1.**", body)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^ +(: )?", "", body)).strip()


def _equation(display: re.Match[str], book: Book) -> str:
    """Give an equation the book's number or none. The star stops JupyterLab adding its own."""
    tag = [rf"\tag{{{book.numbers[display['label']][1]}}}"] if display["label"] else []
    lines = ["$$", r"\begin{equation*}", display["maths"].strip(), *tag, r"\end{equation*}", "$$"]
    return "\n".join(display["indent"] + line for line in lines)


def _reference(role: re.Match[str], book: Book) -> str:
    if role["label"] not in book.numbers:
        return role["text"] or role["label"]
    kind, number = book.numbers[role["label"]]
    if role["role"] == "eq":
        return f"({number})"
    return re.sub(r"%s|\{number\}", number, role["text"] or f"{kind} %s")


def _link(link: re.Match[str]) -> str:
    """Link to the file alone, since Jupyter names its headings differently from Sphinx."""
    return link["text"] if link["file"] in SITE_ONLY else f"[{link['text']}]({link['file']})"
