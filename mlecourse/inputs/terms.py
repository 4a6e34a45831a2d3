"""Parse the right side of a formula into terms, and refuse what would be silently misread."""

import ast
import builtins
import inspect
import keyword
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

# A `quoted name`, Q("a name"), a string, or a name that is not called.
_NAMES = re.compile(
    r"""`(.+?)`|\bQ\(\s*['"](.+?)['"]\s*\)|'.*?'|".*?"|(?<![\w.])(\w+)\b(?![(=][^=])"""
)

FUNCTIONS = "A formula knows I(), C(), log(), log10(), exp() and NumPy's own, such as np.sqrt()."


class Terms:
    """A formula's terms, and the columns that each of their factors uses.

    formulaic looks up columns and functions in one namespace, and can confuse quoted names that
    differ only in punctuation. So it sees an alias for a column called C, or `GDP (%)`.
    """

    def __init__(self, formula: str, data: pd.DataFrame) -> None:
        from formulaic.transforms import TRANSFORMS

        self._reserved = {*TRANSFORMS, *dir(builtins), *keyword.kwlist}
        self._aliases: dict[str, str] = {}
        aliased = _NAMES.sub(lambda name: self._alias(name, data), formula)
        self._columns = {alias: name for name, alias in self._aliases.items()}
        self._labels: dict[str, str] = {}
        self.parsed = _parse(formula, aliased, self.as_written)
        factors = [factor for term in self.parsed for factor in term.factors]
        self._labels = {factor.expr: self._label(factor) for factor in factors}
        found = {factor: self._names_in(factor, data) for factor in factors}
        # Every name that formulaic will look up, and the column that it stands for.
        self.columns = {v: self._columns.get(v, v) for names in found.values() for v in names}
        self.uses = {factor: [self.columns[v] for v in names] for factor, names in found.items()}

    def as_written(self, text: Any) -> str:
        """Return the name of a term or of a column of X, or a message, without its aliases."""
        if not self._aliases:
            return str(text)
        spellings = self._columns | self._labels
        longest_first = sorted(spellings, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), lambda m: spellings[m[0]], str(text))

    def _alias(self, match: re.Match[str], data: pd.DataFrame) -> str:
        quoted, bare = match[1] or match[2], match[3]
        if quoted and quoted.isidentifier() and quoted not in self._reserved:
            return quoted
        is_module = match.string.startswith(".", match.end())
        if not quoted and (bare not in self._reserved or bare not in data or is_module):
            return match[0]
        name = quoted or bare
        return self._aliases.setdefault(name, f"_column{len(self._aliases)}_")

    def _label(self, factor: Any) -> str:
        if factor.expr in self._columns:
            return self._columns[factor.expr]
        label = factor.expr
        for name, alias in self._aliases.items():
            is_bare = name.isidentifier() and not keyword.iskeyword(name)
            label = label.replace(alias, name if is_bare else f"`{name}`")
        return label

    def _names_in(self, factor: Any, data: pd.DataFrame) -> list[str]:
        kind = factor.eval_method.value
        if kind != "python":
            return [factor.expr] if kind == "lookup" else []
        _refuse_misread_code(factor.expr, self._labels[factor.expr])
        found = dict.fromkeys(bare for _, _, bare in _NAMES.findall(factor.expr))
        found.pop("np", None)  # the module: a column of that name has an alias
        # Those that the data lack are kept too, to be refused by name.
        return [
            v for v in found if v and (v in data or not (v in self._reserved or v[0].isdigit()))
        ]


def _parse(formula: str, aliased: str, as_written: Callable[[Any], str]) -> Any:
    import formulaic
    from formulaic.parser.algos import tokenize

    try:
        _refuse_arithmetic([token.token for token in tokenize(formula)])
        terms = formulaic.Formula(aliased)
    except (formulaic.errors.FormulaicError, SyntaxError) as error:
        cause = re.split(r"\.?\n|\. |\.$", as_written(error))[0]
        raise ValueError(
            f"The formula {formula.strip()!r} cannot be read: {cause}.\n"
            "Join terms with +, put arithmetic in I(...), and a name with spaces in `backticks`."
        ) from None
    if not isinstance(terms, formulaic.SimpleFormula):
        raise ValueError(
            f"Only regressors belong in {formula.strip()!r}, as in 'educ + age', with no ~ or |."
        )
    return terms


def _refuse_arithmetic(tokens: list[str]) -> None:
    """Refuse what looks like arithmetic, but would drop a term or make some other one."""
    expands = {"*", "**", "^"} & set(tokens)  # into terms that a minus may then take out
    for i, (a, sign, b) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
        a = tokens[i - 1] if a == ")" and tokens[i - 2] == "(" else a
        if (sign in ("**", "^") and a != ")") or (sign in ("*", ":") and a == b):
            raise ValueError(
                f"In a formula, {a}{sign}{b} is just {a}. For its square, write I({a}**2)."
            )
        removes = expands and not b[0].isdigit() and b in ("(", *tokens[: i + 1])
        if (
            (sign == "-" and b not in ("0", "1") and not removes)
            or (sign == "/" and not a.startswith("C("))
            or (sign in ("*", ":") and (a[0].isdigit() or b[0].isdigit()))
        ):
            example = f"a {sign} b" if a == ")" or b == "(" else f"{a} {sign} {b}"
            raise ValueError(
                f"In a formula, {sign} joins or removes terms, and does no arithmetic. For that, "
                f"write I({example.replace(':', '*')})."
            )


def _refuse_misread_code(code: str, label: str) -> None:
    """Refuse what NumPy would run, but with another meaning than the obvious one."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.BinOp(op=ast.BitXor()):
                raise ValueError(f"In {label!r}, a power is written **, not ^.")
            case ast.BinOp(ast.Compare(), ast.Add(), ast.Compare()):
                raise ValueError(
                    f"In {label!r}, + between two comparisons would mean 'or'. To count them, "
                    "write 1*(a > b) + 1*(c > d); for 'or', write |."
                )
            case ast.Call():
                _refuse_an_output(node, label)


def _refuse_an_output(call: ast.Call, label: str) -> None:
    """Refuse a call that fills the `out` argument of one of NumPy's functions."""
    name, advice = ast.unparse(call.func), FUNCTIONS
    function = getattr(np, name.removeprefix("np."), None)
    filled = [argument.arg for argument in call.keywords]
    if isinstance(function, np.ufunc):
        if len(call.args) > function.nin or any(isinstance(a, ast.Starred) for a in call.args):
            filled.append("out")
        if function.nin == 2:
            advice = f"Combine two values at a time, as in {name}({name}(a, b), c)."
    elif inspect.isfunction(function := getattr(function, "__wrapped__", None)):
        filled += inspect.getfullargspec(function).args[: len(call.args)]
    if "out" in filled:
        raise ValueError(
            f"In {label!r}, {name} has an argument too many: NumPy would take it for the place to "
            f"store the result.\n{advice}"
        )
