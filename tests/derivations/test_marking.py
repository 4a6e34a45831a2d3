"""Verdicts on a student's lines, and properties that hold for any text."""

import random
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlecourse as mle
from mletutor.algebra import Marker, evaluate
from mletutor.exercises.problems import bank, practice
from mletutor.symbolic.plain import plain_sentence

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


WORKING = Path(__file__).with_name("working.txt").read_text(encoding="utf-8").splitlines()[2:]


@cache
def made(name):
    if name == "half":
        return mle.derive({0: "1 - theta", 1: "theta"}, theta=(0, 0.5))
    if name == "floor":
        return mle.derive("exp(-x/theta)/theta", x=(0, None), theta=(2, None))
    if name == "shift":
        return mle.derive("exp(-(x - theta))", x=("theta", None), theta=(None, None))
    if name == "own-data":
        ranges = {"x": (0, 1), "theta": (0, None)}
        return mle.derive("theta * x^(theta - 1)", **ranges, data=[0.2, 0.7, 0.9], of="1/theta")
    return practice(name, seed=0)


@cache
def marker(name):
    return Marker(made(name).key)


def states(verdict):
    return [line["state"] for line in verdict.lines]


@pytest.mark.parametrize("case", WORKING)
def test_the_answer_decides_and_is_read_whole(case):
    heading, text = case.split(" | ", 1)
    status, name, step = heading.split()
    verdict = marker(name).mark(step, text.replace(" / ", "\n"))
    assert verdict.status == status, verdict
    assert status != "passed" or "false" not in states(verdict)


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("score", "n/θ + S\n= n/θ - S", ["false", "true"]),
        ("score", "d/dθ (n ln θ - θS) = n/θ + S\nn/θ - S", ["false", "true"]),
        ("estimator", "n/θ + S = 0\nso I rearrange\nθ = n/S", ["false", "not checked", "true"]),
        ("estimator", "θ = n/S\nθ xbar = 2S", ["true", "false"]),
        ("curvature", "-n/θ² > 0", ["false"]),
        ("estimate", "xbar = 5.1\nθ = 0.218", ["false", "true"]),
    ],
)
def test_a_false_line_is_pointed_out_and_costs_nothing(step, text, expected):
    verdict = marker("exponential").mark(step, text)
    assert (verdict.status, states(verdict)) == ("passed", expected)
    assert f"line {expected.index('false') + 1} has a false statement" in verdict.message


def test_a_notebook_shows_each_line_and_which_is_the_answer():
    result = made("exponential").judge("information", "take minus\nI = n/\theta^2\n1/I = \frac12")
    assert result.passed
    assert [row.split() for row in result.evidence.splitlines()][:2] == [
        ["1", "not", "checked", "take", "minus"],
        ["2", "true", "I", "=", "n/θ²", "<-", "your", "answer"],
    ]


def test_reading_alone_does_not_say_what_is_right():
    right, wrong = (marker("exponential").read("score", f"S = n xbar\nn/θ {a} S") for a in "-+")
    assert (right.status, right.line, states(right)) == (wrong.status, wrong.line, states(wrong))


def printed_lines(solution):
    """Each equation that a worked solution prints, in its own TeX, without its reason."""
    rows = []
    for displayed, inline in re.findall(r"\$\$(.+?)\$\$|\$(.+?)\$", solution, re.S):
        if displayed or "=" in inline:
            rows += re.split(r"\\\\(?:\[.*?\])?", displayed or inline)
    return [" ".join(row.partition("&&")[0].split()) for row in rows]


@pytest.mark.parametrize("name", bank())
def test_what_the_hint_and_the_solution_print_passes_as_working(name):
    for step, about in marker(name).steps.items():
        working = made(name).working[step]
        answer = working.split("\n")[-1].removeprefix("= ")
        for prose in (about["hint"], about["solution"]):
            text = "\n".join([*printed_lines(prose), answer])
            verdict = marker(name).mark(step, text)
            assert verdict.status == "passed" and "false" not in states(verdict), (step, text)
        for text in (working, f"{plain_sentence(about['hint'])}\n{working}"):
            assert marker(name).mark(step, text).status == "passed", (step, text)


def route_of_the_hint(problem, step):
    """The numbers that a student meets on the way that a numerical step's hint describes."""
    trials = problem.trials

    def value(name):
        return trials.traces(trials.trees(problem.steps[name]["answer"]), "number")

    name = trials.parameter_of(problem.steps[step])
    if step == "estimate":
        estimator = problem.steps[problem.steps[step]["follows"]["of"]]["answer"]
        return f"{name} = {estimator}\n= {value(step)[0]:.4g}"
    if step == "se":
        amount = value(step)[0] ** -2
        return f"I = {amount:.4g}\nvariance = 1/{amount:.4g}\nse = sqrt(1/{amount:.4g})"
    if step == "newton":
        start = problem.steps[step]["follows"]["at"]
        values = trials.changed(trials.on_sample, {name: start})
        a, b = (evaluate(trials.answer(problem.steps[s]), values) for s in ("score", "curvature"))
        return f"score = {a:.4g}\nsecond derivative = {b:.4g}\n{name} = {start} - {a:.4g}/{b:.4g}"
    low, high = value(step)
    if "se" not in problem.steps:
        return f"L({name})/L({name}_hat) = 0.05\n{name} = {high:.4g}\n{low:.4g} to {high:.4g}"
    half = f"1.96 x {value('se')[0]:.4g}"
    return f"{half} = {(high - low) / 2:.4g}\n{(low + high) / 2:.4g} +- {half}"


@pytest.mark.parametrize("name", bank())
def test_the_route_of_each_numerical_hint_passes(name):
    problem = marker(name)
    for step in {"estimate", "se", "newton", "interval"} & set(problem.steps):
        verdict = problem.mark(step, route_of_the_hint(problem, step))
        assert verdict.status == "passed" and "false" not in states(verdict), verdict.lines


SENTENCES = [
    "Take logs of both sides.",
    "quadratic formula",
    "The observations are independent, so we multiply",
    "If the second derivative is negative it is a maximum",
    "(a) we use the chain rule",
    "Note that the sample mean is an average!",
    "low = ...",
    "sum(1) = n",
    "2 + 2 = 4",
    "1.96 x 2 = 3.92",
    "n > 0",
    "let K = n + 1",
    "E(x) is given",
]


@pytest.mark.parametrize("name", bank())
def test_true_lines_and_sentences_before_an_answer_never_change_its_mark(name):
    rng, problem = random.Random(name), marker(name)
    x, theta = problem.trials.vocabulary.columns[0], problem.trials.key["parameters"][0]
    lines = [*SENTENCES, f"sum({x}) = n mean({x})", f"sum({theta}) = n {theta}"]
    lines += [f"d/d{theta} ({theta}^2) = 2 {theta}", f"{theta}^2 > 0"]
    for step, about in problem.steps.items():
        wrong = [mistake["answer"] for mistake in about["mistakes"]]
        for text in [
            made(name).working[step],
            about["answer"],
            *rng.sample(wrong, len(wrong) // 3),
        ]:
            longer = "\n".join([*rng.sample(lines, rng.randint(1, 4)), text])
            before, after = problem.mark(step, text), problem.mark(step, longer)
            assert (after.status, after.mistake) == (before.status, before.mistake), longer
        lines += made(name).working[step].split("\n")[-1:] if about["kind"] != "loglik" else []


@pytest.mark.parametrize("text", ["0", "1", "n", "{}", "e^{}", "0 to 0"])
def test_the_same_thing_in_every_box_earns_nothing(text):
    for name in bank():
        problem = marker(name)
        work = dict.fromkeys(problem.steps, text.format(problem.trials.key["parameters"][0]))
        assert not [step for step in work if problem.mark(step, work[step], work).follows], name


def test_follow_through_earns_half_the_credit():
    work = {"estimate": "0.3", "se": "0.3/sqrt(5)", "interval": "0.3 ± 1.96*0.134"}
    credits = [made("exponential").judge(step, work[step], work).credit for step in work]
    assert credits == [0, 0.5, 0.5]


@pytest.mark.parametrize(
    ("name", "estimate", "interval"),
    [
        ("origin", "2.5 (2 s.f.)", "low = 1.99\nhigh = 3.01"),
        ("geometric", "9/16", "0.319 to 0.806"),
        ("uniform", "27.7", "27.7 to 45.6"),
    ],
)
def test_an_interval_follows_from_a_wrong_estimate(name, estimate, interval):
    assert made(name).judge("interval", interval, {"estimate": estimate}).credit == 0.5


@pytest.mark.parametrize(
    ("step", "text", "status"),
    [
        ("loglik", "3 ln θ - 2.071(θ - 1)", "passed"),
        ("loglik", "3 ln θ + (θ - 1) Σ ln x", "passed"),
        ("score", "3/θ - 2.07 = 0", "passed"),
        ("score", "3/θ + 2.07", "wrong"),
        ("estimator", "θ = 3/2.071 = 1.45", "passed"),
        ("estimator", "θ = 0.69", "wrong"),
        ("function", "θ_hat = 1.448\n1/θ_hat = 0.690", "passed"),
    ],
)
def test_a_questions_own_numbers_may_stand_in_any_line(step, text, status):
    assert marker("own-data").mark(step, text).status == status


@pytest.mark.parametrize(
    ("name", "step", "text", "untrue"),
    [
        ("poisson", "estimator", "Σx/(n-1)", "equals sign"),
        ("geometric", "estimator", "S/(S-n)", "divides by zero"),
        ("exponential-mean", "information", "-n/μ² + 3n/μ²", "first term"),
    ],
)
def test_a_message_gives_no_false_reason(name, step, text, untrue):
    verdict = marker(name).mark(step, text)
    assert verdict.status == "wrong" and untrue not in verdict.message


@pytest.mark.parametrize(
    ("name", "step", "text"),
    [
        ("exponential", "loglik", "L = θ^n e^-θS\nln L = n log theta - theta*n*xbar + C"),
        ("exponential", "loglik", "ln f = ln θ - θx\nl(θ; x) = Σ(ln θ - θx)\n= n ln θ - θΣx."),
        ("exponential", "score", "ℓ = n lnθ - θS\ndℓ/dθ = n/θ - S = 0"),
        ("exponential", "score", "S(θ) = (n - θS)/θ"),
        ("exponential", "estimator", "ℓ'(θ) = 0\nn/θ - S = 0 => n = θS\nΣx = n xbar\nθ̂ = 1/x̄"),
        ("exponential", "estimator", "MLE = n/S = 1/xbar"),
        ("exponential", "estimator", "n/Σx = θ"),
        ("exponential", "curvature", "ℓ''(θ) = -n/θ² < 0"),
        ("geometric", "information", "E(x) = θ/(1-θ)\nI = n/(1-θ)^2 + E(S)/θ^2\n= n/(θ(1-θ)^2)"),
        ("line", "score_variance", "-n/(2σ^2) + Σ(y - α - βx)^2/(2σ^4)"),
        ("line", "estimator_intercept", "Σ(y - α - βx) = 0\nα = ybar - β xbar"),
        ("line", "estimator_slope", "Σ(x-xbar)(y-ybar)/Σ(x-xbar)^2"),
        ("line", "estimator_variance", "σ^2 = (1/n) Σ(y - α̂ - β̂x)^2"),
        ("exponential", "curvature", "-n/θ² < 0"),
        ("exponential", "information", "n/θ² > 0"),
        # true working beside the answer
        ("exponential", "score", "n/θ - S = 0\nn/θ = S\nθ = n/S"),
        ("line", "score_intercept", "Σ(y - α - βx)/σ² = 0\nΣ(y - α - βx) = 0"),
        ("geometric", "score", "d/dθ ln(1-θ) = -1/(1-θ)\n∂/∂θ (S ln θ) = S/θ\nS/θ - n/(1-θ)"),
        ("line", "score_variance", "d/dσ² (ln σ²) = 1/σ²\n-n/(2σ²) + SSR/(2σ⁴)"),
        ("exponential", "estimator", "n/θ - S = (n - θS)/θ\nθ = n/S"),
        ("geometric", "information", "-ℓ'' = S/θ² + n/(1-θ)²\nI = n/(θ(1-θ)²)"),
        ("exponential", "interval", "θ = 0.218 ± 0.191"),
        ("line", "estimator_variance", "σ² = SSR/n\nσ = sqrt(SSR/n)"),
        ("exponential", "estimator", "θ = n/S\n1/θ = xbar"),
        # a formula that runs over several lines
        ("exponential", "loglik", "ℓ = n ln θ\n  - θS"),
        ("geometric", "loglik", "n ln(1-θ) +\nS ln θ"),
        ("exponential", "curvature", "n/θ - S\n-n/θ²"),
        # English around the algebra
        ("exponential", "loglik", "Take logs.\nLog-likelihood: n ln θ - θ sum from i=1 to n of x"),
        ("exponential", "score", "The score is n/θ - S   (by the chain rule)"),
        ("exponential", "curvature", "-n/θ², which is negative\nso this is a maximum"),
        ("exponential", "estimator", "Set n/θ = S\nMultiply by θ\nDividing by S gives θ = n/S"),
        ("exponential", "estimator", "Since Σx = n xbar, θ* = 1/xbar"),
        ("exponential-mean", "estimator", "the sample mean"),
        ("uniform", "loglik", "-n ln(5θ) for θ ≥ max(x)/5"),
        # the student's own names
        ("weibull", "estimator", "Let T = Σx⁴\nn/θ = T\nθ = n/T"),
        ("weibull", "score", "S = Σx^4\nn/θ - S"),
        ("logit", "score", "Σx(y - p_i), where p_i = 1/(1 + e^(-βx))"),
        ("line", "estimator_variance", "e_i = y - α̂ - β̂x\nσ² = Σe_i²/n = SSR/n"),
        ("line", "estimator_slope", "b = S_xy/S_xx = cov(x, y)/var(x)"),
        ("logit", "newton", "β1 = 0,719"),
        # other habits
        ("bernoulli", "estimator", "Hence the MLE is θ̂ = S/n, the sample proportion."),
        ("exponential", "loglik", r"\log \mathcal{L}(\theta) = n \log \theta - \theta S"),
        (
            "exponential",
            "estimator",
            "1) n/θ = S    (2)\n(b) Set it to nought and we get θ = n/S ✓",
        ),
        ("exponential", "score", r"\begin{aligned} δℓ(θ \mid x)/δθ &= n/θ - S \end{aligned}"),
        ("exponential-mean", "estimator", "average of x/2 + xbar/2"),
        ("uniform", "loglik", "-n ln(5θ), θ ≥ max(x)/5"),
        ("uniform", "estimator", "max(-min(x), max(x))/5"),
        ("uniform", "estimator", "max(max(x, 0))/5"),
        ("exponential", "score", "n/θ - Σ max(x, 0)"),
        ("logit", "score", "Σx(y - logistic(βx))"),
        ("exponential", "loglik", "n ln θ - θ(x1 + x2 + ... + xn)"),
        ("exponential", "estimator", r"\hat{\theta}_{MLE} = \frac n{\sum\limits_{i = 1}^n x_i}"),
        ("binomial", "loglik", "Σ ln(9 choose x) + S ln θ + (9n - S) ln(1-θ)"),
        ("normal-variance", "curvature", r"½n/σ⁴ - \frac22 Σ(x-7)²/σ⁶"),
    ],
)
def test_right_working_passes(name, step, text):
    verdict = marker(name).mark(step, text)
    assert (verdict.status, verdict.message) == ("passed", "")


@pytest.mark.parametrize(
    ("name", "step", "text", "line", "mistake"),
    [
        ("exponential", "loglik", "L = θ^n e^(-θS)\n\nℓ = ln θ - θS", 3, "the lost n"),
        ("exponential", "estimator", "θ = S/n\n1/θ = xbar", 1, "the reciprocal"),
        ("exponential", "score", "n/θ + S = 0\nn/θ = S", 1, "the sign"),
        ("exponential", "score", "d/dθ (n ln θ) = n/θ", 1, "a dropped term"),
        ("geometric", "information", "S/θ² + n/(1-θ)²", 1, "no expectation"),
        ("pareto", "score", "n/θ + 2.197n - Σ ln x", 1, "a rounded constant"),
        ("exponential", "estimator", "n/θ = S\nθ = S/n", 2, "the reciprocal"),
        ("exponential", "estimator", "θ", 1, "the parameter left in the estimator"),
        ("exponential", "estimator", "θ = θ² S/n", 1, "the parameter left in the estimator"),
        ("exponential", "curvature", "-n xbar^2", 1, "true only at the estimate"),
        ("exponential", "estimate", "1/xbar", 1, "a formula for a number"),
        ("geometric", "estimator", "xbar/1+xbar", 1, "a missing bracket"),
        ("geometric", "score", "S/θ - n/1-θ", 1, "a missing bracket"),
        ("normal", "score_variance", "-n/2σ^2 + Σ(x-μ)^2/(2σ^4)", 1, "a missing bracket"),
        ("line", "estimator_slope", "β = Σx(y-α)/Σx^2", 1, "the parameter left in the estimator"),
        ("geometric", "estimator", "S - Sθ = nθ\nS = θ(n - S)\nθ = S/(n-S)", 3, "the sign"),
        ("geometric", "loglik", "n ln θ + S ln(1-θ)", 1, "the complement"),
        ("exponential", "loglik", "θ^n e^(-θS)", 1, "no logarithm"),
        ("exponential-mean", "score", "nμ + S/μ^2", 1, "one wrong term"),
        ("weibull", "estimator", "let T = Σx⁴\nθ = T/n", 2, "the reciprocal"),
        ("weibull", "loglik", "n ln(4θ) + 3 ln(Σx) - θΣx⁴", 1, "the log of a sum"),
        ("weibull", "loglik", "n ln(4θ) + Σ ln x - θΣx⁴", 1, "a wrong constant"),
        ("weibull", "loglik", "ln 4 + n ln θ - θΣx⁴", 1, "the lost n"),
        ("poisson", "loglik", "S ln θ - nθ - Σx!", 1, "no logarithm"),
        ("line", "information", "Sxx/σ²", 1, "the wrong sum"),
        ("exponential", "estimator", "mean(1/x)", 1, "a mean of ratios"),
        ("line", "score_slope", "Σx Σ(y - α - βx)/σ²", 1, "a product of sums"),
        ("origin", "estimator", "Σy/Σx", 1, "cancelling inside sums"),
        ("line", "score_intercept", "(Σy - α - βΣx)/σ²", 1, "the lost n"),
        ("line", "score_intercept", "Σ(y - α - βx)", 1, "a wrong power"),
        ("line", "estimator_variance", "Σ(y - α - βx)/n", 1, "a lost square"),
        ("non-users", "information", "n/(p(1-p))", 1, "another model's information"),
        ("geometric", "loglik", "n log10(1 - θ) + S log10(θ)", 1, "the base of the logarithm"),
        ("geometric", "estimator", "1/xbar", 1, "another model's estimator"),
    ],
)
def test_a_wrong_answer_is_found_and_named(name, step, text, line, mistake):
    verdict = marker(name).mark(step, text)
    assert (verdict.status, verdict.line, verdict.mistake) == ("wrong", line, mistake)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("poisson", "S ln θ - nθ"),
        ("bernoulli", "ln C(n, S) + S ln θ + (n - S) ln(1-θ)"),
        ("non-users", "S ln(4p + 1) + (n - S) ln(4/5) + (n - S) ln(1 - p)"),
        ("pareto", "n ln θ + nθ ln 9 - θ Σ ln x"),
        ("weibull", "n ln θ + 3 ln(Πx) - θΣx⁴"),
        ("weibull", "n ln(4θ) - θΣx⁴ + const"),
        ("line", "-n ln σ - SSR/(2σ²)"),
        ("line", "-n/2 ln(πσ²) - SSR/(2σ²)"),
        ("normal-mean", "-Σx²/18 + μΣx/9 - nμ²/18"),
        ("normal-mean", "-n(xbar - μ)²/18"),
    ],
)
def test_a_log_likelihood_without_its_constants_passes_with_a_note(name, text):
    verdict = marker(name).mark("loglik", text)
    assert verdict.status == "passed"
    assert "only by a constant" in verdict.message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("weibull", "n ln 2 + n ln θ + 3 Σ ln x - θΣx⁴"),
        ("weibull", "n ln(2θ) - θΣx⁴"),
        ("exponential", "n ln θ - θS + n"),
        ("line", "n/2 ln(2π) - n/2 ln σ² - SSR/(2σ²)"),
        ("line", "-n ln(2πσ) - SSR/(2σ²)"),
        ("normal-mean", "-n/2 ln(2π) - Σx²/18 + μΣx/9 - nμ²/18"),
    ],
)
def test_a_constant_that_is_wrong_is_not_said_to_be_left_out(name, text):
    verdict = marker(name).mark("loglik", text)
    assert verdict.status == "passed"
    assert "is not right" in verdict.message


def test_the_larger_of_two_formulas_is_typeset():
    assert (
        marker("uniform").read("estimator", "max(1, n)").lines[0]["tex"] == r"\max\left(1, n\right)"
    )


@pytest.mark.parametrize("text", ["minus n/θ^2", "-n over θ^2", "-n by θ^2", "-thta = -n/θ^2"])
def test_an_unknown_word_is_never_dropped_from_a_formula(text):
    assert marker("exponential").mark("curvature", text).status == "unreadable"


def test_names_that_double_in_length_are_stopped():
    text = "a = n + n\n" + "\n".join(f"{b} = {a} + {a}" for a, b in pairwise("abhjkmopqrtv"))
    text += "\nℓ' = v"
    assert marker("exponential").mark("score", text).status == "unreadable"


def test_a_slip_is_followed_through_every_later_step():
    exponential = marker("exponential")
    estimate = 1 / sum(exponential.trials.key["sample"]["values"]["x"])
    work = {"loglik": "ln θ - θS", "score": "1/θ - S", "estimator": "1/θ = S\nθ = 1/S"}
    work |= {"curvature": "-1/θ^2", "information": "1/θ^2", "estimate": f"{estimate:.3g}"}
    work |= {"se": f"{estimate:.3g}", "interval": f"{estimate:.4g} ± 1.96*{estimate:.4g}"}
    verdicts = {step: exponential.mark(step, text, work) for step, text in work.items()}
    assert {verdict.status for verdict in verdicts.values()} == {"wrong"}
    assert [step for step in work if not verdicts[step].follows] == ["loglik"]
    assert not exponential.mark("score", "2/θ - S", work).follows
    assert not exponential.mark("estimator", "2/S", work).follows


def test_the_information_follows_a_slip_only_if_the_expectation_is_taken():
    geometric, work = marker("geometric"), {"curvature": "n/(1-θ)^2 - S/θ^2"}
    assert geometric.mark("information", "-n/(1-θ)^2 + n/(θ(1-θ))", work).follows
    assert not geometric.mark("information", "-n/(1-θ)^2 + S/θ^2", work).follows


@pytest.mark.parametrize(
    "form", ["{} to {}", "θ ∈ ({}, {})", "({}, {})", "[{}; {}]", "{} < θ < {}", "CI = {}, {}"]
)
def test_an_interval_is_read_in_its_usual_forms(form):
    exponential = marker("exponential")
    low, high = exponential.trials.right(exponential.steps["interval"])
    assert exponential.mark("interval", form.format(f"{low:.3g}", f"{high:.3g}")).status == "passed"
    assert exponential.mark("interval", form.format(f"{low:.3g}", 1.05 * high)).status == "wrong"


def rewritten(tree, rng):
    """Text for a formula equal to `tree`, in which each part takes one of its equivalent forms."""
    operation = tree[0]
    if operation == "column":
        return rng.choice(["{}", "{}_i", "({})"]).format(tree[1])
    if operation in ("number", "name"):
        return tree[1]
    a, b = (*(rewritten(part, rng) for part in tree[1:]), None)[:2]
    forms = {
        "+": ["({a} + {b})", "[{b}+{a}]", "({a} − (-{b}))"],
        "-": ["({a} - {b})", "(-{b} + {a})", "(-({b}−{a}))"],
        "*": ["({a}*{b})", "({b} · {a})", "(({a})({b}))"],
        "/": ["({a}/{b})", "({a}*({b})^-1)", r"(\frac{{{a}}}{{{b}}})"],
        "^": ["(({a})^({b}))", "(({a})**{{{b}}})"],
        "neg": ["(-{a})", "(−1*{a})"],
        "ln": ["(ln({a}))", "(log[{a}])", "(2 ln sqrt({a}))"],
        "exp": ["(exp({a}))", "(e^({a}))"],
        "sqrt": ["(√({a}))", "(({a})^0.5)"],
        "sum": ["(sum({a}))", "(Σ({a}))", "(n mean({a}))"],
        "mean": ["(mean({a}))", "(Σ({a})/n)"],
        "factorial": ["(({a})!)", "(Γ({a}+1))"],
        "binom": ["(binom({a}, {b}))", "(C({a}, {a} - {b}))"],
    }.get(operation, ["(" + operation + "({a}))"])
    return rng.choice(forms).format(a=a, b=b)


@pytest.mark.parametrize("name", bank())
def test_an_equivalent_rewriting_never_changes_the_verdict(name):
    rng, problem, tried = random.Random(name), marker(name), 0
    for step in problem.steps.values():
        for text in [step["answer"]] * 3 + [mistake["answer"] for mistake in step["mistakes"]]:
            again = " to ".join(rewritten(tree, rng) for tree in problem.trials.trees(text))
            before, after = problem.mark(step["name"], text), problem.mark(step["name"], again)
            if "can hold" in after.message or "nested" in after.message:
                continue  # the rewriting outgrew a stated limit
            assert (after.status, after.mistake) == (before.status, before.mistake), (text, again)
            tried += 1
    assert tried >= 20


PIECES = (
    "θ theta x y n S xbar α β σ σ^2 ℓ d E C Σ Π sum mean max ln exp e sqrt gamma binom \\frac ψ "
    "( ) ( ) [ ] { } | + - * / ^ ² ! = = , ; < ± to ' _ . 0 1 2 0.5 1e308 1e999 170 \n \t "
    "d/dθ T T= e_i : # ½ logit Γ' δ 1) choose x1+...+xn max( "
    "\tif\t \totherwise\t \tor\t \tfor\t \tand\t > ≠ ∈ inf % low "
    "\tlet\t \twhere\t \tso\t \tis\t \twhich\t \tgives\t"
)
any_text = st.text(max_size=40) | st.lists(st.sampled_from(PIECES.split(" ")), max_size=14).map(
    "".join
)


@seeded
@given(name=st.sampled_from(["exponential", "line", "uniform"]), text=any_text, other=any_text)
def test_arbitrary_text_never_raises(name, text, other):
    problem = marker(name)
    for step in problem.steps:
        verdict = problem.mark(step, text, dict.fromkeys(problem.steps, other))
        assert verdict.status == "passed" or verdict.message
        assert (problem.read(step, text).status == "unreadable") == (verdict.status == "unreadable")
        if verdict.status == "unreadable":
            (line,) = [one["text"] for one in verdict.lines if one["number"] == verdict.line]
            assert 0 <= verdict.position <= len(line)
