"""Every problem of the bank, against SciPy's densities and against the marker."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import mlecourse as mle
from mletutor.algebra import evaluate, parse
from mletutor.exercises.problems import bank
from mletutor.symbolic.layout import PHONE, width

PINNED = json.loads((Path(__file__).parents[1] / "fixtures/versions.json").read_bytes())["problems"]
PINNED_SEED = 2_718_281_828
SEEDS = [0, PINNED_SEED, *range(2, int(os.environ.get("BANK_SEEDS", "2")))]
every_problem = pytest.mark.parametrize("name", bank())

# Each model as SciPy knows it: p is the parameter, k the problem's constant, and d the data.
MODELS = {
    "bernoulli": lambda p, k, d: stats.bernoulli(p),
    "binomial": lambda p, k, d: stats.binom(k, p),
    "poisson": lambda p, k, d: stats.poisson(p),
    "poisson-exposure": lambda p, k, d: stats.poisson(k * p * d["t"]),
    "geometric": lambda p, k, d: stats.geom(1 - p, loc=-1),
    "geometric-trials": lambda p, k, d: stats.geom(p),
    "geometric-mean": lambda p, k, d: stats.geom(1 / (1 + p), loc=-1),
    "negative-binomial": lambda p, k, d: stats.nbinom(k, p),
    "non-users": lambda p, k, d: stats.bernoulli(p + (1 - p) / k),
    "buses": lambda p, k, d: stats.bernoulli(special.expit(p + np.log(k))),
    "deductible": lambda p, k, d: stats.expon(k, 1 / p),
    "exponential": lambda p, k, d: stats.expon(scale=1 / p),
    "exponential-mean": lambda p, k, d: stats.expon(scale=p),
    "exponential-first": lambda p, k, d: stats.expon(scale=1 / (k * p)),
    "gamma": lambda p, k, d: stats.gamma(k, scale=p),
    "weibull": lambda p, k, d: stats.weibull_min(k, scale=p ** (-1 / k)),
    "power": lambda p, k, d: stats.powerlaw(p + k),
    "pareto": lambda p, k, d: stats.pareto(p, scale=k),
    "rayleigh": lambda p, k, d: stats.rayleigh(scale=p),
    "laplace": lambda p, k, d: stats.laplace(k, p),
    "normal-mean": lambda p, k, d: stats.norm(p, k**0.5),
    "normal-variance": lambda p, k, d: stats.norm(k, p**0.5),
    "inverse-gaussian": lambda p, k, d: stats.invgauss(p / k, scale=k),
    "normal": lambda p, v, k, d: stats.norm(p, v**0.5),
    "lognormal": lambda p, v, k, d: stats.lognorm(v**0.5, scale=np.exp(p)),
    "origin": lambda p, k, d: stats.norm(p * d["x"], k**0.5),
    "line": lambda a, p, v, k, d: stats.norm(a + p * d["x"], v**0.5),
    "weighted": lambda p, k, d: stats.norm(p * d["x"], np.sqrt(k * d["x"])),
    "exponential-regression": lambda p, k, d: stats.expon(scale=p * d["x"]),
    "autoregression": lambda p, k, d: stats.norm(p * d["ylag"], k**0.5),
    "uniform": lambda p, k, d: stats.uniform(0, k * p),
    "shifted-exponential": lambda p, k, d: stats.expon(p, k),
    "pareto-minimum": lambda p, k, d: stats.pareto(k, scale=p),
    "gamma-shape": lambda p, k, d: stats.gamma(p, scale=k),
    "logit": lambda p, k, d: stats.bernoulli(special.expit(p * d["x"])),
}


@cache
def version(name, seed):
    return mle.practice(name, seed)


def steps_of(problem):
    return {step["name"]: step for step in problem.key["steps"]}


def worked_out(problem, step, values):
    """The value of a step's answer, read as a student's would be."""
    columns = [name for name, value in values.items() if isinstance(value, list)]
    tree = parse(steps_of(problem)[step]["answer"], problem.key["parameters"], columns)
    return evaluate(tree, {**values, "n": float(len(values[columns[0]]))})


def columns_of(point):
    return {k: np.array(v) for k, v in point["values"].items() if isinstance(v, list)}


def log_densities(name, parameters, constant, data):
    p = parameters[0]
    if name == "table":
        return np.log(data["d1"] * (1 - p) + data["d2"] * p * (1 - p) + data["d3"] * p**2)
    if name == "censored-exponential":
        spell = stats.expon(scale=1 / p)
        return np.where(data["d"], spell.logpdf(data["x"]), spell.logsf(data["x"]))
    model = MODELS[name](*parameters, constant, data)
    return (model.logpmf if bank()[name].discrete else model.logpdf)(data[bank()[name].outcome])


@cache
def constant_of(name, seed):
    """The one value of the problem's constant at which its log-likelihood is SciPy's."""
    problem = version(name, seed)
    fitting = [
        constant
        for constant in next(iter(bank()[name].constants.values()), [None])
        if all(
            worked_out(problem, "loglik", point["values"])
            == pytest.approx(
                log_densities(
                    name,
                    [point["values"][letter] for letter in problem.key["parameters"]],
                    constant,
                    columns_of(point),
                ).sum()
            )
            for point in problem.key["points"]
        )
    ]
    assert fitting, "the log-likelihood is not the model's"
    return fitting[0]


@every_problem
def test_the_estimator_is_the_numerical_maximum(name):
    for seed in SEEDS:
        problem, constant = version(name, seed), constant_of(name, seed)
        for point in (problem.key["points"][-1], problem.key["sample"]):
            estimate = np.array([point["estimate"][a] for a in problem.key["parameters"]])
            moves = 1e-4 * np.diag(estimate)
            top, *beside = (
                log_densities(name, at, constant, columns_of(point)).sum()
                for at in (estimate, *(estimate + moves), *(estimate - moves))
            )
            assert top > max(beside)
            for step in problem.key["steps"]:
                if step["name"].startswith("estimator"):
                    value = worked_out(problem, step["name"], point["values"] | point["estimate"])
                    assert value == pytest.approx(point["estimate"][step["parameter"]], rel=1e-9)


def simulated(name, parameters, constant, given, rng):
    size, p = 30_000, parameters[0]
    if name == "table":
        rows = rng.multinomial(1, [1 - p, p * (1 - p), p**2], size)
        return {"d1": rows[:, 0], "d2": rows[:, 1], "d3": rows[:, 2]}
    if bank()[name].draw:
        values = {bank()[name].parameters[0].name: p, next(iter(bank()[name].constants)): constant}
        return bank()[name].draw(values, size, rng)
    data = {column: np.resize(given[column], size) for column in bank()[name].given}
    return data | {bank()[name].outcome: MODELS[name](*parameters, constant, data).rvs(size, rng)}


@pytest.mark.parametrize("name", [a.name for a in bank().values() if a.topic != "moving support"])
def test_the_information_is_the_variance_of_the_score(name):
    for seed in SEEDS:
        problem, constant = version(name, seed), constant_of(name, seed)
        point, letters = problem.key["points"][0], problem.key["parameters"]
        truth = np.array([point["values"][letter] for letter in letters])
        data = simulated(name, truth, constant, columns_of(point), np.random.RandomState(seed))
        step = 1e-6 * (np.array(letters) == steps_of(problem)["curvature"]["parameter"])
        up, down = (log_densities(name, truth + h, constant, data) for h in (step, -step))
        squares = ((up - down) / 2e-6) ** 2
        values = point["values"] | {column: data[column].tolist() for column in data}
        information = worked_out(problem, "information", values)
        assert abs(squares.sum() - information) < 5 * squares.std() * np.sqrt(len(squares))


@every_problem
def test_the_numbers_follow_from_the_formulas(name):
    for seed in SEEDS:
        problem = version(name, seed)
        sample, steps = problem.key["sample"], steps_of(problem)
        letter = steps.get("curvature", steps.get("score"))["parameter"]
        estimate = sample["estimate"][letter]
        if "estimate" in steps:
            assert float(steps["estimate"]["answer"]) == pytest.approx(estimate)
        low, high = map(float, steps["interval"]["answer"].split(","))
        if "se" not in steps:
            far = low if high == pytest.approx(estimate) else high
            heights = [
                worked_out(problem, "loglik", sample["values"] | {letter: a})
                for a in (far, estimate)
            ]
            assert np.exp(heights[0] - heights[1]) == pytest.approx(0.05, rel=1e-4)
            continue
        if name == "line":
            data = columns_of(sample)
            n = len(data["x"])
            se = stats.linregress(data["x"], data["y"]).stderr * np.sqrt((n - 2) / n)
        else:
            se = worked_out(problem, "information", sample["values"]) ** -0.5
        assert float(steps["se"]["answer"]) == pytest.approx(se)
        assert (low, high) == pytest.approx((estimate - 1.96 * se, estimate + 1.96 * se))


def having(*steps):
    names = [name for name, recipe in bank().items() if set(steps) & set(recipe.further)]
    return pytest.mark.parametrize("name", names)


@every_problem
def test_the_further_steps_that_a_recipe_lists_follow_the_usual_ones(name):
    problem = version(name, PINNED_SEED)
    assert problem.steps == [*problem.usual_steps, *bank()[name].further]


@having("bias", "mse", "bias_variance", "mse_variance")
def test_the_bias_and_the_mean_squared_error_are_those_of_scipys_samples(name):
    problem, constant = version(name, 0), constant_of(name, 0)
    point, letters = problem.key["points"][-1], problem.key["parameters"]
    truth, given = [point["values"][letter] for letter in letters], columns_of(point)
    outcome = bank()[name].outcome
    draws = MODELS[name](*truth, constant, given).rvs((3000, len(given[outcome])), random_state=0)
    estimators = [step for step in problem.key["steps"] if step["name"].startswith("estimator")]
    trees = [(a["parameter"], parse(a["answer"], letters, list(given))) for a in estimators]
    errors = []
    for draw in draws:
        values = point["values"] | {outcome: draw.astype(float).tolist(), "n": float(len(draw))}
        for letter, tree in [*reversed(trees[:-1]), trees[-1]]:
            values[letter] = evaluate(tree, values)
        errors.append(values[letters[-1]] - truth[-1])
    for step in problem.steps:
        if power := {"bias": 1, "mse": 2}.get(step.partition("_")[0]):
            seen = np.array(errors) ** power
            assert abs(seen.mean() - worked_out(problem, step, point["values"])) < 4 * stats.sem(
                seen
            )


@having("moments")
def test_the_moments_estimator_gives_scipys_model_the_samples_mean(name):
    problem = version(name, 0)
    values = problem.key["points"][0]["values"]
    model = MODELS[name](worked_out(problem, "moments", values), constant_of(name, 0), {})
    assert model.mean() == pytest.approx(np.mean(values["x"]))


@having("lr", "wald", "score_test")
def test_the_statistics_are_those_of_scipys_likelihood(name):
    problem, null, h = version(name, 0), bank()[name].null, 1e-4
    sample, (letter,) = problem.key["sample"], problem.key["parameters"]
    peak = sample["estimate"][letter]

    def height(at):
        return log_densities(name, [at], constant_of(name, 0), columns_of(sample)).sum()

    bend = (2 * height(peak) - height(peak + h) - height(peak - h)) / h**2
    score = (height(null + h) - height(null - h)) / (2 * h)
    information = worked_out(problem, "information", sample["values"] | {letter: null})
    expected = {
        "lr": 2 * (height(peak) - height(null)),
        "wald": bend * (peak - null) ** 2,
        "score_test": score**2 / information,
    }
    for step in expected.keys() & problem.steps:
        assert float(problem.step(step)["answer"]) == pytest.approx(expected[step], rel=1e-3)


def test_a_version_is_not_fit_if_a_known_mistake_gives_a_passing_number():
    def passes_a_ratio_of_means(problem):
        data = columns_of(problem.key["sample"])
        return problem.judge("estimate", data["y"].mean() / data["x"].mean())

    unfit = next(filter(passes_a_ratio_of_means, (version("origin", seed) for seed in range(8))))
    assert not unfit.is_fit(["estimate"])
    assert mle.practice("origin").is_fit()
    assert mle.practice("logit").is_fit()  # whose Newton step starts from 0


def test_a_message_is_true_of_the_problem_that_shows_it():
    known_mean = version("normal-variance", 0)
    divided = f"({known_mean.step('estimator')['answer']}) n/(n - 1)"
    assert known_mean.judge("estimator", divided).mistake == "n − 1 for n"
    assert version("poisson", 0).judge("estimator", "Σx/(n-1)").mistake == "n − 1 for n"
    assert version("geometric", 0).judge("estimator", "S/(S-n)").mistake == "the sign"
    line = version("line", 0)
    assert line.judge("estimator_variance", "SSR/(n-2)").mistake == "the unbiased divisor"
    assert line.judge("estimator_variance", "SSR/(n-1)").mistake == "n − 1 for n"


# A mistake that is said to be another step's answer, and that step.
CLAIMS = {
    "the moment estimator": "moments",
    "the likelihood's estimator": "estimator",
    "the large-sample variance": "variance",
    "no derivative": "variance",
    "the parameter's estimator": "estimator",
}


@every_problem
def test_a_mistake_that_is_called_another_steps_answer_passes_there(name):
    problem = version(name, 0)
    for step in problem.key["steps"]:
        for mistake in step["mistakes"] if step["kind"] != "number" else []:
            if (other := CLAIMS.get(mistake["name"])) in problem.steps:
                assert problem.judge(other, mistake["answer"]), mistake


@every_problem
def test_the_solutions_own_lines_pass(name):
    for seed in SEEDS:
        problem = version(name, seed)
        for step in problem.key["steps"]:
            for text in (step["answer"], problem.working[step["name"]]):
                verdict = problem.judge(step["name"], text)
                assert verdict.status == "passed", (text, verdict)


@every_problem
def test_each_mistake_fails_under_its_own_name(name):
    for seed in SEEDS[1:]:
        problem = version(name, seed)
        for step in problem.key["steps"]:
            for mistake in step["mistakes"]:
                verdict = problem.judge(step["name"], mistake["answer"])
                assert (verdict.status, verdict.mistake) == ("wrong", mistake["name"]), mistake
                assert "\\" not in mistake["message"]
        assert sum(len(step["mistakes"]) for step in problem.key["steps"]) >= 10


@every_problem
def test_it_reads_as_text_and_fits_a_phone(name):
    problem = version(name, PINNED_SEED)
    solution = problem.solution()
    assert all(f"**Step {count}." in solution.markdown for count in range(1, 6))
    assert not set(f"{problem}{solution}".partition("With the data in")[0]) & set("\\${}")
    assert "array" not in str(problem)
    for shown in (problem.key["question"] + solution.markdown).split("$$")[1::2]:
        for row in shown.replace("{aligned}", "").split("\\\\"):
            assert width(row.partition("&&")[0].replace("&", "")) <= PHONE + 6, row


@every_problem
def test_a_new_seed_changes_the_answers_and_not_the_steps(name):
    first, second = version(name, 0), version(name, PINNED_SEED)
    assert first.steps == second.steps
    assert second.judge("interval", steps_of(first)["interval"]["answer"]).status == "wrong"


@pytest.mark.parametrize("name", sorted({*bank(), *PINNED}))
def test_right_answers_to_a_version_of_a_problem_stay_right(name):
    problem = version(name, PINNED_SEED)
    answers = PINNED[name]
    verdicts = {step: problem.judge(step, text).status for step, text in answers.items()}
    assert verdicts == dict.fromkeys(problem.usual_steps, "passed")


def test_a_small_sample_is_not_rounded_out_of_the_support():
    assert min(version("exponential-mean", 0).key["sample"]["values"]["x"]) > 0


def test_only_an_approximate_interval_is_called_a_rough_guide():
    assert "exact" in version("normal-mean", 0).solution("interval").markdown
    assert "rough guide" in version("exponential", 0).solution("interval").markdown


def test_a_version_is_the_same_in_another_process_which_imports_sympy_late():
    names = ["line", "table", "pareto", "logit", "uniform"]
    program = (
        "import json, sys, mlecourse as mle; mle.practice, mle.derive, mle.exercises.ids();"
        "assert 'sympy' not in sys.modules;"
        f"keys = [mle.practice(name, {PINNED_SEED}).key for name in {names}];"
        "print(json.dumps(keys, allow_nan=False))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert json.loads(output) == [version(name, PINNED_SEED).key for name in names]


def test_a_problem_is_drawn_from_the_bank_or_from_a_topic():
    assert len(bank()) >= 30
    problem = mle.practice("moving support")
    assert bank()[problem.name].topic == "moving support"
    assert mle.practice(problem.name, problem.seed).key == problem.key
    assert len({mle.practice(seed=seed).name for seed in range(4)}) > 1
    with pytest.raises(ValueError, match="Did you mean 'pareto'"):
        mle.practice("paretto")
    with pytest.raises(ValueError, match="seed must be a whole number"):
        mle.practice("pareto", seed="three")


def test_a_check_remembers_the_students_earlier_slip(capsys):
    problem = mle.practice("exponential", seed=0)
    assert problem.check("loglik", "ln θ - θ Σx").mistake == "the lost n"
    assert "follows rightly" in problem.check("score", "1/θ - Σx").message
    assert problem.check("loglik", "n ln θ - θS")
    assert problem.check("score", "1/θ - Σx").mistake == "the lost n"
    assert "Read as: n ln(θ) - θ S" in capsys.readouterr().out


def test_a_check_takes_numbers_and_points_at_what_it_cannot_read():
    problem = mle.practice("exponential", seed=0)
    estimate = 1 / np.mean(problem.key["sample"]["values"]["x"])
    assert problem.check("estimate", estimate)
    assert problem.check("interval", estimate * (1 + np.array([-1.96, 1.96]) / np.sqrt(5)))
    unread = problem.check("score", "n/θ - Σ q")
    assert (unread.status, unread.evidence) == ("error", "n/θ - Σ q\n        ^")
    assert problem.check("score", print).status == "error"
    assert problem.check("score", ...).status == "blank"
    with pytest.raises(ValueError, match="Its steps are 'loglik', 'score'"):
        problem.check("gradient", "1")
