"""Check the conditions on an answer: "for θ ≥ max x", or "x̄ if x̄ ≤ ½, otherwise ½"."""

from __future__ import annotations

from .clauses import Clause
from .syntax import is_a_number
from .trials import Trials, flat, near
from .values import Tree, Values, evaluate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .key import Step

# A formula, and the inequalities under which it is the answer. The first case that holds counts.
Case = tuple[Tree, list[Clause]]
BLENDS = 40
IMPOSSIBLE = ("neg", ("number", "inf"))  # the logarithm of a likelihood of zero


def holds(conditions: list[Clause], values: Values) -> bool:
    """Whether every inequality holds, for every observation. < is not told from ≤."""
    for clause in conditions:
        for at in range(1, len(clause.sides)):
            left, side = clause.sides[at - 1].trees[0], clause.sides[at]
            if side.relation == "≠":
                if 0 in flat(evaluate(("-", left, side.trees[0]), values)):
                    return False
                continue
            signs = {"<": [-1], ">": [1], "∈": [1, -1]}[side.relation]
            for sign, right in zip(signs, side.trees, strict=False):
                gaps = flat(evaluate(("-", left, right), values))
                if not all(sign * gap >= -1e-9 for gap in gaps):
                    return False
    return True


def chosen(cases: list[Case], values: Values) -> Tree | None:
    """The formula that the cases give for this sample, if they give one."""
    return next((tree for tree, conditions in cases if holds(conditions, values)), None)


def _edges(trials: Trials) -> tuple[list[Values], list[Values]]:
    """Each sample with the parameter just inside each edge of the support, and just outside."""
    inside, outside = [], []
    for text in trials.key.get("support", []):
        name, sign, limit = text.split(" ", 2)
        for point, values in zip(trials.key["points"], trials.away, strict=True):
            edge = evaluate(trials.trees(limit)[0], values)
            step = 1e-6 * (abs(edge) + 1) * (1 if sign == ">=" else -1)
            inside.append(trials.values(point, {name: edge + step}))
            outside.append(trials.values(point, {name: edge - step}))
    return inside, outside


def _far_out(trials: Trials) -> list[Values]:
    """A sample with each parameter in turn near each end of its range."""
    found, values = [], trials.away[0]
    for step in [one for one in trials.key["steps"] if "ends" in one]:
        name = step["parameter"]
        for end, far in zip(step["ends"], (-1e4, 1e4), strict=True):
            place = far if end is None else end + (values[name] - end) * 1e-4
            found.append(trials.changed(values, {name: place}))
    return found


def is_the_support(trials: Trials, conditions: list[Clause]) -> bool:
    """Whether these inequalities say just where the likelihood is not zero."""
    if not all(side.trees and side.relation != "=" for one in conditions for side in one.sides):
        return False
    inside, outside = _edges(trials)
    is_allowed = all(holds(conditions, values) for values in inside)
    return is_allowed and not any(holds(conditions, values) for values in outside)


def is_right_in_range(trials: Trials, cases: list[Case], main: Tree) -> bool:
    """Whether a formula is said to hold where the likelihood is positive, and only there."""
    inside, outside = _edges(trials)
    if any(chosen(cases, values) != main for values in inside or trials.away + _far_out(trials)):
        return False
    trees = [tree for _, all_ in cases for one in all_ for side in one.sides for tree in side.trees]
    names_an_edge = len(cases) > 1 or {"parameter", "data"} <= trials.inputs(("+", *trees))
    return not names_an_edge or all(chosen(cases, one) in (None, IMPOSSIBLE) for one in outside)


def samples_for_cases(trials: Trials, step: Step) -> list[Values]:
    """The samples, and where the estimate is cut at a limit, blends of them that cross it."""
    points, ends = trials.key["points"], step.get("ends", [])
    cut = [a for a, value in zip(points, trials.right(step), strict=True) if value in ends]
    free = [point for point in points if point not in cut]
    samples = list(trials.at_estimate)
    for point in cut if free else []:
        for share in range(1, BLENDS):
            values = dict(point["values"])
            for name in trials.vocabulary.columns:
                beyond, within = flat(values[name]), flat(free[0]["values"][name])
                values[name] = beyond * share + within * (BLENDS - share)
            samples.append(trials.values({"values": values, "estimate": {}}, point["estimate"]))
    return samples


def is_right_by_cases(trials: Trials, step: Step, cases: list[Case]) -> bool:
    """Whether the cases give the estimator for every sample."""
    answer = trials.answer(step)
    for values in samples_for_cases(trials, step):
        tree = chosen(cases, values)
        if not tree or not near(flat(evaluate(tree, values)), [evaluate(answer, values)]):
            return False
    return True


def is_cut_wrongly(tree: Tree, ends: list[float | None]) -> bool:
    """Whether this is min(x̄, 0.7) where θ ≤ ½. No sample has its estimate that far out."""
    if tree[0] not in ("larger", "smaller"):
        return False
    end = ends[0] if tree[0] == "larger" else ends[1]
    for limit in [part for part in tree[1:] if is_a_number(part)]:
        if end is None or not near([evaluate(limit, {"n": 1.0})], [end], 1e-3):
            return True
    return any(is_cut_wrongly(part, ends) for part in tree[1:])
