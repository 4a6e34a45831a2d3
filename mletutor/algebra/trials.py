"""Compare formulas by their values on a problem's samples."""

import math

from .key import Key, Point, Step
from .syntax import has_a_decimal, is_a_number, leaves, parse_interval, varies
from .tokens import FREE_CONSTANTS, Vocabulary
from .values import Tree, Values, evaluate

EXACT = 1e-8  # of the values' size: room for rounding in a formula that cancels
CALCULATOR = 0.01  # room for a number worked from others that were rounded to three figures


class Trials:
    """A problem's samples, each with the parameters at the estimate and away from it."""

    def __init__(self, key: Key) -> None:
        self.key = key
        values = key["points"][0]["values"]
        columns = [name for name in values if isinstance(values[name], list)]
        names = [name for name in [*values, *key["defined"]] if name not in [*columns, "n"]]
        self.vocabulary = Vocabulary(names, columns)
        self.free = [name for name in FREE_CONSTANTS if name not in [*names, *columns]]
        self._with_constants: Vocabulary | None = None
        self._trees: dict[str, list[Tree]] = {}
        self._traces: dict[tuple[Tree, str], list[float]] = {}
        self._mistakes = dict(key.get("traces", {}))
        self.away = [self.values(point["values"]) for point in key["points"]]
        self.at_estimate = [self.values({**a["values"], **a["estimate"]}) for a in key["points"]]
        self._moving = [a for a in key["defined"] if "parameter" in self.inputs(("name", a))]
        self.on_sample: Values = {}  # the small sample, at its estimate
        if "sample" in key:
            self.on_sample = self.values({**key["sample"]["values"], **key["sample"]["estimate"]})
        self.steps = {step["name"]: step for step in key["steps"]}
        # The question's own sample at the same parameters, if its numbers may stand for symbols.
        self.own: Trials | None = None
        if key.get("sample_is_given"):
            data = {name: key["sample"]["values"][name] for name in columns}
            points: list[Point] = [
                {"values": {**point["values"], **data}, "estimate": key["sample"]["estimate"]}
                for point in key["points"]
            ]
            ends = [one for one in key["extremes"] if not set(one) & set(columns)]
            self.own = Trials(
                {**key, "points": points, "extremes": ends, "sample_is_given": False, "traces": {}}
            )

    def vocabulary_of(self, step: Step) -> Vocabulary:
        """A log-likelihood may also end in "+ const"."""
        if step["kind"] != "loglik":
            return self.vocabulary
        if self._with_constants is None:
            self._with_constants = self.vocabulary.with_words({a: ("name", a) for a in self.free})
        return self._with_constants

    def trees(self, text: str) -> list[Tree]:
        """One of the key's own formulas, or the two ends of an interval."""
        if text not in self._trees:
            self._trees[text] = parse_interval(self.vocabulary.read(text), self.vocabulary)
        return self._trees[text]

    def steps_before(self, step: Step) -> list[Step]:
        """The steps that come before this one."""
        return list(self.steps.values())[: list(self.steps).index(step["name"])]

    def parameter_of(self, step: Step) -> str:
        """The parameter that a step is about: by default, the last before any variance."""
        names = self.key["parameters"]
        return step.get("parameter") or names[max(len(names) - 2, 0)]

    def answer(self, step: Step) -> Tree:
        """A step's answer, or the lower end of an interval."""
        return self.trees(step["answer"])[0]

    def right(self, step: Step) -> list[float]:
        """The trace of a step's answer."""
        return self.traces(self.trees(step["answer"]), step["kind"])

    def mistakes(self, step: Step) -> list[list[float]]:
        """The trace of each of a step's known mistakes, which is empty if it has no value."""
        if step["name"] not in self._mistakes:
            traces = [self.traces(self.trees(a["answer"]), step["kind"]) for a in step["mistakes"]]
            self._mistakes[step["name"]] = [a if all(map(math.isfinite, a)) else [] for a in traces]
        return self._mistakes[step["name"]]

    def is_right(self, step: Step, trees: list[Tree]) -> bool:
        """Whether this is the step's answer, in symbols or with a given sample's numbers."""
        kind = step["kind"]
        if agree(self.traces(trees, kind), self.right(step), kind):
            return True
        if not self.own or len(trees) != 1 or kind in ("number", "interval"):
            return False
        tree, answer = trees[0], self.answer(step)
        if is_a_number(tree) and step["name"] not in ("loglik", "score"):
            return agree(self.trace(tree, "number"), self.trace(answer, "number"), "number")
        given, right = self.own.trace(tree, kind), self.own.right(step)
        if not self.holds_numbers_for_symbols(tree, answer) or len(given) != len(right):
            return False
        room = (CALCULATOR / 2 if has_a_decimal(tree) else EXACT) * max(map(abs, right))
        return all(abs(given[at] - right[at]) <= room for at in range(len(right)))

    def is_right_at_estimate(self, step: Step, tree: Tree) -> bool:
        """Whether this has the answer's value there. Any multiple of a score has, so it is not."""
        there = self.trace(self.answer(step), "estimator")
        return not step["name"].startswith("score") and near(self.trace(tree, "estimator"), there)

    def rounds(self, tree: Tree, exact: Tree) -> bool:
        """Whether a formula is another with its constants as decimals, as 0.33θ is θ/3."""
        if not has_a_decimal(tree) or is_a_number(tree):
            return False
        return near(self.trace(tree, "formula"), self.trace(exact, "formula"), 2 * CALCULATOR)

    def holds_numbers_for_symbols(self, tree: Tree, answer: Tree) -> bool:
        """Whether a formula lacks n or the data, which the answer has."""
        return bool(self.inputs(answer) - self.inputs(tree) - {"parameter"})

    def inputs(self, *trees: Tree) -> set[str]:
        """Which of "parameter", "data" and "n" these formulas are written in."""
        found = set()
        for kind, name in [leaf for tree in trees for leaf in leaves(tree)]:
            if kind == "column":
                found.add("data")
            elif name in self.key["parameters"]:
                found.add("parameter")
            elif name in self.key["defined"]:
                found |= self.inputs(self.trees(self.key["defined"][name])[0])
            elif name == "n":
                found.add("n")
        return found

    def is_unsolved(self, step: Step, tree: Tree) -> bool:
        """Whether the value moves with a parameter that the step's estimator may not use."""
        if "parameter" not in self.inputs(tree):
            return False
        kept = {name: self.at_estimate[0][name] for name in step.get("may_use", [])}
        away = flat(evaluate(tree, self.changed(self.away[0], kept)))
        there = self.trace(tree, "estimator", 1)
        return any(map(math.isfinite, there + away)) and not near(away, there)

    def is_parameter(self, step: Step, trees: list[Tree]) -> bool:
        """Whether this is the step's parameter by itself, perhaps in other words, as σ² may be."""
        if len(trees) != 1 or len(leaves(trees[0])) > 2:
            return False
        name = self.parameter_of(step)
        return near(self.trace(trees[0], "formula"), [values[name] for values in self.away])

    def is_for_one(self, step: Step, tree: Tree) -> bool:
        """Whether this is one observation's part of a formula, which is a usual first move."""
        is_formula = step["kind"] in ("loglik", "formula")
        return is_formula and (varies(tree) or self.is_right(step, [("sum", tree)]))

    def values(self, given: Values) -> Values:
        """Every symbol's value, from those of the data and the parameters."""
        values: Values = dict.fromkeys(self.free, 0.0)
        for name, value in given.items():
            # JSON may turn 2.0 into 2, and whole numbers never overflow: they only take for ever.
            values[name] = [float(v) for v in value] if isinstance(value, list) else float(value)
        values["n"] = float(len(values[self.vocabulary.columns[0]]))
        for name, text in self.key["defined"].items():
            values[name] = evaluate(self.trees(text)[0], values)
        return values

    def changed(self, values: Values, parameters: dict[str, float]) -> Values:
        """The same data with other parameters. This is much quicker than starting from a point."""
        if all(values[name] == value for name, value in parameters.items()):
            return values
        values = {**values, **parameters}
        for name in self._moving:
            values[name] = evaluate(self.trees(self.key["defined"][name])[0], values)
        return values

    def trace(self, tree: Tree, kind: str, count: int = 0) -> list[float]:
        """The values that decide whether two formulas of a `kind` are the same answer.

        They are linear in the formula. A `count` stops after that many samples.
        """
        if kind in ("number", "interval"):
            return flat(evaluate(tree, self.on_sample))
        if not count and (tree, kind) in self._traces:
            return self._traces[tree, kind]
        found: list[float] = []
        for at in range(count or len(self.away)):
            first = flat(
                evaluate(tree, (self.at_estimate if kind == "estimator" else self.away)[at])
            )
            if kind == "loglik":  # a difference of two heights, from which constants cancel
                second = flat(evaluate(tree, self.at_estimate[at]))
                first = [first[i] - second[i % len(second)] for i in range(len(first))]
            found += first
        if not count:
            self._traces[tree, kind] = found
        return found

    def traces(self, trees: list[Tree], kind: str) -> list[float]:
        """The trace of a formula, or of an interval's two ends."""
        return [value for tree in trees for value in self.trace(tree, kind)]


def flat(value: float | list[float]) -> list[float]:
    """A value as a list."""
    return value if isinstance(value, list) else [value]


def near(a: list[float], b: list[float], tolerance: float = EXACT) -> bool:
    """Whether two lists agree, to a share of each value's size. NaN agrees with nothing."""
    if len(a) != len(b) or not all(map(math.isfinite, b)):
        return False
    floor = 1e-11 * max(map(abs, b)) + 1e-13
    return all(abs(a[at] - b[at]) <= tolerance * abs(b[at]) + floor for at in range(len(a)))


def agree(a: list[float], b: list[float], kind: str) -> bool:
    """Whether the trace `a` is the answer whose trace is `b`."""
    if kind == "interval" and len(a) == len(b) == 2:
        # Each end may be rounded to three figures, but a narrow interval keeps its width.
        room = min(CALCULATOR * max(abs(b[0]), abs(b[1])), 0.025 * abs(b[1] - b[0]))
        return all(abs(a[i] - b[i]) <= max(room, third_figure(b[i]) / 2) for i in (0, 1))
    return near(a, b, CALCULATOR if kind in ("number", "interval") else EXACT)


def third_figure(value: float) -> float:
    """One unit in a number's third significant figure."""
    return 10.0 ** (math.floor(math.log10(abs(value))) - 2) if 0 < abs(value) < math.inf else 0.0
