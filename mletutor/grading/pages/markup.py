"""HTML in which a student's text stays text."""

from html import escape
from pathlib import Path

from mletutor.grading.report import printable

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body><main>
{body}
</main></body>
</html>
"""


def page(title: str, body: list[str]) -> str:
    style = Path(__file__).with_name("style.css").read_text("utf-8")
    return _PAGE.format(title=text(title), style=style, body="\n".join(body))


def text(plain: str) -> str:
    """Escape text, keeping its lines."""
    return "\n".join(escape(printable(line.expandtabs(4))) for line in plain.splitlines())
