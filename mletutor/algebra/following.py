"""Decide whether a wrong answer follows rightly from the student's own earlier slip."""

import math

from .key import Step
from .syntax import leaves, parse_interval, rewritten
from .trials import Trials, agree, flat, near
from .values import Tree, Values, evaluate


def is_an_attempt(trials: Trials, step: Step, trees: list[Tree], own: dict[str, Tree]) -> bool:
    """Whether a wrong answer is a real attempt, from which marks may be carried forward.

    A number must not be 0. A formula must depend on the parameter and on the sample where the
    answer does, unless it is a known mistake or follows from an earlier attempt.
    """
    kind = step["kind"]
    given = trials.traces(trees, kind)
    if not any(given) or not any(map(math.isfinite, given)):
        return False
    if kind in ("number", "interval"):
        return True
    needed, found = (trials.inputs(tree) for tree in (trials.answer(step), trees[0]))
    has_parameter = "parameter" in found or "parameter" not in needed or kind == "estimator"
    sample = {"data"} if kind == "estimator" else {"data", "n"}
    has_sample = bool(found & sample or not needed & sample)
    if has_parameter and (has_sample or (trials.own and len(leaves(trees[0])) > 2)):
        return True
    is_known = any(near(given, trace) for trace in trials.mistakes(step))
    return bool(found) and (is_known or bool(source_of(trials, step, trees, own)))


def source_of(trials: Trials, step: Step, trees: list[Tree], own: dict[str, Tree]) -> str | None:
    """The step, among the student's `own` wrong answers, from which `trees` follow."""
    if "follows" not in step or not any(trials.traces(trees, step["kind"])):
        return None
    if step["kind"] in ("number", "interval") and trials.inputs(*trees):
        return None  # a formula, where a number is asked for
    rule, of = step["follows"]["rule"], step["follows"]["of"]
    if rule == "formula":
        return _by_formula(trials, step, trees, own)
    if rule == "expectation":
        return of if of in own and _is_expectation(trials, step, own[of], trees[0]) else None
    holds = is_derivative if rule == "derivative" else is_root
    points = trials.away if rule == "derivative" else trials.at_estimate
    if of in own and all(holds(trials, at, step["parameter"], own[of], trees[0]) for at in points):
        return of
    return None


def is_derivative(trials: Trials, values: Values, name: str, earlier: Tree, tree: Tree) -> bool:
    """Whether `tree` is the derivative of `earlier` by the parameter `name`, at a point."""
    h = 1e-5 * abs(values[name]) or 1e-5
    up = flat(evaluate(earlier, trials.changed(values, {name: values[name] + h})))
    down = flat(evaluate(earlier, trials.changed(values, {name: values[name] - h})))
    slopes = [(a - b) / (2 * h) for a, b in zip(up, down, strict=False)]
    return near(flat(evaluate(tree, values)), slopes, 1e-5)


def is_root(trials: Trials, values: Values, name: str, earlier: Tree, tree: Tree) -> bool:
    """Whether `tree`, as the parameter `name`, makes `earlier` zero at a point."""
    # With an observation outside the sums, each observation has a root of its own.
    for place, root in enumerate(flat(evaluate(tree, values))):
        there = flat(evaluate(earlier, trials.changed(values, {name: root})))
        beside = flat(evaluate(earlier, trials.changed(values, {name: root * 0.99 + 1e-6})))
        if not abs(there[place % len(there)]) < 1e-6 * abs(beside[place % len(beside)]):
            return False
    return True


def _is_expectation(trials: Trials, step: Step, curvature: Tree, tree: Tree) -> bool:
    """At the estimate, a sufficient statistic equals its expected value."""
    observed = ("neg", curvature)
    right = ("neg", trials.trees(trials.steps[step["follows"]["of"]]["answer"])[0])
    is_random = not near(trials.trace(right, "formula"), trials.right(step))
    if is_random and near(trials.trace(tree, "formula"), trials.trace(observed, "formula")):
        return False  # only the sign was changed, and no expectation was taken
    kind = "estimator" if is_random else "formula"
    return near(trials.trace(tree, kind), trials.trace(observed, kind))


def _by_formula(trials: Trials, step: Step, trees: list[Tree], own: dict[str, Tree]) -> str | None:
    """Work the step's formula from the student's answers, and the right ones for the rest."""
    follows, kind, parameter = step["follows"], step["kind"], trials.parameter_of(step)
    names = [name + ending for name in trials.steps for ending in ("", "_at")]
    vocabulary = trials.vocabulary.with_words({name: ("name", name) for name in names})
    recipe = parse_interval(vocabulary.read(follows["of"]), vocabulary)
    used = [leaf[1] for tree in recipe for leaf in leaves(tree) if leaf[1] in names]
    parts = {}
    for name in used:
        base = name.removesuffix("_at")
        parts[name] = own.get(base) or trials.trees(trials.steps[base]["answer"])[0]
        if name != base:
            parts[name] = _substituted(parts[name], {parameter: ("number", str(follows["at"]))})
    recipe = [_substituted(tree, parts) for tree in recipe]
    slipped = [name.removesuffix("_at") for name in used if name.removesuffix("_at") in own]
    given = trials.traces(trees, kind)
    if slipped and agree(given, trials.traces(recipe, kind), kind):
        return slipped[0]
    if "estimate" in own and "sample" in trials.key:
        mine = trials.trace(own["estimate"], "number")[0]
        values = trials.changed(trials.on_sample, {parameter: mine})
        if agree(given, [a for tree in recipe for a in flat(evaluate(tree, values))], kind):
            return "estimate"
    return None


def _substituted(tree: Tree, parts: dict[str, Tree]) -> Tree:
    return rewritten(tree, lambda a: parts.get(a[1], a) if a[0] in ("name", "hat") else a)
