"""How a student's mistake is named, on the book's own exercises."""

import json
import linecache
import re
from functools import cache
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest

import mlecourse as mle
from mletutor.checking import sandbox

pytestmark = pytest.mark.skipif(not sandbox.AVAILABLE, reason="edits are tried only on Linux")

TESTS = Path(__file__).parent
# `n` and `x` stand for what a chapter leaves behind.
SETUP = """
import math
import numpy as np
from scipy import optimize, special, stats
import mlecourse as mle
n, x = 753, np.arange(12.0)
"""


def corpus():
    blocks = re.split(r"(?m)^== ", (TESTS / "answers.txt").read_text(encoding="utf-8"))
    for block in blocks[1:]:
        id, *lines = block.rstrip().split("\n")
        code = "\n".join(line for line in lines if not line.startswith("- "))
        slips = [line[2:].split(" => ") for line in lines if line.startswith("- ")]
        yield pytest.param(id, code, slips, id=id)


@cache
def notebook_before(id):
    path = TESTS.parent / "chapters" / f"{mle.exercises.get(id).chapter}.ipynb"
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    namespace = {}
    exec(SETUP + "".join(next(c["source"] for c in cells if c["id"] == f"{id}-starter")), namespace)
    return namespace


def answer_in(id, code):
    namespace, cell = dict(notebook_before(id)), f"<cell {hash(code)}>"
    linecache.cache[cell] = (len(code), None, code.splitlines(True), cell)
    exec(compile(code, cell, "exec"), namespace)
    return namespace[mle.exercises.get(id).name]


def check(id, code, seed=None):
    return mle.exercises.get(id).check(answer_in(id, code), seed)


@pytest.mark.parametrize(("id", "code", "slips"), list(corpus()))
def test_a_right_answer_passes_and_each_slip_in_it_is_named(id, code, slips):
    assert check(id, code).passed
    for old, new, *words in slips:
        result = check(id, code.replace(old, new))
        assert not result.passed, new
        assert all(word in result.mistake for word in words), new


def test_a_repair_quotes_the_students_line_and_leaves_their_function_alone():
    code = "def theta_hat(x):\n    μ = x.mean()  # ∑x/n\n    return μ/1+μ"
    answer = answer_in("geometric-estimator", code)
    result = mle.exercises.get("geometric-estimator").check(answer)
    assert result.status == "wrong"
    assert result.evidence.endswith("look at line 3, in theta_hat: return μ/1+μ")
    assert "(1+" not in result.message
    assert result.answer == code
    assert answer(np.ones(2)) == 2


def test_the_same_slip_has_the_same_name_however_it_is_written():
    one = check("geometric-estimator", "theta_hat = lambda x: x.mean()/1+x.mean()")
    other = check("geometric-estimator", "def theta_hat(v):\n s = sum(v)\n return s / s + len(v)")
    assert one.mistake == other.mistake
    assert "Brackets" in one.mistake


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def theta_unbiased(x):\n s = x.sum()\n return s // (s + len(x) - 1)", "`//`"),
        ("def theta_unbiased(x):\n return x.sum() / (x.sum() + n - 1)", "`n` comes from"),
        ("ONE = 1\ndef theta_unbiased(x):\n return x.sum() / x.sum() + len(x) - ONE", "Brackets"),
        (
            "def S(x): return np.mean(x)\ndef theta_unbiased(x): return S(x) / (S(x) + len(x) - 1)",
            "sum and a mean",
        ),
    ],
)
def test_the_real_fault_is_named(code, words):
    assert words in check("geometric-unbiased", code).mistake


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x.mean / (1 + x.mean)", "named but not called"),
        ("x.sum() / (x.sum() + x.size())", "followed by round brackets"),
        ("x.mean()(1 + x.mean()) ** -1", "Is a `*` missing"),
        ("math.exp(x) / 2", "for single numbers"),
        ("(x > 0 and x < 9).mean()", "A whole array stands"),
    ],
)
def test_a_slip_of_python_is_named_whatever_else_is_wrong(line, words):
    assert words in check("geometric-estimator", f"def theta_hat(x): return {line}").mistake


def variance(x):
    return np.sum((x - x.mean()) ** 2) / len(x)


def samples(rng):
    return [{"x": rng.poisson(4, size=n) + 0.0} for n in (5, 40)]


@pytest.mark.parametrize(
    ("solution", "body", "words"),
    [
        (variance, "return np.var(x, ddof=1)", "ddof"),
        (variance, "return np.sum(x - x.mean()) ** 2 / len(x)", "Brackets"),
        (variance, "return -np.var(x)", "sign"),
        (lambda x: (1 + x[0]) / (2 + x[1]), "return 1 + x[0] / 2 + x[1]", "Brackets"),
        (lambda x: 2 * x[0] + x[1], "return 2 * (x[0] + x[1])", "Brackets"),
        (lambda x: x + x**2, "return np.array([x, x**2]).sum()", "axis"),
        (lambda x: np.mean(x >= 4), "return np.mean(x > 4)", "comparison"),
        (lambda x: np.quantile(x.cumsum(), 0.975), "return np.quantile(x.cumsum(), 0.95)", "tail"),
        (lambda x: np.maximum(x, 3), "return max(x, 3)", "whole array"),
        (np.mean, "return optimize.minimize(lambda m: np.sum((x - m) ** 2), 0)", "`.x`"),
        (np.sum, "s = 0\n for a in x:\n  s += a\n  return s", "inside the loop"),
        (np.sum, "s = 0\n for a in x:\n  s -= a\n return s", "A sign is wrong"),
        (np.sum, "return {'5': x.sum()}.get(str(len(x)))", "Every branch"),
    ],
)
def test_an_ordinary_slip_is_named_with_no_help_from_the_author(solution, body, words):
    chapter = mle.exercises.Chapter("00-example")
    chapter.function("f", "theta_hat", solution=solution, cases=samples, hint="", mistakes={})
    answer = answer_in("geometric-estimator", f"def theta_hat(x):\n {body}")
    assert words in chapter.exercises["f"].check(answer).mistake


def test_a_count_of_replicates_is_told_from_their_share():
    chapter = mle.exercises.Chapter("00-example")
    chapter.simulation(
        "heads",
        "heads",
        exact=lambda reps, rng: 0.5,
        se=lambda reps, rng: 0.5 / reps**0.5,
        cases=lambda rng: [{"reps": 2000, "rng": rng}],
        hint="",
        mistakes={},
    )
    result = chapter.exercises["heads"].check(lambda reps, rng: rng.binomial(reps, 0.5))
    assert "total over the replicates" in result.mistake


def test_a_slip_made_in_both_limits_is_named():
    code = """def score_interval(successes, n, level):
    k, p = stats.norm.ppf((1 + level) / 2) ** 2 / n, successes / n
    a, b, c = 1 + k, -(2 * p + k), p**2
    d = np.sqrt(b**2 - 4 * a * c)
    return (-b - d) / 2 * a, (-b + d) / 2 * a"""
    assert "Brackets" in check("tests-wilson", code).mistake


def test_an_innocent_line_is_not_quoted():
    code = "def theta_hat(x):\n    mu = sum(x)/len(x)\n    return mu/mu+1"
    assert re.findall(r"look at line (\d)", check("geometric-estimator", code).evidence) == ["3"]


def test_an_edit_that_changes_nothing_is_not_named():
    code = """def probit_loglik(beta, y, X):
    p = stats.norm.cdf(X @ beta)
    return np.sum(y * np.log(p + 1e-10) + (1 - y) * np.log(1 - p + 1e-10))"""
    assert "sign" not in check("binary-loglik", code).advice


def test_what_is_not_understood_is_not_named():
    code = "K = 7\ndef claim_rate(x, t): return x.sum() / t.sum(), np.cos(x.sum()) / K"
    result = check("likelihood-exposure", code)
    assert result.mistake is None
    assert result.advice == "The second value is wrong, and the rest is right."


def test_a_difference_deep_in_an_array_is_shown():
    code = """def qq_points(x):
    q = -x.mean() * np.log(1 - (np.arange(len(x)) + 0.5) / len(x))
    q[200:] = 0
    return q, np.sort(x)"""
    assert re.search(r"number 201 is 0, not \d", check("exponential-qq", code).evidence)


def test_a_bounded_search_finds_the_claim_rate():
    code = """def claim_rate(x, t):
    f = lambda rate: -stats.poisson.logpmf(x, rate * t).sum()
    rate = optimize.minimize_scalar(f, bounds=(1e-6, 20), method="bounded").x
    return rate, ((f(rate + 1e-4) - 2 * f(rate) + f(rate - 1e-4)) / 1e-8) ** -0.5"""
    assert all(check("likelihood-exposure", code, seed) for seed in range(10))


def test_a_rate_found_by_a_search_passes_with_the_guaranteed_life():
    code = """def shifted_fit(x):
    f = lambda rate: rate * sum(x - min(x)) - len(x) * np.log(rate)
    return min(x), optimize.minimize_scalar(f, bounds=(1e-6, 100), method="bounded").x"""
    assert all(check("exponential-shifted", code, seed) for seed in range(10))


@pytest.mark.parametrize("start", ["np.zeros_like(y)", "y.copy()", "np.array([0] * len(y))"])
@pytest.mark.parametrize("store", ["out[:] =", "out +="])
def test_fractions_stored_in_an_array_of_integers_are_named(start, store):
    code = f"""def inflated_logpdf(y, share, mean):
    out = 0 * {start}
    {store} np.log(1 - share) + stats.poisson.logpmf(y, mean)
    out[y == 0] = np.log(share + (1 - share) * np.exp(-mean))
    return out"""
    result = check("wrong-zeros", code)
    assert "array of integers" in result.mistake
    assert "look at line 2" in result.evidence


def test_real_roots_pass_when_they_come_as_complex_numbers():
    code = """import cmath
def score_interval(successes, n, level):
    k, p = stats.norm.ppf((1 + level) / 2) ** 2 / n, successes / n
    root = cmath.sqrt(k * p * (1 - p) + k**2 / 4)
    return (p + k / 2 - root) / (1 + k), (p + k / 2 + root) / (1 + k)"""
    assert check("tests-wilson", code).passed
    assert not check("tests-wilson", code.replace("return", "return 1j +")).passed


def test_a_probit_with_the_expected_information_passes_and_a_logit_does_not():
    college = mle.exercises.get("binary-college")
    assert college.check((0.153, 0.0272)).passed
    logit = next(mistake for words, mistake in college.mistakes.items() if "logit's" in words)
    assert "logit's" in college.check(logit()).mistake


def test_a_notebook_gets_repairs_and_a_view_of_progress():
    sources = [
        "import mlecourse as mle\nmle.progress()",
        "%%time\nimport numpy as np\ndef theta_hat(x):\n    return x.mean() / 1 + x.mean()",
        'mle.check("geometric-estimator", theta_hat)',
        'mle.check("geometric-range", lambda a, b, theta: theta**a - theta ** (b + 1))',
        "mle.progress()",
        'mle.progress("geometric-range", "exponential-mse")',
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.execute(notebook)
    (empty,), _, (slip,), _, (chapter,), (sheet,) = (cell.outputs for cell in notebook.cells)
    assert "Nothing has been checked" in empty.data["text/plain"]
    assert "return x.mean() / 1 + x.mean()" in slip.data["text/plain"]
    assert chapter.data["text/plain"].startswith("1 of 9 correct.")
    assert re.search("Exercise 2.2 +Not yet. Brackets", chapter.data["text/plain"])
    assert re.search("exponential-mse.*Not checked", sheet.data["text/html"])


def test_a_term_that_an_exponential_would_swamp_is_not_blamed_on_a_logarithm():
    code = "def short_mean(X, beta, h, delta):\n    return beta + delta * (X.T @ h) / (h @ h)"
    assert "logarithm" not in check("multiple-omitted", code).message


def test_an_edit_is_never_blamed_for_a_simulation():
    # Pooling the standard deviations would bring this within the noise of the right answer.
    code = """def naive_coverage(rho, n, reps, rng):
    y = rng.normal(size=(n, reps))
    y[0] /= np.sqrt(1 - rho**2)
    for t in range(1, n):
        y[t] += rho * y[t - 1]
    return np.mean(abs(y.mean(axis=0)) <= 1.96 * y.std(axis=0) / np.sqrt(n))"""
    assert "axis" not in check("series-coverage", code).advice
