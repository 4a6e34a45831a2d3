"""`Model` arrives from a lazy start in any units, or says that it did not."""

import math
from functools import cache

import numpy as np
import pytest
from book_models import normal
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import mlecourse as mle

POSITIVE = (0, None)
UNITS = [1e-8, 1, 1e4, 1e8]
rng = np.random.default_rng(11)
Z = rng.normal(3, 1, 250)
LATENT = Z - 2 + rng.normal(size=250)
GAMMA, HEAVY = rng.gamma(2.5, size=250), 10 + rng.standard_t(4, 250)
COUNTS = rng.negative_binomial(2, 2 / (2 + np.exp(Z / 2)))
MIXED = np.r_[rng.normal(2, 1, 100), rng.normal(7, 1.5, 150)]


def gamma(u, shape, scale):
    x = GAMMA * u
    return (shape - 1) * np.log(x) - x / scale - shape * np.log(scale) - special.gammaln(shape)


def student(u, mu, sigma, df):
    kernel = (df + 1) / 2 * np.log1p(((HEAVY * u - mu) / sigma) ** 2 / df)
    return -special.betaln(df / 2, 0.5) - np.log(sigma * np.sqrt(df)) - kernel


def negative_binomial(u, a, b, r):
    mean = np.exp(a + b * Z / u)
    ways = special.gammaln(COUNTS + r) - special.gammaln(r) - special.gammaln(COUNTS + 1)
    return ways - r * np.log1p(mean / r) - COUNTS * np.log1p(r / mean)


def censored(u, a, b, sigma):
    mu = a + b * Z
    return np.where(LATENT > 0, normal(LATENT * u, mu, sigma), special.log_ndtr(-mu / sigma))


def truncated(u, a, b, sigma):
    mu = a + b * Z[LATENT > 0]
    return normal(LATENT[LATENT > 0] * u, mu, sigma) - special.log_ndtr(mu / sigma)


def mixture(u, w, m1, m2, s1, s2):
    return np.logaddexp(
        np.log(w) + normal(MIXED * u, m1, s1), np.log1p(-w) + normal(MIXED * u, m2, s2)
    )


# For each parameter: its true value, the power of the units that it carries, and a lazy start.
PROBLEMS = {
    gamma: {"shape": (2.5, 0, 1), "scale": (1, 1, 1)},
    student: {"mu": (10, 1, 0), "sigma": (1, 1, 1), "df": (4, 0, 1)},
    negative_binomial: {"a": (0, 0, 0), "b": (0.5, 1, 0), "r": (2, 0, 1)},
    censored: {"a": (-2, 1, 0), "b": (1, 1, 0), "sigma": (1, 1, 1)},
    truncated: {"a": (-2, 1, 0), "b": (1, 1, 0), "sigma": (1, 1, 1)},
    mixture: {
        "w": (0.4, 0, 0.5),
        "m1": (2, 1, 0),
        "m2": (7, 1, 1),
        "s1": (1, 1, 1),
        "s2": (1.5, 1, 1),
    },
}
BOUNDS = dict.fromkeys(["shape", "scale", "sigma", "df", "r", "s1", "s2"], POSITIVE) | {"w": (0, 1)}


@cache
def independent_solution(logpdf):
    """Solve the well-scaled problem from the truth, with SciPy's root finder on the score."""

    def derivative(f, theta):
        return np.array([(f(theta + h) - f(theta - h)) / 2e-4 for h in 1e-4 * np.eye(len(theta))])

    def score(theta):
        return derivative(lambda t: logpdf(1, *t).sum(), theta)

    theta = optimize.root(score, [truth for truth, _, _ in PROBLEMS[logpdf].values()], tol=1e-11).x
    return theta, np.sqrt(np.diag(np.linalg.inv(-derivative(score, theta))))


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("logpdf", PROBLEMS)
def test_lazy_start_in_any_units(logpdf, units):
    names = list(PROBLEMS[logpdf])
    _, powers, lazy = np.array(list(PROBLEMS[logpdf].values()), float).T
    bounds = {name: BOUNDS[name] for name in names if name in BOUNDS}
    fit = mle.Model(
        lambda **p: logpdf(units, **p), dict(zip(names, lazy, strict=True)), bounds
    ).fit()
    params, se = fit.params.to_numpy() / units**powers, fit.se.to_numpy() / units**powers
    if logpdf is mixture and params[1] > params[2]:  # the components may swap labels
        params, se = np.r_[1 - params[0], params[[2, 1, 4, 3]]], se[[0, 2, 1, 4, 3]]
    expected, expected_se = independent_solution(logpdf)
    assert_allclose((params - expected) / np.maximum(abs(expected), se), 0, atol=1e-6)
    assert_allclose(se, expected_se, rtol=1e-4)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("cov", ["hessian", "opg", "sandwich"])
def test_mroz_probit_matches_the_built_in_model(start, cov):
    mroz = mle.datasets.load("mroz")
    X = mroz[["nwifeinc", "educ", "exper", "expersq", "age", "kidslt6", "kidsge6"]]
    signed = np.c_[np.ones(753), X] * (2 * mroz[["inlf"]].to_numpy() - 1)
    exact = mle.Probit(mroz["inlf"], X).fit(cov=cov)
    fit = mle.Model(
        lambda **beta: special.log_ndtr(signed @ list(beta.values())),
        dict.fromkeys(exact.params.index, start),
    ).fit(cov=cov)
    assert_allclose(fit.params, exact.params, rtol=1e-6)
    assert_allclose(fit.se, exact.se, rtol=1e-5)
    for method in ("lr", "wald"):
        assert_allclose(*(f.test({"age": 0}, method).statistic for f in (fit, exact)), rtol=1e-5)


def test_intervals_and_tests_match_a_closed_form():
    fit = mle.Model(
        lambda mean, sigma2: normal(HEAVY, mean, np.sqrt(sigma2)),
        {"mean": 0, "sigma2": 1},
        {"sigma2": POSITIVE},
    ).fit()
    exact = mle.Normal(HEAVY).fit()
    for method in ("profile", "wald", "bootstrap"):
        assert_allclose(*(f.confint(0.9, method, 39, rng=1) for f in (fit, exact)), rtol=1e-6)
    held = {"sigma2": 2}
    assert_allclose(fit.model.fit(fixed=held).se, exact.model.fit(fixed=held).se, rtol=1e-5)
    rate = mle.Model(lambda rate: np.log(rate) - rate * GAMMA, {"rate": 1}).fit()
    expected = mle.Exponential(GAMMA).fit(cov="opg").test({"rate": 0.5}, "score")
    assert_allclose(tuple(rate.test({"rate": 0.5}, "score")), tuple(expected), rtol=1e-4)


def test_a_profile_that_never_falls_has_an_infinite_limit():
    x = np.random.default_rng(5).standard_t(6, 40)
    fit = mle.Model(lambda df: stats.t.logpdf(x, df), {"df": 1}, {"df": POSITIVE}).fit()
    assert 2 * (fit.loglik - stats.norm.logpdf(x).sum()) < 3.84
    assert fit.confint().loc["df", "high"] == np.inf


def test_a_maximum_on_a_bound():
    bounds = {"mu": (None, 1), "sigma": POSITIVE}
    with pytest.warns(mle.BoundaryWarning, match="'mu'"):
        fit = mle.Model(lambda mu, sigma: normal(Z, mu, sigma), {"mu": 0, "sigma": 1}, bounds).fit()
    assert_allclose(fit.params, [1, np.sqrt(np.mean((Z - 1) ** 2))], rtol=1e-6)


def test_a_profile_exposes_a_lower_peak():
    x = np.array([-4.0, -3.9, 4, 4.1, 4.3])
    fit = mle.Model(lambda mu: stats.cauchy.logpdf(x, mu), {"mu": -3.8}).fit(search="local")
    with pytest.raises(mle.NoMaximumError, match="only a local maximum"):
        fit.test({"mu": 4})


@pytest.mark.parametrize(
    ("logpdf", "message"),
    [
        (lambda a, s: -normal(Z, a, s), "negated"),
        (lambda a, s: normal(Z, a, s).sum(), "Leave out the sum"),
        (lambda a, s: normal(Z[:, None], a * Z, s), "broadcasting"),
        (lambda a, s: None, "return statement"),
        (lambda a, s, x: normal(x, a, s), "'x'"),
        (lambda a, s: normal(np.r_[Z, np.nan], a, s), "row 250"),
        (lambda a, s: normal(Z, 0, s), "does not depend on 'a'"),
        (lambda a, s: normal(Z, a + s, 1), "not identified"),
        (lambda a, s: normal(Z, a * s, 1), "not identified"),
        (lambda a, s: normal(np.ones(5), a, s), "without limit"),
        (lambda a, s: -np.abs(Z[1:] - a) / s - np.log(s), "kink"),
        (lambda a, s: special.log_expit(np.sign(Z - 3) * (a + s * Z)), "no maximum"),
        (lambda a, s: stats.uniform.logpdf(Z, a, s), "did not converge|infinite at the start"),
        (lambda a, s: normal(Z + rng.normal(size=250), a, s), "random numbers"),
    ],
)
def test_refusal(logpdf, message):
    with pytest.raises(ValueError, match=message):
        mle.Model(logpdf, {"a": 1, "s": 1}, {"s": POSITIVE}).fit()


@pytest.mark.parametrize(
    ("start", "bounds", "message"),
    [
        ([1], None, "must name each parameter"),
        ({"s": -1}, {"s": POSITIVE}, "between its bounds"),
        ({"s": np.nan}, None, "finite"),
        ({"s": 1}, {"sigma": POSITIVE}, "'sigma'"),
        ({"s": 1}, {"s": (2, 0)}, "low < high"),
        ({"s": 1}, [POSITIVE], "must be a dict"),
    ],
)
def test_bad_start_or_bounds(start, bounds, message):
    with pytest.raises(ValueError, match=message):
        mle.Model(lambda s: normal(Z, 0, s), start, bounds)


def test_a_refusal_gives_the_best_point_and_names_no_cause_that_it_has_not_shown():
    # A smooth and unique maximum, but with no curvature there.
    with pytest.raises(mle.NoMaximumError, match=r"(?s)found is a = (2|1\.99).*No cause was found"):
        mle.Model(lambda a: -np.ones(9) * (a - 2) ** 4, {"a": 5}).fit()


def test_data_replaced_after_the_fit():
    x = Z.copy()
    fit = mle.Model(lambda mu: normal(x, mu, 1), {"mu": 0}).fit()
    x += 1
    with pytest.raises(ValueError, match="data have changed"):
        fit.confint()


def dispersed(y):
    """The negative binomial turns to noise as a approaches 0, and is NaN there."""
    return mle.Model(
        lambda mu, a: stats.nbinom.logpmf(y, 1 / a, 1 / (1 + a * mu)),
        {"mu": 1, "a": 1},
        {"mu": POSITIVE, "a": POSITIVE},
    )


def test_a_bound_at_which_the_formula_fails():
    y = np.random.default_rng(2).poisson(3, 50)
    fit = dispersed(y).fit()
    assert fit.confint().loc["a", "low"] == 0
    with pytest.warns(mle.BoundaryWarning):
        statistic = fit.test({"a": 0}).statistic
    assert_allclose(statistic, 2 * (fit.loglik - mle.Poisson(y).fit().loglik), atol=1e-3)

    y = np.random.default_rng(4).poisson(3, 50)
    with pytest.warns(mle.BoundaryWarning, match="'a'"):
        assert_allclose(dispersed(y).fit().params, [y.mean(), 0], rtol=1e-5)


def test_a_profile_that_strays_outside_an_undeclared_range():
    x = Z[:5]
    fit = mle.Model(lambda m, v: normal(x, m, np.sqrt(v)), {"m": 0, "v": 1}).fit()
    assert_allclose(fit.confint(), mle.Normal(x).fit().confint(method="profile"), rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_a_ridge_that_ends_on_a_bound(seed):
    x = np.random.default_rng(seed).normal(size=30)
    bounds = {"a": POSITIVE, "b": POSITIVE}
    with pytest.raises(mle.NoMaximumError):
        mle.Model(lambda a, b: normal(x, 0, np.sqrt(a + b)), {"a": 1, "b": 1}, bounds).fit()


@pytest.mark.parametrize("rare", [0, 3])
def test_many_rows_give_the_fit_that_a_sample_of_them_only_starts(rare):
    x, noise = np.random.default_rng(6).normal(size=(2, 6000))
    data = {"x": x, "y": x + noise > 0, "rare": np.arange(6000) < 2 * rare}
    data["y"][:6] = [0, 1] * 3
    terms = "x + rare" if rare else "x"
    fit = mle.Model(
        lambda y, eta: special.log_ndtr((2 * y - 1) * eta), data=data, equations={"eta": terms}
    ).fit()
    exact = mle.Probit(f"y ~ {terms}", data).fit()
    assert_allclose((fit.params.to_numpy() - exact.params) / exact.se, 0, atol=1e-4)
    assert_allclose(fit.se, exact.se, rtol=1e-4)


def test_two_equations_that_share_a_constant():
    model = mle.Model(
        lambda y, a, b: normal(y, a + b, 1),
        data={"y": LATENT, "z": Z},
        equations={"a": "z", "b": "1"},
    )
    with pytest.raises(mle.NoMaximumError, match=r"not identified.*'a\.const' and 'b\.const'"):
        model.fit()


def test_a_noisy_formula():
    y = np.random.default_rng(1).poisson(1e7, 100)
    fit = mle.Model(lambda m: stats.poisson.logpmf(y, m), {"m": 1}, {"m": POSITIVE}).fit()
    assert_allclose(fit.se, np.sqrt(y.mean() / 100), rtol=1e-3)


@pytest.mark.parametrize(
    "logpdf",
    [
        lambda a, s: normal(Z, a, s),
        lambda a, s: normal(Z, a, s) if s > 0 else np.full(len(Z), -np.inf),
        lambda a, s: normal(Z, a, np.max(np.abs(s))),
        lambda a, s: normal(Z, np.median(a), s),
        lambda a, s: normal(Z, np.min(a), np.min(s)),
        lambda a, s: normal(Z, np.ravel(a)[0], s),
        lambda a, s: normal(Z, a, math.fabs(s)),
    ],
)
def test_a_logpdf_need_not_take_several_points_at_once(logpdf):
    fit = mle.Model(logpdf, {"a": 1, "s": 1}, {"s": POSITIVE}).fit()
    assert_allclose(fit.params, [Z.mean(), Z.std()], rtol=1e-6)
    assert_allclose(fit.se, Z.std() / np.sqrt([len(Z), 2 * len(Z)]), rtol=1e-4)


def test_a_redundant_constant_among_plain_parameters():
    y = np.digitize(Z, np.quantile(Z, [0.3, 0.7]))

    def ordered(const, a, b):
        below = special.ndtr(a - const), special.ndtr(b - const)
        return np.log(np.select([y == 0, y == 1], [below[0], below[1] - below[0]], 1 - below[1]))

    with pytest.raises(mle.NoMaximumError, match="not identified"):
        mle.Model(ordered, {"const": 0, "a": -1, "b": 1}).fit()
