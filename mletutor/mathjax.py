"""Prepare the formulas in rendered Markdown for MathJax."""

import re
from html import escape
from typing import Any

CLOSING = re.compile(r"[.,;:?!)’”%-]+")
_FORMULA_AND_MARK = re.compile(f'<span class="math inline">[^<]*</span>{CLOSING.pattern}')


def delimited(tex: str, options: dict[str, Any]) -> str:
    """The renderer for markdown-it's dollarmath plugin."""
    return escape(rf"\[{tex}\]" if options["display_mode"] else rf"\({tex}\)")


def tie_punctuation(html: str) -> str:
    """A browser may break the line after any formula, and start the next with its full stop."""
    return _FORMULA_AND_MARK.sub(r'<span class="tied">\g<0></span>', html)
