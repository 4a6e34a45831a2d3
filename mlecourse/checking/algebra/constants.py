"""A log-likelihood may leave a constant out. One that it keeps must not be plainly wrong."""

from __future__ import annotations

from .slips import Slip, terms_of
from .syntax import leaves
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
        if len(values) != len(sizes) or not near(values, trials.trace(term, "estimator")):
            continue
        logs = [part for part in _parts(term) if part[0] == "ln"]
        if logs and not _adds_up(trials, term):
            if near(values, values[:1] * len(values)):
                return "the lost n", f"A constant is added n times, and has lost its n. {_ADVICE}"
            return "the log of a sum", (
                f"A term with no parameter takes the log of a sum. Take logs, then add. {_ADVICE}"
            )
        # S ln 4 may be what is left of S ln(4/5), whose other part was rightly dropped.
        is_a_part = any(_is_a_number(part[1]) for part in logs)
        if not is_a_part and _is_like(gaps, values, sizes):
            return "a wrong constant", (
                f"A term with data but no parameter in it has the wrong sign or factor. {_ADVICE}"
            )
    return None


def _parts(tree: Tree) -> list[Tree]:
    return [tree] if tree[0] in LEAVES else [tree, *[a for part in tree[1:] for a in _parts(part)]]


def _is_a_number(tree: Tree) -> bool:
    return all(leaf[0] == "number" for leaf in leaves(tree))


def _counts_orders(tree: Tree) -> bool:
    counts = [part for part in _parts(tree) if part[0] in ("binom", "factorial")]
    return any(("name", "n") in _parts(part[1]) for part in counts)


def _adds_up(trials: Trials, term: Tree) -> bool:
    """Whether the term's values for two parts of a sample add up to its value for the whole."""
    whole, parts = trials.key["points"][0]["values"], []
    for cut in (slice(0, 2), slice(2, None)):  # Brython takes slice(2) for the whole list
        part = {name: one[cut] if isinstance(one, list) else one for name, one in whole.items()}
        parts += flat(evaluate(term, trials.values({"values": part, "estimate": {}}, {})))
    return near([sum(parts)], trials.trace(term, "formula", 1))


def _is_like(first: list[float], second: list[float], sizes: list[float]) -> bool:
    """Whether two terms are the same, but for a factor and an added multiple of n."""
    a, b = (
        [one[at] / sizes[at] - one[0] / sizes[0] for at in range(1, len(sizes))]
        for one in (first, second)
    )
    at = b.index(max(b, key=abs))
    return min(abs(a[at]), abs(b[at])) > 1e-7 and near(a, [one * a[at] / b[at] for one in b], 1e-6)
