"""Cut a typed line into words, numbers and signs."""

from __future__ import annotations

from .english import LISTED, NOTES, PHRASES
from .spellings import MINUSES, Meaning, in_letters, meanings_of_words

Token = tuple[str, str, int, int]  # kind, value, start, end
NO_TOKEN: Token = ("", "", -1, -1)

LONGEST_LINE = 400
FREE_CONSTANTS = ("const", "constant", "constants", "c")
DIGITS = "0123456789"
_DOTS = ("...", "…", "..", r"\dots", r"\ldots", r"\cdots")
_LOWER = ("_{#=1}", "_(#=1)", "_#=1", "_{#}", "_#", "_1", "ᵢ₌₁", "ᵢ", "(#=1ton)", "from#=1ton")
_LOWER_LIMITS = [form.replace("#", index) for index in "it" for form in _LOWER]
_UPPER_LIMITS = ["^{n}", "^(n)", "^n", "ⁿ", "^{N}", "^N"]


class UnreadableError(ValueError):
    """Text that is not algebra. `position` counts its characters from 0."""

    def __init__(self, reason: str, position: int) -> None:
        super().__init__(reason)
        self.reason, self.position = reason, position


def not_understood(token: Token) -> UnreadableError:
    """The complaint about a word beside an answer."""
    reason = f"`{token[1]}` is not understood, and it could change the answer."
    return UnreadableError(f"{reason} Put a note after a `#`.", token[2])


class Vocabulary:
    """The symbols of one problem: `names` stand for numbers, and `columns` for data."""

    def __init__(
        self, names: list[str], columns: list[str], words: dict[str, Meaning] | None = None
    ) -> None:
        self.names, self.columns = names, columns
        self.words: dict[str, Meaning] = {}
        # A phone capitalises without being asked, so case matters only where it tells words apart.
        self.folded: dict[str, Meaning] = {}
        self.sizes: dict[str, list[int]] = {}  # of the words that start with two given letters
        self._extends: tuple[Vocabulary, list[str]] | None = None  # another, by these words
        self._lines: dict[str, list[Token]] = {}  # working is read again at each pause in typing
        self._learn(meanings_of_words(names, columns) if words is None else words)

    def _learn(self, words: dict[str, Meaning]) -> None:
        self.words = {**self.words, **words}
        self.folded = {**self.folded, **{form.lower(): words[form] for form in words}}
        self.sizes = dict(self.sizes)
        for form in words:
            start = form[:2].lower()
            if len(form) not in self.sizes.get(start, [1]):
                self.sizes[start] = sorted([len(form), *self.sizes.get(start, [1])], reverse=True)

    def with_words(self, words: dict[str, Meaning]) -> Vocabulary:
        """A copy that also knows these. It is much quicker than spelling everything again."""
        copy = Vocabulary(self.names, self.columns, {})
        copy.words, copy.folded, copy.sizes = self.words, self.folded, self.sizes
        copy._learn(words)
        copy._extends = (self, [*words, *[form.capitalize() for form in words]])
        return copy

    def read(self, text: str) -> list[Token]:
        """The tokens of one line. What is not algebra has the kind "word", or else "unknown"."""
        if self._extends and not any(form in text for form in self._extends[1]):
            return self._extends[0].read(text)
        if text not in self._lines:
            self._lines[text] = self._tokens(text)
        return self._lines[text]

    def _tokens(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        known: dict[int, tuple[Meaning, int] | None] = {}
        at, has_dots = 0, any(dots in text for dots in _DOTS)
        while at < len(text):
            if text[at].isspace() or (text[at] in ".," and not text[at + 1 :].strip()):
                at += 1
                continue
            is_after_number = bool(tokens) and tokens[-1][0] == "number"
            (kind, value), end = (
                (text[at] in DIGITS + "." and _number(text, at))
                or (is_after_number and _times(text, at))
                or (has_dots and self._list(text, at))
                or self._english(text, at, is_after_number)
                or self._word(text, at, known)
                or _unknown(text, at)
            )
            if kind == "total":
                end = _end_of_limits(text, end)
            if kind == "phrase":
                tokens += [(*token[:2], at, end) for token in self.read(value)]
            elif kind != "space":
                tokens.append((kind, value, at, end))
            at = end
        return tokens

    def _english(self, text: str, at: int, is_after_number: bool) -> tuple[Meaning, int] | None:
        """English comes before algebra, unless each letter is a symbol, as in a·n or b·y."""
        if not text[at].isalpha() or (at and text[at - 1].isalpha()):
            return None
        if phrase := _phrase(text, at):
            return phrase
        (_, word), end = _unknown(text, at)
        if end - at > len(word):  # it has dots, as i.e. does
            return ("word", word), end
        is_a_note = is_after_number and word in NOTES  # the dp of "3 dp" is not a differential
        if not is_a_note and (word.lower() not in LISTED or not word[1:].islower()):
            return None
        is_product = all(one in self.names or one in self.columns or one == "n" for one in word)
        return None if is_product else (("word", word), end)

    def _list(self, text: str, at: int) -> tuple[Meaning, int] | None:
        """Read x1 + ... + xn as a sum, x1 ... xn as a product, and x1, ..., xn as the column."""
        column = text[at]
        meaning = self._meaning(column)
        if not meaning or meaning[0] != "column":
            return None
        for kind, sign in (("sum", "+"), ("prod", "*"), ("prod", ""), ("column", ",")):
            for one, two, last in ("12n", "₁₂ₙ", ("_1", "_2", "_n"), ("_{1}", "_{2}", "_{n}")):
                for first in ([column + one], [column + one, column + two]):
                    forms = [sign.join([*first, dots, column + last]) for dots in _DOTS]
                    if (end := _end_of_any(text, at, forms)) > at:
                        return (kind, meaning[1]), end
        return None

    def _word(
        self, text: str, at: int, known: dict[int, tuple[Meaning, int] | None]
    ) -> tuple[Meaning, int] | None:
        """The longest word here that leaves readable letters behind it, as in "nlnθ"."""
        if at not in known:
            known[at] = None
            for size in self.sizes.get(text[at : at + 2].lower(), [1]):
                form, end = text[at : at + size], at + size
                meaning = self._meaning(form) if end <= len(text) else None
                runs_on = meaning and text[end - 1 : end + 1].isalpha() and end < len(text)
                if meaning and (not runs_on or self._may_precede(meaning, text, end, known)):
                    known[at] = (meaning, end)
                    break
        return known[at]

    def _meaning(self, form: str) -> Meaning | None:
        return self.words.get(form) or self.folded.get(form.lower())

    def _may_precede(
        self, meaning: Meaning, text: str, end: int, known: dict[int, tuple[Meaning, int] | None]
    ) -> bool:
        if meaning[0] == "total" and text[end] == "ᵢ":
            return True
        following = self._word(text, end, known)
        if following is None:
            return False
        # Labels are single letters, out of which almost any unknown word could be spelt.
        is_label = "label" in (meaning[0], following[0][0])
        return not is_label or meaning[1] in ("d", "ln", "E", "se")

    def complaint(self, token: Token) -> UnreadableError:
        """Say what is wrong with a token that has no place in a formula."""
        text = token[1]
        if text == "E":
            reason = "Work the expectation out: the answer cannot hold `E`."
        elif text in ("I_n", "In"):
            reason = "The logarithm is `ln`, with a small L."
        elif text[0].isalpha() or text[0] == "\\":
            reason = f"`{text}` is not a symbol that can stand here. {self.advice()}"
        elif text[0] == "_":
            reason = f"This subscript is not one of the problem's. {self.advice()}"
        elif "!" <= text[0] <= "~" and text != "`":
            reason = f"`{text}` has no meaning here."
        else:
            reason = "This character has no meaning here."
        return UnreadableError(reason, token[2])

    def advice(self) -> str:
        """A sentence that lists the symbols."""
        names = [in_letters(name) for name in self.names if name not in FREE_CONSTANTS]
        return f"You can use {', '.join([*self.columns, 'n', *names])}."


def _phrase(text: str, at: int) -> tuple[Meaning, int] | None:
    start = text[at : at + 12].lower().replace("’", "'")
    for phrase, meaning in PHRASES.items():
        if start.startswith(phrase) and not start[len(phrase) :][:1].isalpha():
            return ("phrase", meaning), at + len(phrase)
    return None


def _end_of_digits(text: str, at: int) -> int:
    while at < len(text) and text[at] in DIGITS:
        at += 1
    return at


def _number(text: str, start: int) -> tuple[Meaning, int] | None:
    """Digits, with any point and any exponent, as in 9.76e-2, 9.76 e-2 or 0.0976..."""
    end = _end_of_digits(text, start)
    if text[end : end + 1] == "." and _end_of_digits(text, end + 1) > end + 1:
        end = _end_of_digits(text, end + 1)
    if end == start:
        return None
    digits = text[start:end]
    at = end + 1 if text[end : end + 1] == " " and "." in digits else end
    if text[at : at + 1] in ("e", "E"):
        is_negative = text[at + 1 : at + 2] in MINUSES.split()
        first = at + 2 if is_negative or text[at + 1 : at + 2] == "+" else at + 1
        if (last := _end_of_digits(text, first)) > first:
            return ("number", digits + ("e-" if is_negative else "e") + text[first:last]), last
    return ("number", digits), _end_of_any(text, end, ["...", "…"]) if "." in digits else end


def _times(text: str, at: int) -> tuple[Meaning, int] | None:
    """After a number, the x of 1.96 x 0.3 or 9.76x10^-2 is not an observation."""
    is_spaced = text[at - 1 : at + 2].lower() == " x " and text[at + 2 : at + 3].isdigit()
    is_power_of_ten = text[at : at + 3].lower() == "x10"
    return (("sign", "*"), at + 1) if is_spaced or is_power_of_ten else None


def _unknown(text: str, at: int) -> tuple[Meaning, int]:
    """A word, such as thta, first-order or w.r.t., or else a character, subscript or command."""
    end = at + 1
    if text[at : at + 2] == ". ":
        return ("word", "."), end
    if text[at] in "_\\":
        while text[end : end + 1].isalnum():
            end += 1
    if not text[at].isalpha():
        return ("unknown", text[at:end]), end
    while text[end : end + 1] == "." and text[end + 1 : end + 2].isalpha():
        if text[end + 2 : end + 3].isalpha():
            break
        end += 2
    if end > at + 1:
        return ("word", text[at:end].replace(".", "")), end + 1 if text[end:][:1] == "." else end
    while text[end : end + 1].isalpha() or _is_inside_word(text[at:end], text[end : end + 3]):
        end += 1
    return ("word", text[at:end].replace("’", "'")), end


def _is_inside_word(before: str, rest: str) -> bool:
    return len(before) > 2 and len(rest) > 1 and rest[0] in "-'’" and rest[1:].strip().isalpha()


def _end_of_any(text: str, at: int, forms: list[str]) -> int:
    """Pass over the first of `forms` that stands here, however it is spaced."""
    rest = text[at:].replace(" ", "")
    for form in forms:
        if rest.startswith(form):
            for letter in form:
                at = text.index(letter, at) + 1
            break
    return at


def _end_of_limits(text: str, at: int) -> int:
    """Pass over the limits of Σ_{i=1}^n, which always mean the whole sample, and any "of"."""
    if text[at : at + 2].strip()[:1] not in ("_", "^", "\\", "ᵢ", "ⁿ", "(", "f", "o"):
        return at
    for forms in ([r"\limits"], _UPPER_LIMITS, _LOWER_LIMITS, _UPPER_LIMITS):
        at = _end_of_any(text, at, forms)
    for words in (" of the ", " of "):
        if text.startswith(words, at):
            return at + len(words) - 1
    return at
