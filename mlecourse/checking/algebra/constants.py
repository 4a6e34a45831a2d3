"""A log-likelihood may leave a constant out. One that it keeps must not be plainly wrong."""

from __future__ import annotations

from .slips import Slip, terms_of
from .trials import Trials, flat, near
from .values import LEAVES, Tree, evaluate

_ADVICE = "It would not move the maximum, so you may also leave it out."


def wrong_constant(trials: Trials, tree: Tree, answer: Tree) -> Slip | None:
    """The slip in a term with no parameter, where `tree` is `answer` but for such terms."""
    sizes = [values["n"] for values in trials.away]
    gaps = trials.trace(("-", answer, tree), "formula")
    # ln C(n, S) belongs to the likelihood of the total, which is as good as that of the sample.
    if len(gaps) != len(sizes) or _counts_orders(tree):
        return None
    for term in terms_of(tree):
        values = trials.trace(term, "formula")
        if not near(values, trials.trace(term, "estimator")):
            continue
        if _holds(term, "ln") and not _adds_up(trials, term):
            if near(values, values[:1] * len(values)):
                return "the lost n", f"A constant is added n times, and has lost its n. {_ADVICE}"
            return "the log of a sum", (
                f"A term with no parameter takes the log of a sum. Take logs, then add. {_ADVICE}"
            )
        if _is_a_multiple(_per_observation(gaps, sizes), _per_observation(values, sizes)):
            return "a wrong constant", (
                f"A term with data but no parameter in it has the wrong sign or factor. {_ADVICE}"
            )
    return None


def _parts(tree: Tree) -> list[Tree]:
    return [tree] if tree[0] in LEAVES else [tree, *[a for part in tree[1:] for a in _parts(part)]]


def _holds(tree: Tree, operation: str) -> bool:
    return any(part[0] == operation for part in _parts(tree))


def _counts_orders(tree: Tree) -> bool:
    counts = [part for part in _parts(tree) if part[0] in ("binom", "factorial")]
    return any(("name", "n") in _parts(part[1]) for part in counts)


def _adds_up(trials: Trials, term: Tree) -> bool:
    """Whether the term's values for two parts of a sample add up to its value for the whole."""
    whole, parts = trials.key["points"][0]["values"], []
    for cut in (slice(2), slice(2, None)):
        part = {name: one[cut] if isinstance(one, list) else one for name, one in whole.items()}
        parts += flat(evaluate(term, trials.values({"values": part, "estimate": {}}, {})))
    return near([sum(parts)], trials.trace(term, "formula", 1))


def _per_observation(values: list[float], sizes: list[float]) -> list[float]:
    """How the value for each observation differs between samples. A multiple of n cancels."""
    return [values[at] / sizes[at] - values[0] / sizes[0] for at in range(1, len(sizes))]


def _is_a_multiple(a: list[float], b: list[float]) -> bool:
    at = b.index(max(b, key=abs))
    return min(abs(a[at]), abs(b[at])) > 1e-7 and near(a, [one * a[at] / b[at] for one in b], 1e-6)
