"""Check a statement of working. It is false only when that is certain, and else None."""

import math

from .cases import is_the_support
from .clauses import LIKE, Clause
from .english import QUALIFIERS
from .following import is_derivative, is_root
from .key import Step
from .labels import OF_THE_PARAMETER, OTHER, names_of
from .sides import Side
from .syntax import is_a_number, leaves, parse_formula, terms_of, varies
from .tokens import UnreadableError
from .trials import CALCULATOR, Trials, flat, near
from .values import ZERO, Tree, Values, evaluate

# A claim is its second side, what that is said to equal, and whether it does.
Claim = tuple[Side, "Side | Step", "bool | None"]


def claims_of(trials: Trials, step: Step, clause: Clause) -> list[Claim]:
    """Each link of a chain. A label such as ℓ′ claims that the first formula is the score."""
    claims: list[Claim] = []
    last: Side | None = None
    for side in clause.sides:
        if not side.trees:
            last = last if side.relation == "=" else None
        elif side.relation in LIKE:
            claims.append((side, side, None))
        elif last and side.relation == "=":
            holds = _are_equal(trials, step, last.trees, side.trees)
            is_the_first = holds is False and step["kind"] != "estimator"
            if is_the_first and trials.is_right(step, side.trees):
                claims.append((last, step, False))  # the side that is at fault
            else:
                claims.append((side, last, holds))
        elif last:
            claims.append((side, last, _is_in_order(trials, clause, last, side)))
        elif side.relation == "=" and (named := _step_named(trials, step, clause.subject)):
            claims.append((side, named, _is_that_step(trials, named, side.trees)))
        elif side.relation == "=":
            claims.append((side, side, _is_that_derivative(trials, clause, side)))
        last = side if side.trees else last
    # Words that are not understood, a condition or the next line may be what makes it true.
    is_qualified = any(QUALIFIERS & set(other.words) for other in clause.rest[:2])
    is_whole = clause.is_led_in() and clause.last_word() != "or"
    if (
        is_qualified
        or clause.subject == OTHER
        or not is_whole
        or clause.may_run_on
        or clause.unclear_ending()
    ):
        return [(side, other, holds or None) for side, other, holds in claims]
    return claims


def _step_named(trials: Trials, step: Step, subject: str) -> Step | None:
    return step if subject in names_of(step) else trials.steps.get(subject)


def _is_that_step(trials: Trials, step: Step, trees: list[Tree]) -> bool | None:
    if trials.is_right(step, trees):
        return True
    if names_of(step)[0] not in OF_THE_PARAMETER or trials.is_for_one(step, trees[0]):
        return None
    # It may be the value at the estimate, or at a number, or have numbers for the sample.
    answer = trials.answer(step)
    if not trials.inputs(trees[0]) - {"parameter"} or _hold(trials.at_estimate, answer, trees[0]):
        return None
    return False if "parameter" in trials.inputs(trees[0]) else None


def _is_that_derivative(trials: Trials, clause: Clause, side: Side) -> bool | None:
    """Check d/dθ (n ln θ) = n/θ, or dQ/dα = ... for a Q that the student has defined."""
    tokens = clause.sides[0].tokens
    values = [token[1] for token in tokens]
    at = next((i for i in range(len(values)) if values[i : i + 2] == ["/", "d"]), 0)
    if not at or values[0] != "d" or at + 2 >= len(tokens):
        return None
    name, end = values[at + 2], at + 3
    if name not in trials.key["parameters"]:  # σ² or σ^2
        name, end = name + "2", end + 2 if values[end : end + 1] == ["^"] else end + 1
    try:
        part = parse_formula(tokens[1:at] + tokens[end:], trials.vocabulary)
    except UnreadableError:
        return None
    if name not in trials.key["parameters"] or varies(part) != varies(side.trees[0]):
        return None
    if all(is_derivative(trials, at, name, part, side.trees[0]) for at in trials.away):
        return True
    is_certain = side.trees != [ZERO] and "parameter" in trials.inputs(part)
    return False if is_certain else None


def _is_in_order(trials: Trials, clause: Clause, left: Side, right: Side) -> bool | None:
    """Check a sign, as in −n/θ² < 0, or the support. Any other inequality may be a supposition."""
    if trials.key.get("support") and is_the_support(trials, [clause]):
        return True
    tree = left.trees[0]
    if right.trees != [ZERO] or right.relation not in ("<", ">") or len(leaves(tree)) == 1:
        return None
    sign = 1 if right.relation == ">" else -1
    values = [*trials.trace(tree, "formula"), *trials.trace(tree, "estimator")]
    if all(sign * value > 1e-9 for value in values):
        return True
    is_reversed = all(sign * value < -1e-9 for value in values)
    return False if is_reversed and "parameter" in trials.inputs(tree) else None


def _are_equal(trials: Trials, step: Step, left: list[Tree], right: list[Tree]) -> bool | None:
    if len(left) != len(right):
        return None
    found = [_is_equation(trials, step, a, b) for a, b in zip(left, right, strict=True)]
    return False if False in found else None if None in found else True


def _is_equation(trials: Trials, step: Step, a: Tree, b: Tree) -> bool | None:
    """True if it holds everywhere, or at the solution, or for the small sample."""
    kind, inputs = step["kind"], trials.inputs(a, b)
    if not inputs:
        return _hold_rounded(trials.away[0], a, b)
    if _hold(trials.away, a, b) or trials.rounds(b, a):
        return True
    is_proportional = kind == "loglik" and "parameter" in inputs
    if is_proportional and near(trials.trace(a, kind), trials.trace(b, kind)):
        return True
    if _hold(_solutions(trials, step), a, b):
        return True
    if step["name"] == "moments" and _hold(trials.at_estimate, a, b):
        return None  # the other estimator, for comparison
    is_numerical = kind in ("number", "interval") or bool(trials.own)
    has_number = any(is_a_number(tree) and tree != ZERO for tree in (a, b))
    on_sample = _on_sample(trials, step) if is_numerical or has_number else []
    if any(_hold_rounded(values, a, b) for values in on_sample):
        return True
    return None if _may_be_true(trials, step, a, b) else False


def _may_be_true(trials: Trials, step: Step, a: Tree, b: Tree) -> bool:
    """Whether an equation that does not hold could be meant in a way that does."""
    inputs = trials.inputs(a, b)
    if (
        varies(a) != varies(b)
        or a[0] == "column"
        or (ZERO in (a, b) and len(leaves(a)) + len(leaves(b)) == 2)
    ):
        return True  # a supposition, such as x = 1, y = α + βx or θ = 0
    if step["kind"] in ("number", "interval"):
        return "parameter" in inputs and step["name"] not in ("estimate", "se")
    if inputs == {"parameter"} and (len(leaves(a)) == 1 or not trials.own):
        return True  # a supposition, or the numbers of a question that the key does not hold
    if any(is_a_number(tree) and tree != ZERO for tree in (a, b)):
        return not trials.own
    if step["kind"] != "estimator":
        return ZERO in (a, b) and bool(trials.key.get("support"))
    if step.get("follows", {}).get("rule") != "root":
        return ZERO in (a, b)  # a score that cannot be zero is often set to zero, to show that
    score = trials.trees(trials.steps[step["follows"]["of"]]["answer"])[0]
    return all(is_root(trials, at, step["parameter"], score, b) for at in trials.at_estimate)


def _solutions(trials: Trials, step: Step) -> list[Values]:
    """The samples with the parameter at the step's own answer, where that is inside its range."""
    if step["kind"] != "estimator" or "parameter" not in step:
        return trials.at_estimate
    return [
        trials.changed(values, {step["parameter"]: value})
        for values, value in zip(trials.at_estimate, trials.right(step), strict=True)
        if value not in step.get("ends", [])
    ]


def _on_sample(trials: Trials, step: Step) -> list[Values]:
    """The small sample, with the parameter at each value that the step is about."""
    if "sample" not in trials.key:
        return []
    name = trials.parameter_of(step)
    places = [trials.on_sample[name]]
    if step["kind"] == "interval" or step["name"] in ("newton", "moments"):
        places += trials.traces(trials.trees(step["answer"]), "number")
    if "at" in step.get("follows", {}):
        places.append(step["follows"]["at"])
    return [trials.changed(trials.on_sample, {name: place}) for place in places]


def _hold(samples: list[Values], a: Tree, b: Tree) -> bool:
    """Whether a = b for each sample. Both may be 0, so the room for rounding has a floor."""
    for values in samples:
        left, right = flat(evaluate(a, values)), flat(evaluate(b, values))
        room = 1e-7 * max(map(abs, left)) + 1e-8
        for at in range(max(len(left), len(right))):
            if not abs(left[at % len(left)] - right[at % len(right)]) <= room < math.inf:
                return False
    return bool(samples)


def _hold_rounded(values: Values, a: Tree, b: Tree) -> bool:
    """Whether a = b, to a calculator's accuracy or to the places that `b` is given to."""
    terms = [one for term in terms_of(a) + terms_of(b) for one in flat(evaluate(term, values))]
    room = CALCULATOR * max(map(abs, terms))
    last = b[1] if b[0] == "neg" else b
    if last[0] == "number" and "." in last[1] and "e" not in last[1]:
        room = max(room, 0.5 * 10.0 ** -len(last[1].partition(".")[2]))
    gaps = flat(evaluate(("-", a, b), values))
    return math.isfinite(room) and all(abs(gap) <= room for gap in gaps)
