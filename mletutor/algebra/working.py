"""Read a step's working, with the names that it brings in, as in "let T = Σ ln x"."""

from .clauses import Clause, Sentence, sentences_of
from .lines import read_lines
from .sides import Side, parse_side
from .tokens import Token, Vocabulary

_MARKS = "_{}*^\u0302ᵢₜ₀₁₂0123456789"
_FREE_LABELS = ("s", "S", "U", "g", "J")  # the others, such as ℓ and E, keep their meaning


def read_working(text: str, vocabulary: Vocabulary, kind: str, join: bool) -> list[Sentence]:
    """The sentences of a step of this `kind`, with each side parsed if it can be."""
    plain = lines = read_lines(text, vocabulary, kind, join)
    defining = _definitions(plain, text, vocabulary)
    if defining:
        words = {
            form: ("abbreviation", name) for name in defining.values() for form in _forms(name)
        }
        lines = read_lines(text, vocabulary.with_words(words), kind, join)
    sentences = sentences_of(lines, kind)
    clauses = [clause for sentence in sentences for clause in sentence if clause.sides]
    names: dict[str, list[Token]] = {}
    # "where p = ..." comes after the formula that needs it, so every definition is read first.
    for clause in clauses:
        if name := defining.get(clause.sides[0].start, ""):
            _define(name, clause, vocabulary, names)
    for clause in clauses:
        # A first side is a label too, which is read without the student's names.
        if any(token[0] == "abbreviation" for token in clause.head):
            start, end = clause.head[0][2], clause.head[-1][3]
            clause.head = [token for line in plain for token in line if start <= token[2] < end]
        for side in clause.sides:
            if side.start not in defining:
                parse_side(side, vocabulary, kind, names)
    return sentences


def _definitions(lines: list[list[Token]], text: str, vocabulary: Vocabulary) -> dict[int, str]:
    """Each new name that stands before an equals sign and is used again, by where it starts."""
    defining: dict[int, str] = {}
    for tokens in lines:
        for end in [at for at in range(1, len(tokens)) if tokens[at][1] == "="]:
            start = end - 1
            while (
                start and tokens[start - 1][3] == tokens[start][2] and tokens[start - 1][1] != ","
            ):
                start -= 1
            if start and tokens[start - 1][0] != "word" and tokens[start - 1][1] != ",":
                continue
            name = _new_name(tokens[start:end], text, vocabulary)
            # Only the first is a definition. After it, T = nθ is an equation.
            if name and name not in defining.values() and text.count(_stem(name)) > 1:
                defining[tokens[start][2]] = name
    return defining


def _define(
    name: str, clause: Clause, vocabulary: Vocabulary, names: dict[str, list[Token]]
) -> None:
    """Let `name` stand for the clause's first formula."""
    for side in clause.sides[1:]:
        copy = Side(side.relation, side.tokens, side.start)
        parse_side(copy, vocabulary, "formula", names)
        if copy.trees and side.relation == "=":
            names[name] = copy.tokens
            return


def _stem(name: str) -> str:
    return name.partition("_")[0].rstrip(_MARKS).removesuffix("hat")


def _forms(name: str) -> list[str]:
    """The name, with and without a subscript i."""
    bare = name.removesuffix("_i").removesuffix("ᵢ")
    return [name, bare, bare + "i", bare + "_i", bare + "ᵢ", bare + "_{i}"]


def _new_name(tokens: list[Token], text: str, vocabulary: Vocabulary) -> str:
    """The short new name that these tokens spell, if they spell one."""
    name = text[tokens[0][2] : tokens[-1][3]]
    stem = _stem(name)
    if not (stem.isalpha() and all(one.isalpha() or one in _MARKS for one in name)):
        return ""
    kind, meaning = vocabulary.words.get(stem, ("word", ""))
    if kind == "word":
        return name if len(stem) == 1 or (len(stem) <= 3 and stem.isupper()) else ""
    if kind == "column":
        return name if "hat" in name or "\u0302" in name else ""
    if kind == "label":
        return name if meaning in _FREE_LABELS else ""
    # A residual may be called e, but not if the same working has e to a power that is not 2.
    if meaning == "e":
        return name if text.count("e^") == text.count("e^2") else ""
    # So are theta* and beta_1 new, if the problem has no other meaning for them.
    is_marked = kind == "name" and any(one[0] in ("number", "unknown") for one in tokens[1:2])
    is_power = "^" in name
    return name if (is_marked or name.endswith("*")) and not is_power else ""
