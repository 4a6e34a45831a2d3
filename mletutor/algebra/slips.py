"""Find a name for a wrong answer."""

import math

from .key import Step
from .sides import Side
from .spellings import in_letters
from .syntax import has_a_decimal, leaves, parse_formula, rewritten, terms_of, varies
from .tokens import NO_TOKEN, Token, UnreadableError
from .trials import CALCULATOR, Trials, agree, near
from .values import LEAVES, Tree

NamedSlip = tuple[str, str]  # its name, and what to tell the student

# Guessing costs time in proportion to the text, and a browser must answer in a fifth of a second.
TOKENS_TO_GUESS_WITH = 360
LEAVES_TO_GUESS_WITH = 30
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


def name_slip(trials: Trials, step: Step, side: Side) -> NamedSlip | None:
    """The problem's own mistakes come first, and then those that any formula can show."""
    kind, tree = step["kind"], side.trees[0]
    given, right = trials.traces(side.trees, kind), trials.right(step)
    for mistake, trace in zip(step["mistakes"], trials.mistakes(step), strict=True):
        if agree(given, trace, kind):
            return mistake["name"], mistake["message"]
    if any(token[1] == "log10" for token in side.tokens):
        return "the base of the logarithm", "Use the natural logarithm, `ln`, and not base 10."
    if kind in ("number", "interval"):
        return _in_numbers(given, right)
    if kind == "loglik" and not varies(tree) and _is_right(trials, kind, ("ln", tree), right):
        return "no logarithm", "This is the likelihood. Now take its logarithm."
    if has_a_decimal(tree) and near(given, right, 2 * CALCULATOR):
        return "a rounded constant", "Keep constants exact in a formula: `1/3`, and not `0.33`."
    return _by_small_change(trials, step, side)


def _by_small_change(trials: Trials, step: Step, side: Side) -> NamedSlip | None:
    """Name the one small change that would make a formula right."""
    kind, tree, answer = step["kind"], side.trees[0], trials.answer(step)
    given, right = trials.trace(tree, kind), trials.right(step)
    has_no_sum = varies(tree) and not any(token[0] == "total" for token in side.tokens)
    if not has_no_sum and _brackets_would_mend(trials, step, side.tokens, right):
        return "a missing bracket", (
            "A pair of brackets is missing. Without them, a sum, a power, a minus sign or a "
            "division takes in less than you meant: see how the line was read."
        )
    if varies(tree):
        return "one observation for the sample", (
            "An observation stands outside any sum, so this has a different value for each one. "
            "The answer is about the whole sample."
        )
    if not all(map(math.isfinite, given)):
        return _in_one_place(trials, kind, tree, right)
    if kind == "formula" and trials.is_right_at_estimate(step, tree):
        return "true only at the estimate", (
            "This is right only where the parameter equals its estimate."
        )
    return (
        _in_one_term(trials, kind, tree, given, right)
        or _as_a_whole(trials, kind, given, right)
        or _in_one_place(trials, kind, tree, right)
        or _the_wrong_term(trials, kind, tree, answer)
    )


def _in_numbers(given: list[float], right: list[float]) -> NamedSlip | None:
    if len(given) != len(right):
        return None
    if len(given) == 2 and agree(given[::-1], right, "interval"):
        return "the limits reversed", "Give the lower limit first."
    for places in range(-3, 7):
        if any(given) and near(given, [round(value, places) for value in right]):
            return "rounded too far", "This is rounded too far. Give three significant figures."
    if len(given) == 2 and given[0] < given[1] and near([sum(given)], [sum(right)], CALCULATOR):
        width = "narrow" if given[1] - given[0] < right[1] - right[0] else "wide"
        return "the width", f"This has the right centre, but it is too {width}."
    return None


def _factor(trials: Trials, kind: str, ratios: list[float], where: str) -> NamedSlip | None:
    """Name the factor by which something must be multiplied to be right."""
    sizes = [values["n"] for values in trials.away]
    if near(ratios, [-1.0] * len(ratios), 1e-6):
        return "the sign", f"The sign of {where} is wrong."
    if near(ratios, sizes, 1e-6):
        return "the lost n", f"A factor n is missing from {where}."
    if near(ratios, [1 / n for n in sizes], 1e-6):
        return "an extra n", f"There is a factor n too many in {where}."
    if abs(ratios[0]) > 1e-6 and near(ratios, [ratios[0]] * len(ratios), 1e-6):
        return "a wrong factor", f"A constant factor in {where} is wrong or missing."
    for name in trials.key["parameters"] if kind == "formula" else ():
        for power in (1, -1, 2, -2, 0.5, -0.5):
            if near(ratios, [abs(values[name]) ** power for values in trials.away], 1e-6):
                letter = in_letters(name)
                return "a wrong power", f"In {where}, {letter} is missing or has the wrong power."
    return None


def _as_a_whole(
    trials: Trials, kind: str, given: list[float], right: list[float]
) -> NamedSlip | None:
    if not all(given):
        return None
    gaps = [right[i] - given[i] for i in range(len(given))]
    if near(gaps, gaps[:1] * len(gaps), 1e-6):
        return "a lost constant", "This is out by a constant."
    ratios = [right[i] / given[i] for i in range(len(given))]
    return _factor(trials, kind, ratios, "the whole formula")


def _in_one_term(
    trials: Trials, kind: str, tree: Tree, given: list[float], right: list[float]
) -> NamedSlip | None:
    """The slip in one term, unless a change to another term would do as well."""
    terms, slips = terms_of(tree), []
    for place, term in enumerate(terms[: len(_ORDINALS)] if len(terms) > 1 else []):
        where, part = f"the {_ORDINALS[place]} term", trials.trace(term, kind)
        wanted = [right[i] - given[i] + part[i] for i in range(len(given))]
        if near([given[i] - part[i] for i in range(len(given))], right):
            slips.append(("an extra term", f"The rest is right, but {where} does not belong."))
        elif all(part):
            ratios = [wanted[i] / part[i] for i in range(len(part))]
            slips += filter(None, [_factor(trials, kind, ratios, where)])
    return slips[0] if len(slips) == 1 else None


def _the_wrong_term(trials: Trials, kind: str, tree: Tree, answer: Tree) -> NamedSlip | None:
    """Where a slip has no name, it can still be placed, if all the other terms are right."""
    terms, wanted = terms_of(tree)[: len(_ORDINALS)], terms_of(answer)
    if len(terms) < 2 or len(wanted) < 2:
        return None
    rests = [trials.trace(("-", answer, term), kind) for term in wanted]
    for place, term in enumerate(terms):
        rest = trials.trace(("-", tree, term), kind)
        if max(map(abs, rest)) > 1e-9 and any(near(rest, other) for other in rests):
            return (
                "one wrong term",
                f"The slip is in the {_ORDINALS[place]} term. The rest is right.",
            )
    return None


def _mends_here(tree: Tree, columns: list[Tree]) -> list[tuple[str, Tree]]:
    """Small changes at the top of a tree, each with the name of the slip that it undoes."""
    operation, first, last = tree[0], tree[1], tree[-1]
    found: list[tuple[str, Tree]] = []
    if operation in ("+", "-"):
        found.append(("the sign", ("-" if operation == "+" else "+", first, last)))
        found.append(("the lost n", (operation, first, ("*", _N, last))))
        found.append(("the lost n", (operation, ("*", _N, first), last)))
    elif operation in ("sum", "mean"):
        found.append(("a sum for a mean", ("mean" if operation == "sum" else "sum", first)))
        found.append(("a lost square", (operation, ("^", first, ("number", "2")))))
        if first[0] == "/":
            top, bottom = (("mean", part) for part in first[1:])
            found.append(("a mean of ratios", ("/", top, bottom)))
        found += [("a lost observation", (operation, ("*", one, first))) for one in columns]
    elif operation == "^" and last[0] == "number":
        found += [("a wrong power", ("^", first, (sign, last, ("number", "1")))) for sign in "+-"]
    elif operation == "*" and first[0] == last[0] == "sum":
        found.append(("a product of sums", ("sum", ("*", first[1], last[1]))))
    return found


def _mended(tree: Tree, columns: list[Tree]) -> list[tuple[str, Tree]]:
    """Every tree that is one small change away."""
    found = _mends_here(tree, columns)
    for place in range(1, 0 if tree[0] in LEAVES else len(tree)):
        for name, part in _mended(tree[place], columns):
            found.append((name, (*tree[:place], part, *tree[place + 1 :])))
    return found


_N = ("name", "n")
_MENDS = {  # the likeliest first
    "the sign": "One sign is wrong.",
    "a sum for a mean": "A sum and a mean are confused. The sum is n times the mean.",
    "a product of sums": "A sum of products is not a product of sums. Multiply, and then add.",
    "a mean of ratios": "Dividing by a sum is not dividing by each observation. Add first.",
    "a lost square": "A square is missing.",
    "a lost observation": "Inside one sum, a factor is missing.",
    "the lost n": "One term has lost a factor n.",
    "a wrong power": "One power is out by one.",
}


def _is_right(trials: Trials, kind: str, tree: Tree, right: list[float]) -> bool:
    """Most guesses fail on the first sample, which spares the others."""
    return near(trials.trace(tree, kind, 1), right[:1]) and near(trials.trace(tree, kind), right)


def _in_one_place(trials: Trials, kind: str, tree: Tree, right: list[float]) -> NamedSlip | None:
    size, order = len(leaves(tree)), list(_MENDS)
    if size > LEAVES_TO_GUESS_WITH:
        return None
    guesses = _mended(tree, [("column", name) for name in trials.vocabulary.columns])
    in_means = rewritten(tree, lambda part: ("mean", part[1]) if part[0] == "sum" else part)
    guesses.append(("a sum for a mean", in_means))
    guesses.sort(key=lambda guess: order.index(guess[0]))
    for name, mended in guesses[: TOKENS_TO_GUESS_WITH // size]:
        if _is_right(trials, kind, mended, right):
            return name, _MENDS[name]
    return None


def _brackets_would_mend(
    trials: Trials, step: Step, tokens: list[Token], right: list[float]
) -> bool:
    for start, end in _spans(tokens)[: TOKENS_TO_GUESS_WITH // len(tokens)]:
        left, close = ("open", "(", -2, -1), ("close", ")", -2, -1)
        bracketed = [*tokens[:start], left, *tokens[start:end], close, *tokens[end:]]
        try:
            tree = parse_formula(bracketed, trials.vocabulary_of(step))
        except UnreadableError:
            continue
        if _is_right(trials, step["kind"], tree, right):
            return True
    return False


def _spans(tokens: list[Token]) -> list[tuple[int, int]]:
    """The runs of tokens whose meaning brackets could change, the likeliest first."""
    spans = []
    for start, token in enumerate(tokens):
        before = tokens[start - 1] if start else NO_TOKEN
        if token[0] in ("close", "power") or (token[0] == "sign" and token[1] != "-"):
            continue
        # After one of these, even a product needs brackets. Elsewhere only a sum does.
        is_held = before[1] in ("/", "^") or (before[0] == "function" and token[0] != "open")
        matters, depth = is_held, 0
        for end in range(start, len(tokens)):
            kind, value = tokens[end][:2]
            depth += (kind == "open") - (kind == "close")
            if depth < 0:
                break
            matters = matters or (depth == 0 and end > start and value in ("+", "-"))
            after = tokens[end + 1] if end + 1 < len(tokens) else NO_TOKEN
            can_end = depth == 0 and end > start and kind not in ("sign", "function", "total")
            if can_end and (matters or after[1] == "^" or after[0] == "power"):
                is_likely = is_held or after[1] in ("/", "^") or after[0] == "power"
                spans.append((not is_likely, end - start, start, end + 1))
    return [span[2:] for span in sorted(spans)]
