"""Turn the Markdown and TeX of a problem into text for a terminal."""

import re
import textwrap

from mletutor.algebra.spellings import GREEK

_SIGNS = {
    **{name: letters[0] for name, letters in GREEK.items()},
    "varepsilon": "ε", "Gamma": "Γ", "ell": "ℓ", "partial": "∂", "infty": "∞", "sum": "Σ ",
    "prod": "Π ", "le": "≤", "ge": "≥", "to": "→", "pm": "±", "approx": "≈", "cdot": "·",
    "times": "× ", "ldots": "…", "lvert": "|", "rvert": "|", "mid": "|", "quad": " ", "qquad": "  ",
    "Rightarrow": "⇒", "ln": " ln ", "exp": " exp", "max": "max ", "min": "min ", "Pr": "Pr",
    "cdots": "…", "in": "∈", "top": "ᵀ", "sim": "~", "int": "∫", "ne": "≠", "neq": "≠", "leq": "≤",
    "geq": "≥", "propto": "∝", "Phi": "Φ",
}  # fmt: skip
_INNERMOST = re.compile(
    r"\\(?P<pair>[td]?frac|binom)\{(?P<top>[^{}]*)\}\{(?P<bottom>[^{}]*)\}"
    r"|(?P<command>\\[a-zA-Z]+|[_^])?(?<!\})\{(?P<inside>[^{}]*)\}(?!\{)"
)


def plain_text(markdown: str) -> str:
    """Prose wrapped to a terminal's width, with each displayed formula indented."""
    parts = []
    for place, part in enumerate(markdown.split("$$")):
        if table := re.search(r"\\begin\{array\}\{.*?\}(.*)\\end\{array\}", part, re.DOTALL):
            cells = [map(plain_formula, row.split("&")) for row in table[1].split("\\\\")]
            parts.append("\n".join("".join(f"{cell:>8}" for cell in row) for row in cells))
        elif place % 2:
            rows = re.sub(r"\\(begin|end)\{aligned\}", "", part).split("\\\\")
            parts.append("\n".join(map(_row, rows)))
        else:
            for paragraph in filter(str.strip, part.split("\n\n")):
                lines = paragraph.strip().split("\n")
                parts.append("\n".join(textwrap.fill(plain_sentence(line), 72) for line in lines))
    return "\n\n".join(parts)


def plain_sentence(markdown: str) -> str:
    """One line of prose."""
    text = re.sub(r"(`[^`]*`)|\*\*|(?<= )\*(?=\w)|(?<=\w)\*(?= )", r"\1", markdown)
    return (
        markdown
        if markdown.startswith("    ")
        else re.sub(r"\$([^$]*)\$", lambda a: plain_formula(a[1]), text)
    )


def _row(tex: str) -> str:
    mathematics, _, reason = tex.partition("&&")
    row = f"    {plain_formula(mathematics.replace('&', ''))}"
    return f"{row:<44}  ({plain_formula(reason)})" if reason else row


def plain_formula(tex: str) -> str:
    """One formula, in letters and signs."""
    tex = re.sub(r"\\(textstyle|small|mathopen|mathclose|left|right)(?![a-z])|\{\}", "", tex)
    tex = re.sub(r"_\{[it]=1\}\^\{n\}", "", tex)
    tex = re.sub(r"\\[,; ]", " ", tex).replace(r"\lvert ", "|")
    tex = re.sub(r"\\([a-zA-Z]+)", lambda word: _SIGNS.get(word[1], word[0]), tex)
    tex = tex.replace("^ᵀ", "ᵀ")
    count = 1
    while count:
        tex, count = _INNERMOST.subn(_group, tex)
    tex = re.sub(r"\\(hat|bar|tilde) ?(\w)", lambda a: _accent(a[1], a[2]), tex)
    tex = re.sub(r"\\text|[{}\\]", "", tex)
    tex = re.sub(r"_([\dint])", lambda low: "₀₁₂₃₄₅₆₇₈₉ᵢₙₜ"["0123456789int".index(low[1])], tex)
    tex = re.sub(r"\^([234])(?!\d)", lambda power: "²³⁴"[int(power[1]) - 2], tex)
    return re.sub(r"(?<=[(\[/^]) |(?<=ln) (?=[(\[])| (?=[)\]/])", "", " ".join(tex.split()))


def _accent(name: str, text: str) -> str:
    return text + {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}[name]


def _group(found: re.Match[str]) -> str:
    if found["pair"] == "binom":
        return f"binom({found['top']}, {found['bottom']})"
    if found["pair"]:
        top = found["top"].strip()
        top = f"({top})" if re.search(r"[-+ΣΠ]", re.sub(r"\([^()]*\)", "", top)) else top
        return f"{top}/{_enclosed(found['bottom'])} "
    command, inside = found["command"] or "", found["inside"]
    if command in (r"\hat", r"\bar", r"\tilde"):
        return _accent(command[1:], inside)
    if command in ("^", "_"):
        return command + _enclosed(inside)
    calls = {r"\sqrt": "sqrt", r"\overline": "mean"}
    return f"{calls[command]}({inside})" if command in calls else inside


def _enclosed(text: str) -> str:
    text = text.strip()
    is_one = re.fullmatch(r"(\d+|[^\W\d][\u0302\u0304]?(_\w)?|\([^()]*\))(\^\d)?", text)
    return text if is_one else f"({text})"
