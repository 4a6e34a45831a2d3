"""Tests, intervals, profiles and `fixed` rest on one restricted fit, with one rule for labels."""

import pickle
from functools import cache

import book_models as book
import numpy as np
import pytest
from book_models import normal
from numpy.testing import assert_allclose
from scipy import optimize, special

import mlecourse as mle

pytestmark = pytest.mark.filterwarnings("ignore::mlecourse.BoundaryWarning")
POSITIVE = (0, None)
load = mle.datasets.load
MROZ, COUNTS = load("mroz"), [0, 3, 1, 1, 6]
rng = np.random.default_rng(0)
X = np.r_[rng.normal(0, 1, 120), rng.normal(3.5, 1.3, 80)]


def thinned(name):
    data = load(name)
    rows = 1000 if name == "happiness" else 300  # some of its categories are rare
    return data.iloc[:: max(1, len(data) // rows)]


def mixture(x, w, a, b, s, t):
    return np.logaddexp(np.log(w) + normal(x, a, s), np.log1p(-w) + normal(x, b, t))


@cache
def two_normals():
    start = {"w": 0.5, "a": 0, "b": 3, "s": 1, "t": 1}
    return mle.Model(
        mixture, start, {"w": (0, 1), "s": POSITIVE, "t": POSITIVE}, data={"x": X}
    ).fit()


@cache
def by_a_difference():
    def logpdf(odds, a, gap):
        return mixture(X, special.expit(odds), a, a + gap, 1, 1)

    return mle.Model(logpdf, {"odds": 0, "a": 0, "gap": 2}).fit()


@cache
def three_kinds():
    x = np.r_[X, np.random.default_rng(1).normal(9, 1, 50)]

    def logpdf(p, q, a, b, c):
        shares = [p, q, 1 - p - q]
        return np.log(
            sum(w * np.exp(normal(x, m, 1)) for w, m in zip(shares, (a, b, c), strict=True))
        )

    start = {"p": 0.3, "q": 0.3, "a": 4, "b": 0, "c": 8}
    return mle.Model(logpdf, start, {"p": (0, 1), "q": (0, 1)}).fit()


@cache
def two_lines():
    z, noise = np.random.default_rng(2).normal(size=(2, 150))
    data = {"z": z, "y": np.where(np.arange(150) < 90, 2, -1) * z + noise / 2}
    start = {"w": 0.5, "s": 1, "a.z": 1, "b.z": -1}
    return mle.Model(
        lambda y, w, a, b, s: mixture(y, w, a, b, s, s),
        start,
        {"w": (0, 1), "s": POSITIVE},
        data=data,
        equations={"a": "z", "b": "z"},
    ).fit()


@cache
def two_kinds():
    return book.two_kinds(load)


TYPED = [
    *[book.weibull, book.cauchy, book.tobit, book.truncated, book.selection],
    *[book.conditional_logit, book.multinomial, book.nested_logit, book.negative_binomial],
    *[book.zero_inflated, book.hurdle, book.autoregression, book.garch],
]
FITS = {
    "Bernoulli": mle.Bernoulli([1, 0, 0, 1, 1]).fit,
    "Poisson": mle.Poisson(COUNTS).fit,
    "Geometric": mle.Geometric(COUNTS).fit,
    "Exponential": mle.Exponential(COUNTS).fit,
    "censored": mle.Exponential(COUNTS, observed=[1, 1, 0, 1, 1]).fit,
    "Normal": mle.Normal(COUNTS).fit,
    **{
        model.__name__: model("inlf ~ educ + age", MROZ).fit
        for model in (mle.Linear, mle.Logit, mle.Probit, mle.PoissonRegression)
    },
    **{make.__name__: lambda make=make: make(thinned) for make in TYPED},
    "ordered probit": lambda: book.ordered(thinned, special.ndtr),
    "ordered logit": lambda: book.ordered(thinned, special.expit),
    **{
        make.__name__: make
        for make in (two_kinds, two_normals, by_a_difference, three_kinds, two_lines)
    },
}


@pytest.mark.parametrize("name", FITS)
def test_the_default_test_rejects_exactly_what_the_default_interval_leaves_out(name, monkeypatch):
    # Every interval is worked out, but only the last three are tried.
    monkeypatch.setattr(book, "WORK", "educ + kidslt6")
    monkeypatch.setattr(book, "HEALTH", "lncoins + disea")
    fit = FITS[name]()
    for parameter, (low, high) in fit.confint().tail(3).iterrows():
        estimate, bounds = fit.params[parameter], fit.model.bounds[fit.model.names.index(parameter)]
        for value in (
            estimate + t * (end - estimate) for end in (low, high) for t in (0.99, 1.01, 1.7)
        ):
            if bounds[0] < value < bounds[1]:
                is_rejected = fit.test({parameter: value}).pvalue < 0.05
                assert is_rejected == (not low <= value <= high), (parameter, value)


@pytest.mark.parametrize(
    ("make", "parameter", "mirror"),
    [
        (two_normals, "a", lambda p: p["b"]),
        (two_normals, "w", lambda p: 1 - p["w"]),
        (by_a_difference, "gap", lambda p: -p["gap"]),
        (by_a_difference, "a", lambda p: p["a"] + p["gap"]),
        (three_kinds, "a", lambda p: p["c"]),
        (three_kinds, "b", lambda p: p["a"]),
        (two_lines, "b.z", lambda p: p["a.z"]),
    ],
)
def test_a_mirror_image_is_rejected(make, parameter, mirror):
    fit = make()
    assert fit.test({parameter: mirror(fit.params)}).pvalue < 0.01


@pytest.mark.parametrize(
    "null", [{"light": 0.75}, {"light": 0.895}, {"heavy": 0.681}, {"share": 0.886}]
)
def test_the_kinds_of_chapter_14_keep_their_names(null):
    fit = two_kinds()
    fixed, result = fit.model.fit(fixed=null), fit.test(null)
    assert result.pvalue < 1e-100 and fixed.params["light"] <= fixed.params["heavy"]
    assert_allclose(result.statistic, 2 * (fit.loglik - fixed.loglik))
    assert_allclose(fit.profile(null), fixed.loglik)
    assert "light < heavy" in fixed._solution.maximum.note


def test_a_kind_pushed_onto_the_other_leaves_a_single_geometric():
    single = mle.Geometric(load("rand_hie")["visits"]).loglik(theta=0.895)
    assert_allclose(two_kinds().profile("light", [0.895]), single)


def test_swapping_both_labels_is_rejected_and_cannot_be_fixed():
    fit, swapped = two_kinds(), {"light": 0.895, "heavy": 0.681}
    assert fit.test(swapped).pvalue == fit.test(swapped, "score").pvalue == 0
    with pytest.raises(mle.NoMaximumError, match=r"mirror image.*light < heavy"):
        fit.model.fit(fixed=swapped)


@pytest.mark.parametrize("a", [1.5, 3.5])
def test_no_other_start_betters_the_restricted_fit_of_a_normal_mixture(a):
    fit = two_normals()
    fixed = fit.model.fit(fixed={"a": a})
    assert fixed.params["b"] >= a
    assert_allclose(mixture(X, *fixed.params).sum(), fit.loglik - fit.test({"a": a}).statistic / 2)
    bounds = [(1e-9, 1 - 1e-9), (a, 30), (0.3, 20), (0.3, 20)]
    for start in [(0.5, a + 2, 1, 1), (0.9, a + 1, 2, 0.5), (0.1, a + 0.1, 0.5, 2)]:
        other = optimize.minimize(
            lambda p: -mixture(X, p[0], a, *p[1:]).sum(), start, bounds=bounds
        )
        assert fixed.loglik > -other.fun - 1e-4


@pytest.mark.parametrize("null", [{"w": 0.3}, {"w": 0.9}, {"s": 3}, {"b": 8}, {"t": 0.4}])
def test_a_fixed_fit_is_the_one_that_is_tested_and_no_worse_than_one_component(null):
    fit = two_normals()
    fixed = fit.model.fit(fixed=null)
    assert fixed.params["a"] <= fixed.params["b"]
    assert_allclose(fit.test(null).statistic, 2 * (fit.loglik - fixed.loglik), rtol=1e-6)
    assert fixed.loglik > mle.Normal(X).fit().loglik - 1e-3


def test_components_that_start_alike_are_parted():
    start, bounds = {"w": 0.5, "a": 1, "b": 1, "s": 1, "t": 1}, {"w": (0, 1)}
    fit = mle.Model(mixture, start, bounds | dict.fromkeys("st", POSITIVE), data={"x": X}).fit()
    assert_allclose(fit.loglik, two_normals().loglik)


def test_components_keep_their_labels_though_their_bounds_differ():
    start = {"w": 0.5, "a": 0, "b": 3, "s": 1, "t": 1}
    bounds = {"w": (0, 1), "b": (-50, 50), "s": POSITIVE, "t": POSITIVE}
    fit = mle.Model(mixture, start, bounds, data={"x": X}).fit()
    null = {"w": 1 - fit.params["w"]}
    assert_allclose(fit.test(null).statistic, two_normals().test(null).statistic, rtol=1e-4)


def test_components_that_are_not_exchangeable_may_cross():
    def logpdf(w, a, b):
        return np.logaddexp(
            np.log(w) + normal(X, a, 1), np.log1p(-w) - np.log(np.pi * (1 + (X - b) ** 2))
        )

    model = mle.Model(logpdf, {"w": 0.5, "a": 0, "b": 3}, {"w": (0, 1)})
    fit = model.fit()
    crossed = model.fit(fixed={"a": fit.params["b"]})
    assert (crossed.params["b"] - crossed.params["a"]) * (fit.params["b"] - fit.params["a"]) < 0


def test_a_mixture_that_has_been_tested_can_be_pickled():
    fit = two_normals()
    before = fit.test({"a": 0.3})
    assert pickle.loads(pickle.dumps(fit)).test({"a": 0.3}) == before


def test_components_may_be_tied_if_they_still_differ():
    z = np.random.default_rng(0).normal(size=300)
    x = np.where(np.arange(300) < 200, z, 0.5 + 4 * z)
    start, bounds = {"w": 0.5, "a": 0, "s": 1, "t": 3}, {"w": (0, 1)}
    fit = mle.Model(mixture, start | {"b": 1}, bounds, data={"x": x}).fit()
    tied = mle.Model(lambda w, a, s, t: mixture(x, w, a, a, s, t), start, bounds).fit()
    assert_allclose(fit.test("a = b").statistic, 2 * (fit.loglik - tied.loglik), rtol=1e-6)
    assert_allclose(fit.test("a = b", "wald").pvalue, fit.test("a = b").pvalue, atol=0.01)


@pytest.mark.parametrize("method", ["lr", "wald"])
def test_equal_components_have_no_usual_test(method):
    statistic = 2 * (two_kinds().loglik - mle.Geometric(load("rand_hie")["visits"]).fit().loglik)
    with pytest.raises(ValueError, match=f"(?s)equal components.*statistic is {statistic:.5g}"):
        two_kinds().test("light = heavy", method)


def weak_exponentials(seed):
    rng = np.random.default_rng(seed)
    x = rng.exponential(1 / np.where(rng.random(100) < 0.7, 1, 4))

    def logpdf(w, a, b):
        return np.log(w * a * np.exp(-a * x) + (1 - w) * b * np.exp(-b * x))

    bounds = {"w": (0, 1), "a": POSITIVE, "b": POSITIVE}
    return x, logpdf, mle.Model(logpdf, {"w": 0.5, "a": 0.5, "b": 2}, bounds).fit()


@pytest.mark.parametrize("w", [0.96, 0.965, 0.97, 0.99])
def test_a_search_that_leaps_far_from_the_fit_is_not_the_last_word(w):
    _, logpdf, fit = weak_exponentials(1011)
    best = optimize.minimize(lambda v: -logpdf(w, *np.exp(v)).sum(), np.log([1, 6]))
    assert_allclose(fit.test({"w": w}).statistic, 2 * (fit.loglik + best.fun), atol=1e-4)


def test_a_held_share_fits_no_worse_than_one_component():
    x, _, fit = weak_exponentials(1013)
    one = 2 * (fit.loglik - mle.Exponential(x).fit().loglik)
    assert fit.test({"w": 0.98291}).statistic < one + 1e-4
    assert fit.confint().loc["w"].tolist() == [0, 1]


def test_a_restricted_fit_does_not_rest_on_a_narrow_peak():
    rng = np.random.default_rng(1001)
    x = np.where(rng.random(300) < 0.3, rng.normal(0, 1, 300), rng.normal(3, 1.5, 300))
    start = {"w": 0.5, "a": 0, "b": 2, "s": 1, "t": 1}
    bounds = {"w": (0, 1), "s": POSITIVE, "t": POSITIVE}
    fit = mle.Model(mixture, start, bounds, data={"x": x}).fit()
    assert fit.test({"w": 0.02}).statistic > fit.test({"w": 0.03}).statistic > 3.85
