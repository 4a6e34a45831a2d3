"""Write a tree as TeX, so that a student sees how their text was read."""

from .spellings import GREEK, split_subscript
from .tokens import Token
from .values import LEAVES, TOTALS, Tree

_FUNCTIONS = {
    "ln": r"\ln", "log10": r"\log_{10}", "exp": r"\exp", "gamma": r"\Gamma",
    "lngamma": r"\ln\Gamma", "digamma": r"\psi", "trigamma": r"\psi'", "max": r"\max",
    "min": r"\min", "mean": r"\operatorname{mean}", "median": r"\operatorname{median}",
}  # fmt: skip
_SIGNS = {
    "ℓ": r"\ell", "{": "", "}": "", "*": r"\cdot", "^": r"\hat{\ }",
    "±": r"\pm", "%": r"\%", "sum": r"\sum", "prod": r"\prod", "I_n": "I_n",
}  # fmt: skip
_BIG = ("sum", "prod")


def tex(tree: Tree, index: str = "i") -> str:
    """TeX for a formula, whose observations are numbered by `index`."""
    return _Typesetter(index).tex(tree)


def tex_of_tokens(tokens: list[Token]) -> str:
    """TeX for text that is not read as algebra, such as the dℓ/dθ before an equals sign."""
    parts, tex_of = [], _Typesetter("i").tex
    for at, (kind, value, _, _) in enumerate(tokens):
        if kind in ("number", "name", "hat", "column"):
            parts.append(tex_of((kind, value)))
        elif kind in TOTALS:
            parts.append(tex_of((kind, ("column", value))))
        elif kind == "fraction":
            parts.append(r"\frac{1}{" + value + "}")
        elif kind == "power":
            parts.append("{}^{" + value + "}")
        elif value == "^" and tokens[at + 1 : at + 2] and tokens[at + 1][0] == "number":
            parts.append("{}^")
        elif value in _SIGNS or value in _FUNCTIONS:
            parts.append(_SIGNS.get(value, _FUNCTIONS.get(value, "")))
        elif kind in ("word", "unknown") or (len(value) > 1 and "'" not in value):
            # A student's own text must not become TeX.
            letters = "".join([one for one in value if one.isalnum()])
            parts.append(r"\,\text{" + letters + r"}\,")
        else:
            parts.append("{}" + value)
    return " ".join(parts)


def _symbol(name: str, hat: bool = False) -> str:
    stem, subscript = split_subscript(name)
    letter = "\\" + stem if stem in GREEK else stem if len(stem) == 1 else r"\mathrm{" + stem + "}"
    letter = r"\hat{" + letter + "}" if hat else letter
    if name == "sigma2":
        return "{" + letter + "^2}"
    return letter + "_{" + subscript + "}" if subscript else letter


def _bracketed(text: str) -> str:
    return r"\left(" + text + r"\right)"


def _ends_open(tree: Tree) -> bool:
    """Whether a neighbour on the right would seem to be inside this."""
    return _ends_open(tree[-1]) if tree[0] in ("*", "neg") else tree[0] in _BIG


class _Typesetter:
    def __init__(self, index: str) -> None:
        self.index = index

    def tex(self, tree: Tree) -> str:
        operation, first = tree[0], tree[1]
        if operation in LEAVES:
            return self.leaf(operation, first)
        if operation in ("+", "-"):
            return f"{self.tex(first)} {operation} {self.factor(tree[2])}"
        if operation == "neg":
            return "-" + self.factor(first)
        if operation == "*":
            return self.product(first, tree[2])
        if operation in ("/", "binom"):
            command = r"\frac" if operation == "/" else r"\binom"
            return command + "{" + self.tex(first) + "}{" + self.tex(tree[2]) + "}"
        if operation in ("larger", "smaller"):
            command = r"\max" if operation == "larger" else r"\min"
            return command + _bracketed(self.tex(first) + ", " + self.tex(tree[2]))
        if operation == "^":
            return self.base(first) + "^{" + self.tex(tree[2]) + "}"
        return self.function(operation, first)

    def leaf(self, kind: str, text: str) -> str:
        if kind == "number":
            digits, _, power = text.replace("inf", r"\infty").partition("e")
            return _bracketed(digits + r"\times 10^{" + power + "}") if power else digits
        if kind != "column":
            return _symbol(text, kind == "hat")
        stem, lag = (text[:-3], "-1") if text.endswith("lag") else (text, "")
        stem = "{" + _symbol(stem) + "}" if split_subscript(stem)[1] else _symbol(stem)
        return stem + "_{" + self.index + lag + "}"

    def function(self, operation: str, first: Tree) -> str:
        if operation == "factorial":
            return self.base(first) + "!"
        if operation == "sqrt":
            return r"\sqrt{" + self.tex(first) + "}"
        if operation == "abs":
            return r"\left|" + self.tex(first) + r"\right|"
        if operation == "mean" and first[0] == "column":
            return r"\bar{" + _symbol(first[1]) + "}"
        if operation in _BIG:
            return "\\" + operation + " " + self.factor(first)
        return _FUNCTIONS[operation] + r"\mathopen{}" + _bracketed(self.tex(first))

    def factor(self, tree: Tree) -> str:
        leftmost = tree
        while leftmost[0] == "*":
            leftmost = leftmost[1]
        is_loose = tree[0] in ("+", "-") or leftmost[0] == "neg"
        return _bracketed(self.tex(tree)) if is_loose else self.tex(tree)

    def product(self, left: Tree, right: Tree) -> str:
        before, after = self.tex(left), self.factor(right)
        if left[0] in ("+", "-") or _ends_open(left):
            before = _bracketed(before)
        # Without a dot, 2 × 3 would show as 23, and 2 × ⅓ as a mixed number.
        needs_dot = after.lstrip("{")[0] in "0123456789." or right[0] == "/"
        return before + (r" \cdot " if needs_dot else r"\,") + after

    def base(self, tree: Tree) -> str:
        is_bar = tree[0] == "mean" and tree[1][0] == "column"
        is_letter = tree[0] in ("number", "name", "hat", "column", "abs") and tree[1] != "sigma2"
        return self.tex(tree) if is_bar or is_letter else _bracketed(self.tex(tree))
