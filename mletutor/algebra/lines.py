"""Cut working into lines of tokens, without its numbering, and with its remarks marked."""

from . import english
from .tokens import DIGITS, NO_TOKEN, Token, Vocabulary
from .values import TOTALS

NEED_AN_ARGUMENT = ("function", "total", "pair")


def read_lines(text: str, vocabulary: Vocabulary, kind: str, join: bool) -> list[list[Token]]:
    """The tokens of each line, which is joined to the last if it continues a formula.

    A line that starts with a minus may be a new formula, so it is joined only on request.
    """
    lines: list[list[Token]] = []
    offset = 0
    for line in text.split("\n"):
        read = vocabulary.read(_with_decimal_points(line.partition("#")[0], kind))
        tokens = [(sort, value, start + offset, end + offset) for sort, value, start, end in read]
        tokens = _with_remarks_marked(_with_phrases_marked(_without_numbering(tokens)))
        offset += len(line) + 1
        if not tokens:
            continue
        last = lines[-1][-1] if lines else NO_TOKEN
        is_open = last[0] == "relation" or last[1] in ("+", "-", "*", "/", ":")
        continues = tokens[0][1] in ("=", "+") or (join and is_a_term(tokens))
        if is_open:
            lines[-1] += tokens
        elif continues and (formulas := [one for one in lines if _has_algebra(one)]):
            formulas[-1] += tokens
        else:
            lines.append(tokens)
    return lines


def _has_algebra(tokens: list[Token]) -> bool:
    return any(token[0] != "word" for token in tokens)


def is_a_term(tokens: list[Token]) -> bool:
    """Whether a line could be the rest of the formula above it."""
    return tokens[0][1] == "-" and all(token[0] != "relation" for token in tokens)


def _with_decimal_points(line: str, kind: str) -> str:
    """Read 0,25 as 0.25, where a comma can mean nothing else. In 1,997 it can."""
    is_plain = kind == "number" and "(" not in line
    if is_plain or (kind == "interval" and any(sign in line for sign in (" to ", ";", "±"))):
        for at in range(1, len(line) - 1):
            if line[at] == "," and line[at - 1].isdigit() and line[at + 1].isdigit():
                before, after = line[:at], line[at + 1 :]
                places = len(after) - len(after.lstrip(DIGITS))
                if places != 3 or before.removeprefix(before.rstrip(DIGITS)) == "0":
                    line = f"{before}.{after}"
    return line


def _without_numbering(tokens: list[Token]) -> list[Token]:
    """Drop the "2)", "2." or "(b)" before a line, and the "(2)" set apart after an equation."""
    values = [token[1] for token in tokens]
    if len(tokens) > 4 and "=" in values and values[-3] + values[-1] == "()":
        is_apart = tokens[-3][2] - tokens[-4][3] > 1 and tokens[-4][0] not in ("sign", "relation")
        if is_apart and values[-2].isdigit():
            tokens = tokens[:-3]
    if len(tokens) > 2 and len(values[0]) == 1 and values[0].isalnum() and values[1] in (")", "."):
        return tokens[2:]
    is_part = len(tokens) > 3 and values[0] + values[2] == "()" and len(values[1]) == 1
    return tokens[3:] if is_part and "=" in values and tokens[3][2] > tokens[2][3] else tokens


def _with_phrases_marked(tokens: list[Token]) -> list[Token]:
    """Read "3 s.f." and the "log" of "log likelihood" as English, and "in (0, 1)" as ∈."""
    found: list[Token] = []
    for at, token in enumerate(tokens):
        last = found[-1] if found else NO_TOKEN
        following = tokens[at + 1] if at + 1 < len(tokens) else NO_TOKEN
        has_no_argument = following[0] == "relation" or _is_english(following)
        if token[1].lower() in english.NOTES and (size := _size_of_amount(found)):
            found[-size:] = [("word", "rounded", found[-size][2], last[3])]
        elif token[0] in NEED_AN_ARGUMENT and has_no_argument and _is_english(last):
            token = ("word", *token[1:])
        elif token[1] == "in" and following[0] == "open":
            token = ("relation", "∈", token[2], token[3])
        found.append(token)
    return found


def _with_remarks_marked(tokens: list[Token]) -> list[Token]:
    """Make commas of the brackets round a remark."""
    found = list(tokens)
    opened: list[int] = []
    for at, token in enumerate(found):
        if token[0] == "open":
            opened.append(at)
        elif token[0] == "close" and opened:
            start = opened.pop()
            if _is_a_remark(found, start, at):
                mark = "" if token[1] == "}" else ","  # TeX's \text{if} is not set apart
                found[start] = ("word", mark, found[start][2], found[start][3])
                found[at] = ("word", mark, token[2], token[3])
    return [token for token in found if token[1]]


def _size_of_amount(tokens: list[Token]) -> int:
    """How many of the last tokens make an amount, such as 3, three or 95%."""
    size = 2 if tokens and tokens[-1][1] == "%" else 1
    return size if len(tokens) >= size and tokens[-size][0] in ("number", "word") else 0


def _is_english(token: Token) -> bool:
    """Whether this is a word, a comma or the end of the line."""
    return token[0] in ("word", "") or token[1] == ","


def _is_a_remark(tokens: list[Token], start: int, end: int) -> bool:
    """Whether these brackets stand apart from any formula, and hold words or a statement."""
    before = tokens[start - 1] if start else NO_TOKEN
    is_apart = before[3] < tokens[start][2] and before[0] not in ("sign", "relation", "open")
    inside = tokens[start + 1 : end]
    if not inside or not is_apart:
        return False
    if all(token[0] == "word" for token in inside):
        return True
    is_last = end + 1 == len(tokens) or _is_english(tokens[end + 1])
    is_spelt_out = inside[0][0] in TOTALS and inside[0][3] - inside[0][2] > len("mean of x")
    is_statement = any(token[0] == "relation" for token in inside)
    return is_last and (inside[0][0] == "word" or is_statement or is_spelt_out)
