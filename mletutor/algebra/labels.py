"""Say what a clause calls its formula: ℓ′(θ), dℓ/dθ and "the score is" all name the score."""

from .clauses import Clause
from .english import FILLERS, LINKS, PRONOUNS, VERBS
from .key import Step
from .spellings import in_letters
from .tokens import Token
from .trials import Trials

UNKNOWN = "unknown"  # a name that could mean anything
QUALIFIED = "qualified"  # the step's own name with more words, as in "the unbiased estimator"
EXPRESSION = "expression"  # such as 1/ℓ″
OTHER = "other"  # plainly something else

# Each as `_spelling` gives it, with θ for the parameter.
_SYMBOLS = {
    "likelihood": "l",
    "loglik": "ℓ lnl ℓn",
    "score": "ℓ' dℓ dℓ/dθ d/dθℓ ℓθ sθ uθ l' dl/dθ",
    "curvature": "ℓ'' d2ℓ d2ℓ/dθ2 d2/dθ2ℓ ℓθθ h s' u' ds/dθ du/dθ l'' d2l/dθ2",
    "observed": "-ℓ'' -d2ℓ/dθ2 -h j",
    "information": "i in ni ni1 iθθ -eℓ'' e-ℓ'' -ed2ℓ/dθ2 e-d2ℓ/dθ2 -eh",
    "variance": "var v avar 1/i 1/in 1/ni 1/ni1 i-1 in-1 se2",
    "estimate": "θ θ1 θnew",
    "moments": "θmm θmom θme",
    "se": "se seθ sd sqrtvar 1/sqrti",
    "lr": "lr lrt",
    "wald": "w",
    "score_test": "lm",
}
_WORDS = {
    "likelihood": "likelihood",
    "loglik": "log-likelihood loglikelihood",
    "score": "score derivative gradient",
    "curvature": "curvature hessian second",
    "information": "information info fisher",
    "variance": "variance crlb bound",
    "estimate": "estimate estimator mle",
    "moments": "moment moments mme",
    "se": "se standard std sd",
    "interval": "interval ci",
    "low": "low lower lo",
    "high": "high upper hi",
    "bias": "bias",
    "mse": "mse",
    "lr": "lr",
    "wald": "wald",
    "observed": "observed",
    OTHER: "critical p-value",
}
_BY_SYMBOL = {form: name for name, forms in _SYMBOLS.items() for form in forms.split()}
_BY_WORD = {word: name for name, words in _WORDS.items() for word in words.split()}
# The words and names that go with each name, as in "the asymptotic variance of the estimator".
# Beside any other, it may be the name of something else.
_GOES_WITH = {
    "likelihood": "function",
    "loglik": "function",
    "score": "function first statistic loglik",
    "curvature": "loglik",
    "information": "expected loglik",
    "observed": "information",
    "variance": "asymptotic estimate",
    "estimate": "max value",
    "moments": "estimate",
    "se": "error asymptotic estimate",
    "interval": "asymptotic estimate",
    "bias": "estimate",
    "mse": "estimate",
    "lr": "statistic value",
    "wald": "statistic value",
    OTHER: "value",
}
_COMPOUNDS = {
    "ln likelihood": "log-likelihood",
    "max likelihood": "max",
    "second derivative": "curvature",
}
_IN_ARGUMENTS = (",", ";", "|", "^", "2")
_PLAIN = FILLERS | LINKS | VERBS | {"of", "for"}

OF_THE_PARAMETER = ("loglik", "score", "curvature", "information")  # each has a symbol of its own


def names_of(step: Step) -> tuple[str, ...]:
    """The subjects that say that a formula is the answer to this step."""
    name = step["name"]
    if name == "moments":
        return ("moments", "estimate")
    if name in ("estimator", "newton") or name.startswith("estimator_"):
        return ("estimate",)
    if step["kind"] == "interval":
        return ("interval", "estimate")
    is_whole = name in ("score_test", "function_variance")
    return (name if is_whole else name.partition("_")[0],)  # as in score_slope or bias_variance


def _spelling(tokens: list[Token], parameter: str) -> str:
    """A label without its brackets, hats and arguments, such as "dℓ/dθ" for dℓ(θ; x)/dθ̂."""
    parts: list[str] = []
    at = 0
    while at < len(tokens):
        kind, value = tokens[at][:2]
        if value == "(" and parts and parts[-1] != "d" and tokens[at - 1][0] != "sign":
            at = _past_arguments(tokens, at, parameter)
        elif value == "{" and at and tokens[at - 1][1] == "}":
            parts.append("/")  # in TeX's \frac
        elif kind not in ("open", "close") and value not in ("*", "^", "frac"):
            parts.append("θ" if value == parameter else value.replace("_", ""))
        at += 1
    text = "".join(parts).replace("lnℓ", "ℓ").replace("lnL", "ℓ").lower()
    if len(parameter) == 1:
        return text  # a single letter must not be found inside a word such as "var"
    for form in (in_letters(parameter), parameter.lower()):  # in I_μμ, or in the tokens of σ^2
        text = text.replace("sigma4", "sigma22").replace(form, "θ")
    return text


def _past_arguments(tokens: list[Token], start: int, parameter: str) -> int:
    """The end of the "(α, β; x)" that opens here, if it holds the parameter and no arithmetic."""
    for at in range(start + 1, len(tokens)):
        kind, value = tokens[at][:2]
        if kind == "close":
            names = [token[1] for token in tokens[start:at]]
            return at if parameter in names or parameter[:-1] in names else start
        if kind not in ("name", "hat", "column", "power") and value not in _IN_ARGUMENTS:
            break
    return start


def subject_of(trials: Trials, step: Step, clause: Clause) -> str:
    """What a clause calls its formula, or "" if it has no name."""
    sides = clause.sides
    if "observation" in clause.words + clause.words_after() and step["kind"] != "estimator":
        return OTHER  # the information in one observation
    if step["name"] == "variance" and len(sides) > 1 and not sides[0].trees:
        sides[1].relation = sides[1].relation.replace(">", "=")  # Var(θ̂) ≥ ... gives the bound
    if len(clause.chain()) > 1:
        return _subject_of_head(trials, step, clause)
    return _subject_of_phrase(step, clause, trials.parameter_of(step))


def _subject_of_phrase(step: Step, clause: Clause, parameter: str) -> str:
    """What "the score is", "ℓ′(θ) is" or "the MLE, which is" names."""
    symbols = [token for token in clause.before if token[0] != "word" and token[1] != ","]
    words = [token[1].lower() for token in clause.before if token not in symbols]
    previous = clause.earlier[-1] if clause.earlier else None
    named = _subject_of_words(words, step)
    if symbols and not named:
        return _subject_of_symbols(symbols, parameter)
    if previous and not previous.sides and not named:
        named = _subject_of_words(previous.words, step)
    if named in names_of(step):
        is_of_another = symbols and _spelling(symbols, parameter) != "θ"  # the MLE of 1/θ
        is_cut_short = previous and len(previous.sides) == 1  # a 90% interval
        return UNKNOWN if is_of_another or is_cut_short else named
    # "Simplifying:" and "no, it is" name nothing, and "the mean wait is" names something.
    has_pronoun = {"it", "this", "which"} & set(words) or words[-2:] == ["that", "is"]
    has_noun = not has_pronoun and any(word in VERBS and word != ":" for word in words)
    return "" if named == UNKNOWN and not has_noun else named


def _subject_of_head(trials: Trials, step: Step, clause: Clause) -> str:
    """What the first side of an equation names, with any words that belong to it."""
    head, side, words = clause.head, clause.sides[0], clause.words
    parameter = trials.parameter_of(step)
    if all(token[0] == "word" for token in head):
        named = _subject_of_words(words + [token[1].lower() for token in head], step)
        if named != UNKNOWN:
            return named
    elif words[-1:] in (["of"], ["for"], ["to"], ["wrt"]) and len(head) <= 3:
        named = _subject_of_words(words, step)  # the variance of θ̂
        if named and (named != UNKNOWN or words[-1] == "of"):
            return named
    for label in step.get("called", []):
        if _spelling(head, parameter) == _spelling(trials.vocabulary.read(label), parameter):
            return step["name"]
    if words[-1:] == ["negative"]:
        return OTHER
    if trials.is_parameter(step, side.trees):
        return OTHER if step["name"] == "function" else "estimate"
    if _is_s_for_score(trials, step, clause):
        side.trees = []
    is_formula = side.trees and side.tokens == head
    named = "" if is_formula else _subject_of_symbols(head, parameter)
    if named == UNKNOWN and clause.last_word() in VERBS:  # the Wald statistic is z² = ...
        return _subject_of_phrase(step, clause, parameter) or named
    return named


def _is_s_for_score(trials: Trials, step: Step, clause: Clause) -> bool:
    """S is Σx in many problems, and yet S = n/θ − S and S(θ) = ... mean the score."""
    start, last = [token[1] for token in clause.head[:2]], clause.sides[-1].trees
    has_parameter = bool(last) and "parameter" in trials.inputs(last[0])
    is_score = has_parameter if step["kind"] == "formula" else step["name"] == "score_test"
    return is_score and start in (["S"], ["S", "("])


def _subject_of_symbols(tokens: list[Token], parameter: str) -> str:
    """What a label is the name of."""
    values = [token[1] for token in tokens]
    text = _spelling(tokens, parameter).removeprefix("95%")
    if text in ("s", "u") and "(" in values:
        return "score"  # s(θ), though s alone may be anything
    if text in _BY_SYMBOL:
        return _BY_SYMBOL[text]
    if text in _BY_WORD:
        return _BY_WORD[text]
    if "f" in values or text == "i1":
        return OTHER  # such as what is about one observation
    if values[0] == "d":  # dℓ/dα is by another parameter, and d/dθ (...) may be the score
        return EXPRESSION if "ℓ" in values else UNKNOWN
    is_about_another = {"ℓ", "I", "I_n", "H"} & set(values) and {"/", "^", "*"} & set(values)
    is_a_sum = {"+", "-", "E"} & set(values)
    if is_about_another or is_a_sum or tokens[0][0] in ("number", "function"):
        return EXPRESSION
    return UNKNOWN


def _subject_of_words(words: list[str], step: Step) -> str:
    """What "so the standard error is" names: nothing ("") if its words only lead in."""
    if "answer" in words or "result" in words:
        return names_of(step)[0]
    text = " ".join(words)
    for compound, word in _COMPOUNDS.items():
        text = text.replace(compound, word)
    words, of_what = text.split(), text.partition(" of ")[2].split()
    found = [_BY_WORD[word] for word in words if word in _BY_WORD]
    if step["kind"] != "interval":
        found = [name for name in found if name not in ("low", "high")]  # the lower bound
    if step["name"] == "moments" and "mle" in words:
        return OTHER
    others = set(words) - _PLAIN - set(_BY_WORD)
    if not found:
        return UNKNOWN if others else ""
    name, usual = found[0], set(_GOES_WITH.get(found[0], "").split())
    if name in ("low", "high"):
        return name
    if {_BY_WORD.get(word) for word in of_what} & set(OF_THE_PARAMETER) - usual:
        return UNKNOWN  # the variance of the score
    if {*others, *found} <= {name, *usual} and not PRONOUNS & set(of_what):
        return name
    return QUALIFIED if name in names_of(step) else UNKNOWN
