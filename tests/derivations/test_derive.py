"""`mle.derive`, on densities that are not in the bank. The answers and slips are model-written."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import optimize, stats

import mlecourse as mle
from mletutor.derivations import deriving
from mletutor.symbolic import making, regular

POSITIVE, UNIT, ANY = (0, None), (0, 1), (None, None)
COUNTS = {"x": POSITIVE, "discrete": True}

# A density, its ranges, and the estimator and information of the textbooks.
SOLVED = [
    ("(1/θ) x^((1-θ)/θ)", {"x": UNIT, "θ": POSITIVE}, "-mean(ln x)", "n/θ^2"),
    ("f(x) = (a+1) x^a", {"x": UNIT, "a": (-1, np.inf)}, "-1 - n/Σ ln x", "n/(a+1)^2"),
    ("λ² x e^(-λx)", {"x": POSITIVE, "lambda_": POSITIVE}, "2/xbar", "2n/λ²"),
    ("lam^x exp(-lam)/x!", {**COUNTS, "lam": POSITIVE}, "xbar", "n/λ"),
    ("λ e^(-λx)", {"x": POSITIVE, "lam": POSITIVE}, "1/xbar", "n/lam^2"),
    ("rate*exp(-rate*t)", {"t": POSITIVE, "rate": POSITIVE}, "1/tbar", "n/rate^2"),
    (
        "sqrt(2/pi) x^2 exp(-x^2/(2a^2))/a^3",
        {"x": POSITIVE, "a": POSITIVE},
        "sqrt(mean(x^2)/3)",
        "6n/a^2",
    ),
    (
        "(k/b) (x/b)^(k-1) exp(-(x/b)^k)",
        {"x": POSITIVE, "b": POSITIVE, "k": 3},
        "mean(x^k)^(1/k)",
        "9n/b^2",
    ),
    (
        "exp(-(x-θ)^2/(2θ))/sqrt(2πθ)",
        {"x": ANY, "θ": POSITIVE},
        "sqrt(1/4 + mean(x^2)) - 1/2",
        "n/θ + n/(2θ^2)",
    ),
    (
        "exp(-(x-θ)^2/(2θ^2))/(θ sqrt(2π))",
        {"x": ANY, "θ": POSITIVE},
        "(sqrt(xbar^2 + 4 mean(x^2)) - xbar)/2",
        "3n/θ^2",
    ),
    ("exp(-(x-mu) - exp(-(x-mu)))", {"x": ANY, "mu": ANY}, "-ln(mean(exp(-x)))", "n"),
    (
        "binom(10,y) pi^y (1-pi)^(10-y)",
        {"y": (0, 10), "pi": UNIT, "discrete": True},
        "ybar/10",
        "10n/(pi (1-pi))",
    ),
    (
        "exp(eta x)/(1+exp(eta))",
        {"x": UNIT, "eta": ANY, "discrete": True},
        "ln(xbar/(1-xbar))",
        "n/(2 + e^eta + e^(-eta))",
    ),
    ("(1/(1+m)) (m/(1+m))^x", {**COUNTS, "m": POSITIVE}, "xbar", "n/(m + m^2)"),
    (
        "exp(-(x-mu)^2/450)/(15 sqrt(2 pi))",
        {"x": ANY, "mu": (50, 150)},
        "min(max(xbar, 50), 150)",
        "n/225",
    ),
]


@pytest.mark.parametrize(("density", "ranges", "estimator", "information"), SOLVED)
def test_it_finds_the_textbooks_answers(density, ranges, estimator, information):
    derivation = mle.derive(density, **ranges)
    assert derivation.check("estimator", estimator)
    assert derivation.check("information", information)
    assert not derivation.check("estimator", f"1.001 ({estimator})")
    for step, lines in derivation.working.items():
        assert derivation.check(step, lines), lines
    assert derivation._repr_markdown_().count("**Step ") == 5
    assert "global maximum" in " ".join(str(derivation).split())


@pytest.mark.parametrize(
    ("density", "ranges", "estimator"),
    [
        ("2x/b^2", {"x": (0, "b"), "b": POSITIVE}, "max(x)"),
        ("1/(2a)", {"x": ("-a", "a"), "a": POSITIVE}, "max(abs(x))"),
        ("1/θ", {"x": ("θ", "2θ"), "θ": POSITIVE}, "max(x)/2"),
        ("1/(3θ)", {"x": ("-θ", "2θ"), "θ": POSITIVE}, "max(-min(x), max(x)/2)"),
        ("e^(θ-x)", {"x": ("θ", None), "θ": ANY}, "min(x)"),
        ("1/N", {"x": (1, "N"), "N": (1, None), "discrete": True}, "max(x)"),
    ],
)
def test_a_moving_support_is_argued_from_the_boundary(density, ranges, estimator):
    derivation = mle.derive(density, **ranges)
    assert derivation.usual_steps == ["loglik", "score", "estimator"]
    assert derivation.check("estimator", estimator)
    assert "standard error does not apply" in derivation.markdown


def test_a_factor_with_no_data_in_it_is_left_out_of_the_condition():
    derivation = mle.derive({1: "t^2", 2: "2t(1 - t)", 3: "1 - 2t + t^2"}, t=UNIT)
    assert derivation.check("estimator", "(2 n1 + n2)/(2n)")


@pytest.mark.parametrize(
    ("density", "x"),
    [("exp(-x/t)/(t (1 + exp(-x/t))^2)", ANY), ("t x^(t - 1) exp(-x^t)", POSITIVE)],
)
def test_no_fraction_is_passed_off_for_an_irrational_expectation(density, x):
    derivation = mle.derive(density, x=x, t=POSITIVE)
    assert derivation.step("information")["title"] == "Observed information"


def test_without_a_formula_the_later_steps_use_the_observed_information():
    x = np.array([0.9, 0.5, -0.4, 0.7, -0.8, 0.3])
    derivation = mle.derive("(1 + t x)/2", x=(-1, 1), t=(-1, 1), data=x, of="t^2", null=0)
    t = optimize.brentq(lambda t: np.sum(x / (1 + t * x)), -0.99, 0.99)
    variance = 1 / np.sum((x / (1 + t * x)) ** 2)
    answers = {
        "estimate": t,
        "variance": variance,
        "function": t**2,
        "function_variance": 4 * t**2 * variance,
        "score_test": x.sum() ** 2 / np.sum(x**2),
    }
    for step, answer in answers.items():
        assert derivation.judge(step, answer) and not derivation.judge(step, 1.1 * answer), step


def test_a_score_that_changes_sign_only_for_rare_samples_gives_no_formula():
    assert "estimator" not in mle.derive("θ θ^θ/x^(θ+1)", x=("θ", None), θ=POSITIVE).steps


def test_an_estimator_at_an_edge_is_kept_inside_the_parameters_range():
    derivation = mle.derive("1/θ", x=(0, "θ"), θ=(1, None))
    assert derivation.judge("estimator", "max(x)").mistake == "the range ignored"
    assert derivation.check("estimator", "max(1, max(x))")


def test_slips_are_named_where_both_ends_of_the_support_move():
    either_side = mle.derive("1/(2θ)", x=("-θ", "θ"), θ=POSITIVE)
    assert either_side.judge("estimator", "max(x)").mistake == "one end of the support"
    one_side = mle.derive("1/θ", x=("θ", "2θ"), θ=POSITIVE)
    assert one_side.judge("estimator", "min(x)").mistake == "the wrong extreme"


@pytest.mark.parametrize(
    ("density", "ranges", "values"),
    [
        ("e^(θx)/(1 + e^θ)", {"x": UNIT, "θ": ANY}, ["0", "1"]),
        ("(θ/2)^|x| (1-θ)^(1-|x|)", {"x": (-1, 1), "θ": UNIT}, ["-1", "0", "1"]),
    ],
)
def test_samples_of_equal_counts_with_no_peak_are_all_listed(density, ranges, values):
    markdown = mle.derive(density, discrete=True, **ranges).markdown
    assert re.findall(r"If every \$x_i\$ is (\S+),", markdown) == values


def test_rounding_does_not_hide_that_a_likelihood_is_concave():
    assert "strictly concave" in mle.derive("θ e^(-θx)/(1 - e^(-θ))", x=UNIT, θ=POSITIVE).markdown


def test_the_root_of_a_square_is_not_taken_for_a_negative_number():
    derivation = mle.derive("exp(-x^2/(2s^2))/sqrt(2 pi s^2)", x=ANY, s=(None, 0))
    assert derivation.check("score", "-n/s + Σx²/s³")


def test_a_flat_likelihood_and_a_cornered_one_are_explained():
    assert "not unique" in mle.derive("1", x=("a", "a + 1"), a=ANY).markdown
    assert mle.derive("exp(-abs(x - m))/2", x=ANY, m=ANY).judge("estimator", "median(x)")


@pytest.mark.parametrize(
    ("density", "ranges", "model"),
    [
        ("1/(pi (1 + (x-m)^2))", {"x": ANY, "m": ANY}, stats.cauchy),
        ("x^(λ-1) e^(-x)/Γ(λ)", {"x": POSITIVE, "λ": POSITIVE}, stats.gamma),
        ("-p^x/(x ln(1-p))", {"x": (1, None), "p": UNIT, "discrete": True}, stats.logser),
        ("2(b-x)/b^2", {"x": (0, "b"), "b": POSITIVE}, lambda b: stats.triang(0, scale=b)),
    ],
)
def test_with_no_closed_form_the_printed_call_finds_the_maximum(density, ranges, model):
    derivation = mle.derive(density, **ranges)
    assert "estimator" not in derivation.steps
    assert "boxed" not in derivation.solution("score").markdown
    x = model(0.7).rvs(60, random_state=1)
    code = re.search(r"```python\n(.*)\n(mle\.Model.*?)\n```", derivation.markdown, re.S)
    namespace = {"np": np, "mle": mle, "x": x}
    exec(code[1], namespace)
    (estimate,) = eval(code[2], namespace).params

    def height(parameter):
        return getattr(model(parameter), "logpmf" if "discrete" in ranges else "logpdf")(x).sum()

    assert height(estimate) > max(height(estimate * 0.999), height(estimate * 1.001))


def test_a_formula_that_is_not_the_numerical_maximum_is_never_shown(monkeypatch):
    solve = regular.solve

    def wrongly(*arguments):
        solving = solve(*arguments)
        solving.roots = [root * 1.01 for root in solving.roots]
        return solving

    monkeypatch.setattr(regular, "solve", wrongly)
    making.make.cache_clear()
    assert "estimator" not in mle.derive("θ e^(-θx)", x=POSITIVE, θ=POSITIVE).steps
    making.make.cache_clear()


@pytest.mark.parametrize(
    ("density", "ranges", "words"),
    [
        ("θ x^θ", {"x": UNIT, "θ": POSITIVE}, "integrates to 0.6875"),
        ("θ e^(θx)", {"x": POSITIVE, "θ": POSITIVE}, "integrates to infinity"),
        ("θ^x e^(-θ)/x!", {"x": POSITIVE, "θ": POSITIVE}, "pass discrete=True"),
        ("θ e^(-θx)", {**COUNTS, "θ": POSITIVE}, "leave out discrete=True"),
        ("1 + θ(2x - 1)", {"x": UNIT, "θ": POSITIVE}, "it is negative"),
        ("(θ-1) x^(-θ)", {"x": (1, None), "θ": POSITIVE}, "negative .* when theta = 0.4"),
        ("e^(-x)", {"x": POSITIVE, "θ": POSITIVE}, "does not depend on theta"),
        ("θ e^(-θx", {"x": POSITIVE, "θ": POSITIVE}, r"never closed.\n    θ e\^\(-θx\n {8}\^"),
        ("k θ", {"x": POSITIVE, "θ": POSITIVE}, "`k` is not a symbol"),
        ("print(1)", {"x": POSITIVE, "θ": POSITIVE}, "`print` is not a symbol"),
        ("100000! θ", {"x": UNIT, "θ": POSITIVE}, "stop at 200"),
        ("((9^200)^200)^200 θ", {"x": UNIT, "θ": POSITIVE}, "too large"),
        ("a b x", {"x": UNIT, "a": POSITIVE, "b": POSITIVE}, "one parameter"),
        ("θ e^(-θx)", {"x": POSITIVE}, "Give a range"),
        ("θ e^(-θx)", {"x": POSITIVE, "θ": (1, 0)}, "lower end first"),
        ("θ e^(-θx)", {"x": "positive", "θ": POSITIVE}, "x must be a range"),
        ("binom(n, x) p^x", {"x": UNIT, "p": UNIT, "n": 3}, "n is the sample size"),
        (np.exp, {"x": POSITIVE, "θ": POSITIVE}, "as text"),
    ],
)
def test_what_is_not_a_density_is_refused_with_the_reason(density, ranges, words):
    with pytest.raises(ValueError, match=words):
        mle.derive(density, **ranges)


def test_it_gives_up_in_any_thread(monkeypatch):
    def for_ever(*arguments, **keywords):
        while True:
            sum(range(100))

    monkeypatch.setattr(making, "make", for_ever)
    monkeypatch.setattr(deriving, "SECONDS", 0.05)
    with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError, match=r"mle\.Model"):
        pool.submit(mle.derive, "θ e^(-θx)", x=POSITIVE, θ=POSITIVE).result()


SLIPS = {
    ("θ^3 x^2 e^(-θx)/2", "positive"): [
        ("loglik", "3 ln θ + 2 Σ ln x - θ Σx", "the lost n"),
        ("loglik", "3 ln θ + 2 ln x - θx", "one observation for the sample"),
        ("loglik", "n ln θ + 2 Σ ln x - θ Σx", "a wrong factor"),
        ("loglik", "3n ln θ + θ Σx", "the sign"),
        ("loglik", "θ^(3n) prod(x^2) e^(-θ Σx)/2^n", "no logarithm"),
        ("loglik", "3n ln θ - nθ Σx", "an extra n"),
        ("score", "3n/θ + 2 Σ ln x - Σx", "a constant kept"),
        ("score", "3n/θ - θ Σx", "a term not differentiated"),
        ("score", "3n/θ", "a dropped term"),
        ("score", "3n/θ - xbar", "a mean for a sum"),
        ("estimator", "xbar/3", "the reciprocal"),
        ("estimator", "3/Σx", "the lost n"),
        ("estimator", "1/xbar", "a wrong factor"),
        ("curvature", "3n/θ^2", "the sign"),
        ("curvature", "-3n/θ^2 - Σx", "a constant kept"),
        ("curvature", "3n ln θ", "the derivative of a reciprocal"),
        ("information", "3/θ^2", "one observation for the sample"),
        ("information", "θ^2/(3n)", "the reciprocal"),
    ],
    ("θ/(1+x)^(θ+1)", "positive"): [
        ("loglik", "n ln θ - (θ+1) ln(Σ(1+x))", "the log of a sum"),
        ("loglik", "n ln θ - θ+1 Σ ln(1+x)", "a missing bracket"),
        ("score", "n/θ - ln(1 + Σx)", "the log of a sum"),
        ("score", "n/θ - Σ ln x", "the wrong sum"),
        ("estimator", "1/ln(1 + xbar)", "the log of a sum"),
        ("estimator", "1 + 1/xbar", "the moment estimator"),
        ("estimator", "θ^2 mean(ln(1+x))", "the parameter left in the estimator"),
    ],
    ("2 exp(-x^2/(2θ^2))/(θ sqrt(2π))", "positive"): [
        ("loglik", "-n ln θ - (Σx)^2/(2θ^2)", "the square of a sum"),
        ("loglik", "n ln θ - Σx^2/(2θ^2)", "the sign"),
        ("score", "-n/θ - Σx^2/θ^3", "the derivative of a reciprocal"),
        ("score", "-n/θ + Σx^2/(2θ^3)", "the derivative of a reciprocal"),
        ("estimator", "mean(x^2)", "the square for its root"),
        ("estimator", "xbar", "the square of a sum"),
        ("estimator", "xbar sqrt(π/2)", "the moment estimator"),
        ("information", "3 Σx^2/θ^4 - n/θ^2", "no expectation"),
        ("information", "3n/θ^3 - n/θ^2", "the wrong expectation"),
    ],
    ("(x+1) (1-θ)^2 θ^x", "counts"): [
        ("loglik", "-2n ln θ + S ln θ", "the log of a sum"),
        ("loglik", "2n ln(1-θ) + n ln θ", "a lost exponent"),
        ("score", "2n/(1-θ) + S/θ", "the chain rule's sign"),
        ("score", "-2n/1-θ + S/θ", "a missing bracket"),
        ("estimator", "2/(2 + xbar)", "the complement"),
        ("estimator", "S/(S - 2n)", "the sign"),
        ("curvature", "2n/(1-θ)^2 - S/θ^2", "the chain rule's sign"),
        ("curvature", "-2n/(1-θ)^2 + S/θ^2", "the derivative of a reciprocal"),
    ],
}


@pytest.mark.parametrize(("density", "kind"), SLIPS)
def test_ordinary_slips_are_named(density, kind):
    ranges = {**COUNTS, "θ": UNIT} if kind == "counts" else {"x": POSITIVE, "θ": POSITIVE}
    derivation = mle.derive(density, **ranges)
    named = [
        (step, text, derivation.judge(step, text).mistake) for step, text, _ in SLIPS[density, kind]
    ]
    assert named == SLIPS[density, kind]


def test_a_reason_that_holds_mathematics_reads_as_plain_text():
    gumbel = mle.derive("exp(-(x-mu) - exp(-(x-mu)))", x=ANY, mu=ANY)
    assert "(divide by Σ e^(-xᵢ))" in str(gumbel)


def test_a_corner_is_not_said_to_spoil_the_information():
    laplace = str(mle.derive("exp(-|x - θ|)/2", x=ANY, theta=ANY).solution().markdown)
    assert "variance of the score" in laplace


def test_an_estimator_may_be_cut_off_only_at_an_end_of_the_range():
    problem = mle.derive("p^x * (1 - p)^(1 - x)", x=(0, 1), p=(0, 0.5), discrete=True)
    for text in ("min(xbar, 1/2)", "max(0, min(0.5, xbar))"):
        assert problem.judge("estimator", text).status == "passed"
    for text in ("xbar", "min(xbar, 0.7)", "max(0, min(1, xbar))"):
        assert problem.judge("estimator", text).status == "wrong"
    assert r"\min" in problem.solution("estimator").markdown
