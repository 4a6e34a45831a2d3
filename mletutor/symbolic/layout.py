"""Set lines of working, each with its reason, in a width that a phone can show."""

import re
from dataclasses import dataclass

import numpy as np

from mletutor.wording import paragraphs

PHONE = 36  # characters of mathematics that fit across one

_GROUP = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"


@dataclass(frozen=True)
class Line:
    """`left` = `right` in TeX, and why, in prose. With no `left` it continues the line above."""

    left: str
    right: str
    reason: str = ""


def width(tex: str) -> float:
    """Roughly how many characters wide some TeX is set."""
    tex = tex.replace(r"\operatorname{E}", "Exxx")  # with its tall brackets
    tex = re.sub(
        r"\\(textstyle|left|right|hat|tilde|bar|overline|mathcal|boxed|operatorname|,|;)", "", tex
    )
    tex = re.sub(rf"\\(?:frac|binom){_GROUP}{_GROUP}", _as_wide_as_the_wider, tex)
    tex = re.sub(rf"[_^](?:{_GROUP}|\w)", lambda s: "x" * round(0.7 * width(s[1] or "x")), tex)
    tex = re.sub(r"\\(ln|exp|max|min)", r"\1", re.sub(r"\\(sum|prod|sqrt)", "xx", tex))
    tex = re.sub(r"[{} ]", "", re.sub(r"\\[a-zA-Z]+", "x", tex))
    return len(tex) + 1.4 * len(re.findall(r"[-+=<>]", tex))


def _as_wide_as_the_wider(fraction: re.Match[str]) -> str:
    return "x" * round(max(width(fraction[1]), width(fraction[2])) + 0.5)


def _rows(tex: str, room: float) -> list[str]:
    """Break a long formula before a sign that stands outside all brackets."""
    pieces, depth, start = [], 0, 0
    for place, character in enumerate(tex):
        depth += (character in "({[") - (character in ")}]")
        if depth == 0 and place and tex.startswith((" + ", " - ", " = ", r"\,\exp"), place):
            pieces.append(tex[start:place])
            start = place
    rows = [""]
    for piece in [*pieces, tex[start:]]:
        if rows[-1] and width(rows[-1] + piece) > room:
            rows.append(piece.replace(r"\,\exp", r" \times\exp"))
        else:
            rows[-1] += piece
    return rows


def _aligned(lines: list[Line], reasons: bool) -> str:
    room = PHONE - 3 - max(width(line.left) for line in lines)
    rows = []
    for line in lines:
        first, *rest = _rows(line.right, max(room, 12))
        rows.append(f"{line.left} &= {first}".strip())
        rows += [f"&{row}" if row.startswith(" =") else rf"&\quad{{}}{row}" for row in rest]
        if reasons and line.reason:
            text = re.sub(r"\$([^$]*)\$", r"}\1\\text{", line.reason)
            rows[-1] += rf" && {{\small\text{{{text}}}}}".replace(r"\text{}", "")
    if len(rows) == 1 and "&&" not in rows[0]:
        return display(rows[0].replace("&", ""))
    return display("\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}")


def display(tex: str) -> str:
    """A formula on a line of its own."""
    return f"$$\n{tex}\n$$"


def equation(left: str, right: str) -> str:
    """One equation, over several rows if it is long."""
    return _aligned([Line(left, right)], False)


def working(lines: list[Line]) -> str:
    """Lines with their reasons beside them, or above them if there is no room beside."""
    reasons = [re.sub(r"\$([^$]*)\$", lambda s: "x" * round(width(s[1])), a.reason) for a in lines]
    formulas = max(width(line.left) for line in lines) + max(width(line.right) for line in lines)
    if formulas + 6 + 0.72 * max(map(len, reasons)) <= PHONE + 3:
        return _aligned(lines, True)
    parts, left = [], ""
    for line in lines:
        left = line.left or left
        if line.reason:
            parts.append(f"{line.reason[0].upper()}{line.reason[1:]}:")
        parts.append(equation(left, line.right))
    return paragraphs(*parts)


def boxed(left: str, *forms: str) -> str:
    """A result, in as many of its forms as fit in the box. The rest go before it."""
    forms = tuple(dict.fromkeys(forms))
    whole = " = ".join([left, *forms])
    if width(whole) > PHONE - 2 and len(forms) > 1:
        return paragraphs(equation(left, forms[0]), boxed(left, *forms[1:]))
    return display(rf"\boxed{{\;{whole}\;}}")


def figures(value: float, count: int = 4) -> str:
    """A number to at most `count` significant figures, with no exponent."""
    return np.format_float_positional(value + 0.0, count, fractional=False, trim="-")


def three_figures(value: float) -> str:
    """A final answer, which keeps its zeros."""
    return f"{value:#.3g}".rstrip(".") if 1e-4 <= abs(value) < 999 else figures(value, 3)
