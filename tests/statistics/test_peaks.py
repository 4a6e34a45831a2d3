"""Likelihoods with several peaks, or with mirror images of one."""

import numpy as np
import pandas as pd
import pytest
from book_models import normal
from numpy.testing import assert_allclose
from scipy import optimize, stats

import mlecourse as mle

POSITIVE = (0, None)
SIX = [-3.4, -3.0, -2.6, 2.6, 3.0, 3.3]


def mixture(x, w, a, b, s, t):
    return np.logaddexp(np.log(w) + normal(x, a, s), np.log1p(-w) + normal(x, b, t))


def two_normals(x, a, b):
    start = {"w": 0.5, "a": a, "b": b, "s": 1, "t": 1}
    bounds = {"w": (0, 1), "s": POSITIVE, "t": POSITIVE}
    return mle.Model(mixture, start, bounds, data={"x": x})


def cauchy(x, start):
    return mle.Model(lambda mu: stats.cauchy.logpdf(x, mu), {"mu": start})


@pytest.mark.parametrize("gap", [8, 100, 3000])
def test_the_higher_peak_is_found_and_the_lower_reported(gap):
    model = cauchy(np.r_[np.linspace(-1, 1, 9), gap + np.linspace(-1, 1, 12)], start=0)
    local, fit = model.fit(search="local"), model.fit()
    assert abs(local.params["mu"]) < 1 and abs(fit.params["mu"] - gap) < 1
    assert_allclose(fit.peaks["loglik"], [fit.loglik, local.loglik])
    assert "The start led to a local maximum" in repr(fit) and "highest of 2" in fit._repr_html_()


@pytest.mark.parametrize("start", [-3, 3])
def test_an_interval_in_two_pieces(start):
    fit = cauchy(SIX, start).fit()
    with pytest.warns(UserWarning, match="2 pieces: -3.736 to -1.336 and 1.307 to 3.709"):
        limits = fit.confint().loc["mu"]
    assert_allclose(2 * (fit.loglik - fit.model.loglik(mu=limits)), stats.chi2.ppf(0.95, 1))
    assert "-3.7357" in repr(fit)
    assert_allclose(fit.pvalues["mu"], fit.test({"mu": 0}).pvalue)


def test_a_profile_takes_the_higher_of_two_peaks():
    x = np.array(SIX)

    def logpdf(mu, shift):
        return stats.cauchy.logpdf(x, mu) + normal(shift, mu / 3, 2)

    fit = mle.Model(logpdf, {"mu": 3, "shift": 0}).fit()
    best = fit.model.loglik(mu=np.linspace(-4, 4, 801), shift=-1).max()
    assert_allclose(fit.profile("shift", [-1]), best, atol=1e-3)


@pytest.mark.parametrize("copies", [1, 25])
def test_a_mixture_that_pairs_the_wrong_clusters(copies):
    rng = np.random.default_rng(0)
    x = np.repeat([-10, 0, 12], copies * np.array([120, 50, 40])) + rng.normal(size=210 * copies)
    wrong, right = (two_normals(x, *start).fit(search="local") for start in [(-5, 12), (-10, 5)])
    assert wrong.loglik < right.loglik - 30
    assert_allclose(wrong.model.fit().loglik, right.loglik)


def test_a_mixture_of_regressions():
    rng = np.random.default_rng(3)
    x, kind = rng.normal(size=300), rng.choice(3, 300, p=[0.55, 0.25, 0.2])
    data = pd.DataFrame({"x": x, "y": np.array([-10, 0, 12])[kind] + x + rng.normal(size=300)})

    def model(a, b):
        start = {"w": 0.5, "s": 1, "t": 1, "a.const": a, "b.const": b}
        bounds = {"w": (0, 1), "s": POSITIVE, "t": POSITIVE}
        return mle.Model(
            lambda y, w, a, b, s, t: mixture(y, w, a, b, s, t),
            start,
            bounds,
            data=data,
            equations={"a": "x", "b": "x"},
        )

    best = model(-10, 5).fit(search="local").loglik
    assert model(-5, 12).fit(search="local").loglik < best - 30
    assert_allclose(model(-5, 12).fit().loglik, best)


def test_a_frequency():
    rng = np.random.default_rng(1)
    t = np.sort(rng.uniform(0, 20, 80))
    y = 2 * np.sin(2.4 * t + 1) + rng.normal(size=80)

    def logpdf(w, a, b, s):
        return normal(y, a * np.sin(w * t) + b * np.cos(w * t), s)

    model = mle.Model(logpdf, {"w": 0.7, "a": 1, "b": 1, "s": 1}, {"s": POSITIVE})
    assert abs(model.fit(search="local").params["w"]) < 2
    assert_allclose(abs(model.fit().params["w"]), 2.4, atol=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("start", [(0, 6), (6, 0)])
def test_swapped_labels_are_no_second_peak(start):
    x = np.repeat([0, 6], [80, 120]) + np.random.default_rng(2).normal(size=200)
    fit = two_normals(x, *start).fit()
    assert_allclose(fit.params[["a", "b"]], start, atol=0.3)
    assert (fit.peaks["loglik"] > fit.loglik - 10).sum() == 1
    assert np.diff(fit.confint().loc["a"]) < 1


def test_a_component_on_three_close_points_is_passed_over():
    x = np.repeat([0, 3], 40) + np.random.default_rng(4).normal(size=80)
    fit = two_normals(np.r_[x, 6.5 + np.array([0, 1e-3, 2e-3])], 0, 3).fit()
    assert fit.params[["s", "t"]].min() > 0.3


def test_a_concave_likelihood_costs_a_few_probes():
    calls = []

    def logpdf(mu, sigma):
        calls.append(mu)
        return normal(np.array(SIX), mu, sigma)

    model = mle.Model(logpdf, {"mu": 0, "sigma": 1}, {"sigma": POSITIVE})
    counts = [(calls.clear(), model.fit(search=way), len(calls))[2] for way in ("local", "wide")]
    assert counts[1] - counts[0] < 12


@pytest.mark.parametrize("start", [1, 100, 1000])
def test_a_sign_that_does_not_matter(start):
    x = mle.datasets.load("aircondit").query("aircraft == 9")["hours"].to_numpy()

    def logpdf(mu, sigma):
        return -np.log(2 * np.pi * sigma**2) / 2 - (x - mu) ** 2 / (2 * sigma**2)

    fit = mle.Model(logpdf, {"mu": 0, "sigma": start}).fit()
    for method in ("bootstrap", "profile"):
        expected = np.sqrt(mle.Normal(x).fit().confint(0.9, method, 59, rng=1).loc["sigma2"])
        assert_allclose(fit.confint(0.9, method, 59, rng=1).loc["sigma"], expected, rtol=1e-6)
    assert fit.model.loglik(mu=0, sigma=-50) == fit.model.loglik(mu=0, sigma=50)


def test_a_bootstrap_keeps_the_labels_of_a_mixture():
    x = np.repeat([0, 3.5], [30, 40]) + np.random.default_rng(5).normal(size=70)

    def logpdf(w, a, b):
        return mixture(x, w, a, b, 1, 1)

    fit = mle.Model(logpdf, {"w": 0.5, "a": 0, "b": 3}, {"w": (0, 1)}).fit()
    limits = fit.confint(0.98, "bootstrap", 99, rng=0)
    assert limits.loc["a", "high"] < 1 and limits.loc["b", "low"] > 2.5
    truth = optimize.minimize(lambda p: -logpdf(*p).sum(), [0.4, 0, 3.5], method="Nelder-Mead")
    assert_allclose(fit.loglik, -truth.fun, atol=1e-4)


def test_a_bootstrap_keeps_the_sign_of_an_equation():
    data = mle.datasets.load("aircondit").query("aircraft == 9")

    def logpdf(hours, mu, s):
        return -np.log(s**2) / 2 - (hours - mu) ** 2 / (2 * s**2)

    fit = mle.Model(logpdf, {"mu": 100, "s.const": 100}, data=data, equations={"s": "1"}).fit()
    expected = mle.Normal(data["hours"]).fit().confint(0.9, "bootstrap", 59, rng=1).loc["sigma2"]
    assert_allclose(
        fit.confint(0.9, "bootstrap", 59, rng=1).loc["s.const"], expected**0.5, rtol=1e-5
    )


@pytest.mark.parametrize("gap", [8, 12, 20, 50])
def test_a_higher_peak_is_found_along_an_equation(gap):
    rng = np.random.default_rng(3)
    data = {"y": rng.normal(np.repeat([0, gap], [60, 40])), "z": rng.normal(size=100)}
    model = mle.Model(
        lambda y, m: stats.t.logpdf(y - m, 2), {"m.const": gap}, data=data, equations={"m": "z"}
    )
    assert abs(model.fit().params["m.const"]) < 1
