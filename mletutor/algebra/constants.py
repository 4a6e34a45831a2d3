"""A log-likelihood may leave a constant out. One that it keeps must not be plainly wrong."""

from .slips import NamedSlip
from .syntax import is_a_number, leaves, rewritten, subtrees, terms_of
from .trials import Trials, flat, near
from .values import ZERO, Tree, evaluate

_ADVICE = "It would not move the maximum, so you may also leave it out."
MOST_PIECES = 8  # every choice among them is tried, and a browser must answer at once


def note_on_constant(trials: Trials, tree: Tree, answer: Tree) -> str:
    """Say whether the constant by which `tree` differs from `answer` is left out, or is wrong."""
    if _counts_orders(tree) or _only_leaves_out(trials, tree, answer):
        return (
            "It differs from the full log-likelihood only by a constant, a term with no parameter "
            "in it, which cannot move the maximum."
        )
    return (
        "But your constant, the part with no parameter in it, is not right. It cannot move the "
        "maximum, so the step passes. In an exam, correct it or leave all of it out."
    )


def _only_leaves_out(trials: Trials, tree: Tree, answer: Tree) -> bool:
    """Whether what is kept, or else what is missing, is made of the answer's own constants."""
    here, there = trials.away[0], trials.at_estimate[0]
    moving = [name for name in here if here[name] != there[name]]
    kept: Tree = ZERO
    for piece in _constants(tree, moving):
        kept = ("+", kept, piece)
    choices = [[0.0] * len(trials.away)]
    for piece in _constants(answer, moving):
        values = trials.trace(piece, "formula")
        choices += [[one[at] + values[at] for at in range(len(one))] for one in choices]
    for part in (kept, ("-", answer, tree)):
        values = trials.trace(part, "formula")
        close = [one for one in choices if abs(one[0] - values[0]) < 1e-6]
        if any(near(values, one, 1e-6) for one in close):
            return True
    return False


def _constants(tree: Tree, moving: list[str]) -> list[Tree]:
    """The terms without the `moving` names, once brackets and logarithms are multiplied out."""
    operation, first, last = tree[0], tree[1], tree[-1]
    if operation == "ln" and first[0] in ("*", "/"):
        logs = ("+" if first[0] == "*" else "-", ("ln", first[1]), ("ln", first[2]))
        return _constants(logs, moving)
    if operation == "ln" and first[0] in ("^", "sqrt"):
        power = first[2] if first[0] == "^" else ("number", "0.5")
        return _constants(("*", power, ("ln", first[1])), moving)
    if operation == "ln" and first[0] == "prod":
        return _constants(("sum", ("ln", first[1])), moving)
    if operation in ("+", "-"):
        second = last if operation == "+" else ("neg", last)
        return [*_constants(first, moving), *_constants(second, moving)][:MOST_PIECES]
    if operation in ("neg", "sum", "mean"):
        return [(operation, piece) for piece in _constants(first, moving)]
    if operation == "*":
        seconds = _constants(last, moving)
        return [("*", a, b) for a in _constants(first, moving) for b in seconds][:MOST_PIECES]
    if any(leaf[1] in moving for leaf in leaves(last if operation == "/" else tree)):
        return []
    return [("/", a, last) for a in _constants(first, moving)] if operation == "/" else [tree]


def wrong_constant(trials: Trials, tree: Tree, answer: Tree) -> NamedSlip | None:
    """The slip in a term with no parameter, where `tree` is `answer` but for such terms."""
    sizes = [values["n"] for values in trials.away]
    gaps = trials.trace(("-", answer, tree), "formula")
    # ln C(n, S) belongs to the likelihood of the total, which is as good as that of the sample.
    if len(gaps) != len(sizes) or _counts_orders(tree):
        return None
    for term in terms_of(tree):
        values = trials.trace(term, "formula")
        if len(values) != len(sizes) or not near(values, trials.trace(term, "estimator")):
            continue
        logs = [part for part in subtrees(term) if part[0] == "ln"]
        if logs and not _adds_up(trials, term):
            if near(values, values[:1] * len(values)):
                return "the lost n", f"A constant is added n times, and has lost its n. {_ADVICE}"
            return "the log of a sum", (
                f"A term with no parameter takes the log of a sum. Take logs, then add. {_ADVICE}"
            )
        logged = rewritten(term, lambda a: ("sum", ("ln", a[1])) if a[0] == "sum" else a)
        if logged != term and not logs and not _only_leaves_out(trials, tree, answer):
            for other in terms_of(tree):
                logged = logged if other == term else ("+", logged, other)
            if _only_leaves_out(trials, logged, answer):
                return "no logarithm", f"A sum with no parameter has lost its logarithm. {_ADVICE}"
        # S ln 4 may be what is left of S ln(4/5), whose other part was rightly dropped.
        is_a_part = any(is_a_number(part[1]) for part in logs)
        if not is_a_part and _is_like(gaps, values, sizes):
            return "a wrong constant", (
                f"A term with data but no parameter in it has the wrong sign or factor. {_ADVICE}"
            )
    return None


def _counts_orders(tree: Tree) -> bool:
    counts = [part for part in subtrees(tree) if part[0] in ("binom", "factorial")]
    return any(("name", "n") in subtrees(part[1]) for part in counts)


def _adds_up(trials: Trials, term: Tree) -> bool:
    """Whether the term's values for two parts of a sample add up to its value for the whole."""
    whole, halves = trials.key["points"][0]["values"], []
    for a, b in ((0, 2), (2, int(trials.away[0]["n"]))):
        part = {name: one[a:b] if isinstance(one, list) else one for name, one in whole.items()}
        halves += flat(evaluate(term, trials.values(part)))
    return near([sum(halves)], trials.trace(term, "formula", 1))


def _is_like(first: list[float], second: list[float], sizes: list[float]) -> bool:
    """Whether two terms are the same, but for a factor and an added multiple of n."""
    a, b = (
        [one[at] / sizes[at] - one[0] / sizes[0] for at in range(1, len(sizes))]
        for one in (first, second)
    )
    at = b.index(max(b, key=abs))
    return min(abs(a[at]), abs(b[at])) > 1e-7 and near(a, [one * a[at] / b[at] for one in b], 1e-6)
