"""Check the conditions on an answer: "for θ ≥ max x", or "x̄ if x̄ ≤ ½, otherwise ½"."""

import math

from .clauses import Clause
from .key import Step
from .syntax import subtrees
from .trials import Trials, flat
from .values import Tree, Values, evaluate

# A formula, and the inequalities under which it is the answer. The first case that holds counts.
Case = tuple[Tree, list[Clause]]
HALVINGS = 56  # of the way to an extreme sample, whose values may be near 10¹²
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
                room = 1e-9 + 1e-12 * max(map(abs, flat(evaluate(right, values))))
                if not all(sign * gap >= -room for gap in gaps):
                    return False
    return True


def chosen(cases: list[Case], values: Values) -> Tree | None:
    """The formula that the cases give for this sample, if they give one."""
    return next((tree for tree, conditions in cases if holds(conditions, values)), None)


def limits_the_size(trials: Trials, condition: Clause) -> bool:
    """Whether this is about n alone, and says more than the n > 2 that a formula may need."""
    if trials.inputs(*[tree for side in condition.sides for tree in side.trees]) != {"n"}:
        return False
    return not all(holds([condition], {**trials.away[0], "n": n}) for n in (3.0, math.inf))


def _limits(trials: Trials) -> list[tuple[str, int, Tree]]:
    """Each limit that the data put on a parameter, with 1 for a least value and -1 for a most."""
    texts = [text.split(" ", 2) for text in trials.key.get("support", [])]
    return [(name, 1 if sign == ">=" else -1, trials.trees(edge)[0]) for name, sign, edge in texts]


def _is_possible(trials: Trials, values: Values) -> bool:
    """Whether the parameters could give the sample."""
    gaps = [sign * (values[name] - evaluate(edge, values)) for name, sign, edge in _limits(trials)]
    return all(gap >= 0 for gap in gaps)


def _edges(trials: Trials) -> tuple[list[Values], list[Values]]:
    """Each sample with the parameter just inside each edge of the support, and just outside."""
    inside, outside = [], []
    for name, sign, limit in _limits(trials):
        for values in trials.away:
            edge = evaluate(limit, values)
            step = 1e-6 * (abs(edge) + 1) * sign
            inside.append(trials.changed(values, {name: edge + step}))
            outside.append(trials.changed(values, {name: edge - step}))
    return inside, outside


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
    extremes = trials.key["extremes"]
    # Where the support moves, the parameter can reach an end only if the data go with it.
    pairs = [{**a, **b} for a in extremes for b in (extremes if inside else [a])]
    far = [trials.values({**trials.away[0], **changes}) for changes in pairs]
    possible = [values for values in trials.away + far if _is_possible(trials, values)]
    if any(chosen(cases, values) != main for values in inside + possible):
        return False
    trees = [tree for _, all_ in cases for one in all_ for side in one.sides for tree in side.trees]
    names_an_edge = len(cases) > 1 or {"parameter", "data"} <= trials.inputs(*trees)
    return not names_an_edge or all(chosen(cases, one) in (None, IMPOSSIBLE) for one in outside)


def _with_estimate(trials: Trials, step: Step, sample: Values) -> Values:
    """A sample with its "estimate", which is the step's answer kept inside the range."""
    values = trials.values(sample)
    for other in reversed(trials.key["steps"]):  # an intercept is worked from the slope
        if other["kind"] == "estimator" and other.get("parameter") in step.get("may_use", []):
            estimate = evaluate(trials.answer(other), values)
            values = trials.changed(values, {other["parameter"]: estimate})
    estimate = evaluate(trials.answer(step), values)
    low, high = step.get("ends", [None, None])
    if low is not None and estimate < low:
        estimate = low
    if high is not None and estimate > high:
        estimate = high
    values["estimate"] = estimate
    return trials.changed(values, {step["parameter"]: estimate}) if "parameter" in step else values


def samples_for_cases(trials: Trials, step: Step) -> list[Values]:
    """The usual samples, and then the extreme ones."""
    far = [{**trials.at_estimate[0], **changes} for changes in trials.key["extremes"]]
    return [_with_estimate(trials, step, sample) for sample in trials.at_estimate + far]


def _at_the_change(
    trials: Trials, step: Step, cases: list[Case], start: Values, end: Values
) -> list[Values]:
    """By bisection, two samples between which the case of `start` gives way to another."""
    first = chosen(cases, start)
    if chosen(cases, end) == first:
        return []
    for _ in range(HALVINGS):
        middle = dict(start)
        for name in trials.vocabulary.columns:
            middle[name] = [(a + b) / 2 for a, b in zip(start[name], end[name], strict=True)]
        middle = _with_estimate(trials, step, middle)
        start, end = (middle, end) if chosen(cases, middle) == first else (start, middle)
    return [start, end]


def _is_the_estimate(trials: Trials, step: Step, tree: Tree | None, values: Values) -> bool:
    """Whether a formula gives a sample's estimate. Any does where there can be none."""
    estimate = values["estimate"]
    is_impossible = step["name"] == "estimator" and not _is_possible(trials, values)
    if is_impossible or not math.isfinite(estimate):
        return True
    given = flat(evaluate(tree, values)) if tree else [math.inf]
    return all(abs(one - estimate) <= 1e-7 * (1 + abs(estimate)) for one in given)


def is_right_by_cases(trials: Trials, step: Step, cases: list[Case]) -> bool:
    """Whether the cases give the estimate. A right formula alone need hold only within range."""
    if trials.own and len(cases) == 1 and chosen(cases, trials.on_sample):
        return True  # of the question's own sample
    samples = samples_for_cases(trials, step)
    inner = [values for values in samples if values["estimate"] not in step.get("ends", [])]
    for far in samples[len(trials.at_estimate) :] if inner else []:
        samples += _at_the_change(trials, step, cases, inner[0], far)
    for values in samples:
        tree = chosen(cases, values)
        is_out_of_range = values["estimate"] != evaluate(trials.answer(step), values)
        if len(cases) == 1 and (tree or is_out_of_range):
            continue
        if not _is_the_estimate(trials, step, tree, values):
            return False
    return True


def is_cut_wrongly(trials: Trials, step: Step, tree: Tree) -> bool:
    """Whether this is min(x̄, 0.9) where θ ≤ 1, which is right on every usual sample."""
    if not any(part[0] in ("larger", "smaller") for part in subtrees(tree)):
        return False
    samples = samples_for_cases(trials, step)
    return not all(_is_the_estimate(trials, step, tree, values) for values in samples)
