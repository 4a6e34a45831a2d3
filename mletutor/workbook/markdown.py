"""Rewrite the book's MyST as Markdown that JupyterLab, VS Code and Colab all understand.

They see one notebook at a time, so every number and reference is written out.
"""

import html
import re
import textwrap

from mletutor.workbook.book import ANCHOR, Book, all_markdown
from mletutor.workbook.citations import cite, references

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
ROLE = re.compile(
    r"\{(?P<role>eq|numref|ref|term|doc)\}`(?:(?P<text>[^`]*?) *<)?(?P<label>[^`<>]+)>?`"
)
# A formula's own square brackets may come in the link's text.
LINK = re.compile(
    r"(?<![\w\]!])\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"\((?P<file>[\w.-]*)(?:#(?P<anchor>[\w.:-]+))?\)"
)


def rewrite(text: str, book: Book) -> str:
    """Rewrite a cell or a page."""
    text = book.number_links(ANCHOR.sub("", text))
    text = DISPLAY.sub(lambda display: _equation(display, book), text)
    text = LINK.sub(lambda link: _link(link, book), text)
    text = ROLE.sub(lambda role: _reference(role, book), text)
    text = cite(text, book.works)
    return _boxes(text, book)


def fold(title: str, body: str) -> str:
    """Hide the body under its title. Blank lines end the HTML, so Markdown and maths work there."""
    is_plain = not re.search(r"[$*`\[]", title)
    summary = f"<b>{html.escape(title, quote=False)}</b>" if is_plain else f"\n\n{title}\n\n"
    # Without the comment, jupyterlab-myst takes the body for HTML, and shows its maths as TeX.
    return f"<details>\n<summary>{summary}</summary><!-- -->\n\n{body}\n\n</details>"


def _boxes(text: str, book: Book) -> str:
    def box(directive: re.Match[str]) -> str:
        name, title = directive["name"], directive["title"]
        options = dict(re.findall(r":([\w-]+): *(.*)", directive["options"]))
        body = _boxes(textwrap.dedent(directive["body"]), book).strip("\n")
        if name == "glossary":
            plain = _glossary(body)
        elif name == "bibliography":
            plain = references("\n".join(map(all_markdown, book.notebooks.values())), book.works)
        elif name == "exercise":
            plain = f"### {book.labels[options['label']]}: {title}\n\n{body}"
        elif "dropdown" in (name, *options.get("class", "").split()):
            plain = fold(title or name.capitalize(), body)
        else:
            plain = _quoted(f"**{title or name.capitalize()}**\n\n{body}")
        return textwrap.indent(plain, directive["indent"])

    return DIRECTIVE.sub(box, text)


def _quoted(text: str) -> str:
    """Jupyter takes out the maths first, so a formula of several lines would keep the > marks."""
    text = DISPLAY.sub(lambda display: display["indent"] + " ".join(display[0].split()), text)
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _glossary(body: str) -> str:
    """Turn each term and its indented definition into a paragraph."""
    body = re.sub(r"(?m)^(\S.*)$", r"\n**\1.**", body)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^ +(: )?", "", body)).strip()


def _equation(display: re.Match[str], book: Book) -> str:
    """Give an equation the book's number or none. The star stops an editor adding its own."""
    label = book.labels.get(display["label"])
    tag = [rf"\tag{{{label.number}}}"] if label else []
    lines = ["$$", r"\begin{equation*}", display["maths"].strip(), *tag, r"\end{equation*}", "$$"]
    return "\n".join(display["indent"] + line for line in lines)


def _reference(role: re.Match[str], book: Book) -> str:
    label = book.labels.get(role["label"])
    if label is None:
        return role["text"] or role["label"]
    if role["role"] == "eq":
        return f"({label.number})"
    return re.sub(r"%s|\{number\}", label.number, role["text"] or str(label))


def _link(link: re.Match[str], book: Book) -> str:
    """Keep a link to the book if the student can follow it, and otherwise only its words."""
    if link["file"] and not link["file"].endswith((".md", ".ipynb")):
        return link[0]
    address = book.address(link["file"], link["anchor"] or "") if link["file"] else None
    return f"[{link['text']}]({address})" if address else link["text"]
