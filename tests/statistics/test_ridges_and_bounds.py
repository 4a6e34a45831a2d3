"""Intervals and tests of `Model` along curved ridges, and beside an estimate on its bound."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import mlecourse as mle

POSITIVE = (0, None)


def box_cox(x):
    def logpdf(power, mu, sigma):
        z = (special.boxcox(x, power) - mu) / sigma
        return -(z**2) / 2 - np.log(sigma) + (power - 1) * np.log(x)

    return mle.Model(logpdf, {"power": 1, "mu": 0, "sigma": 1}, {"sigma": POSITIVE})


@pytest.mark.parametrize(
    "x",
    [
        *(np.random.default_rng(seed).lognormal(10, 0.5, 200) for seed in range(3)),
        1e7 / np.random.default_rng(2).normal(5, 1, 200),  # a power near −1 cancels seven digits
    ],
)
def test_a_peak_on_a_curved_ridge_is_accepted(x):
    fit, power = box_cox(x).fit(), stats.boxcox(x)[1]
    logliks = [stats.boxcox_llf(power + step, x) for step in (-0.01, 0, 0.01)]
    assert_allclose(fit.params["power"], power, atol=1e-4)
    assert_allclose(fit.se["power"], 0.01 / np.sqrt(-np.diff(logliks, 2)), rtol=1e-3)


def test_a_profile_follows_a_curved_ridge():
    x = np.random.default_rng(2).gamma(2, 5000, 40)
    fit = box_cox(x).fit()

    def fall(power, mu):
        sigma = np.sqrt(np.mean((special.boxcox(x, power) - mu) ** 2))
        return fit.loglik - fit.model.loglik(power=power, mu=mu, sigma=sigma)

    for mu in fit.confint().loc["mu"]:
        near = min(
            np.linspace(-1, 1, 201), key=lambda power: abs(special.boxcox(x, power).mean() - mu)
        )
        least = optimize.minimize_scalar(fall, (near - 0.01, near + 0.01), args=(mu,)).fun
        assert_allclose(2 * least, stats.chi2.ppf(0.95, 1), rtol=1e-4)
        assert_allclose(fit.test({"mu": mu}).pvalue, 0.05, rtol=1e-4)


def visits(seed):
    rng = np.random.default_rng(seed)
    x, year = rng.normal(size=300), rng.integers(1990, 2010, 300)
    goes = rng.random(300) < special.expit(0.5 + 0.2 * (year - 2000))
    y = goes * np.maximum(rng.poisson(np.exp(1 + 0.7 * x)), 1)
    return pd.DataFrame({"x": x, "year": year, "y": y, "goes": goes})


@pytest.mark.parametrize("seed", range(3))
def test_a_joint_test_does_not_depend_on_where_the_years_begin(seed):
    def hurdle(y, a, b):
        count = stats.poisson.logpmf(y, np.exp(b)) - np.log(1 - np.exp(-np.exp(b)))
        return np.where(y == 0, np.log(1 - special.expit(a)), np.log(special.expit(a)) + count)

    data, equations = visits(seed), {"a": "x + year", "b": "x + year"}
    raw, centred = (
        mle.Model(hurdle, data=data.assign(year=data["year"] - first), equations=equations).fit()
        for first in (0, 2000)
    )
    for null in ("a.x, a.year", "a.x = 0, a.year = 0.4"):
        for method in ("lr", "score"):
            expected = centred.test(null, method).statistic
            assert_allclose(raw.test(null, method).statistic, expected, rtol=1e-5)


def test_the_coefficient_of_a_year_can_be_fixed():
    def probit(goes, year, a, b):
        return np.log(stats.norm.cdf(np.where(goes, 1, -1) * (a + b * year)))

    data = visits(0)
    fit = mle.Model(probit, {"a": 0, "b": 0}, data=data).fit(fixed={"b": -0.1})
    assert_allclose(fit.loglik, mle.Probit("goes ~ year", data).fit(fixed={"year": -0.1}).loglik)


@pytest.fixture
def slope_on_its_bound():
    x, z, noise = np.random.default_rng(1).normal(size=(3, 60))
    return mle.Model(
        lambda y, mu, sigma: stats.norm.logpdf(y, mu, sigma),
        {"sigma": 1},
        {"mu.x": POSITIVE, "sigma": POSITIVE},
        data={"x": x, "z": z, "y": 1 - x + z + noise},
        equations={"mu": "x + z"},
    )


@pytest.mark.parametrize("cov", ["hessian", "sandwich"])
def test_a_score_test_ignores_the_slope_against_a_bound(slope_on_its_bound, cov):
    with pytest.warns(mle.BoundaryWarning):
        fit = slope_on_its_bound.fit(cov=cov)
    expected = slope_on_its_bound.fit(fixed={"mu.x": 0}, cov=cov).test("mu.z = 1", "score")
    assert_allclose(fit.test("mu.z = 1", "score").statistic, expected.statistic, rtol=1e-4)


def test_clusters_and_a_bound_get_advice_that_works(slope_on_its_bound):
    groups = np.arange(60) % 20
    with pytest.warns(mle.BoundaryWarning):
        fit = slope_on_its_bound.fit(groups=groups)
    for method in (None, "wald", "bootstrap"):
        with pytest.raises(ValueError, match="Hold it there with fixed="):
            fit.confint(method=method)
    assert len(slope_on_its_bound.fit(fixed={"mu.x": 0}, groups=groups).confint()) == 3


def test_a_table_of_profile_intervals_has_the_p_values_that_go_with_them():
    fit = box_cox(np.random.default_rng(0).gamma(2, 5000, 40)).fit()
    assert "Intervals: profile" in repr(fit)
    assert fit.params["mu"] < 1.96 * fit.se["mu"]
    assert fit.confint().loc["mu", "low"] > 0
    assert fit.pvalues["mu"] < 0.05
    assert_allclose(fit.pvalues["power"], fit.test({"power": 0}).pvalue, rtol=1e-3)


def box_cox_regression(units):
    def logpdf(y, mu, sigma, power):
        z = (special.boxcox(y, power) - mu) / sigma
        return -(z**2) / 2 - np.log(sigma) + (power - 1) * np.log(y)

    workers = mle.datasets.load("mroz").dropna().head(150)
    data, start = workers.assign(y=units * np.exp(workers["lwage"])), {"sigma": 1, "power": 1}
    return mle.Model(logpdf, start, {"sigma": POSITIVE}, data=data, equations={"mu": "educ + age"})


@pytest.mark.parametrize("units", [1e-4, 1e5, 1e9])
@pytest.mark.parametrize("options", [{}, {"groups": "age"}])
def test_the_units_of_the_outcome_do_not_decide_a_box_cox_fit(units, options):
    fit, plain = (box_cox_regression(u).fit(**options) for u in (units, 1))
    assert_allclose(fit.loglik + 150 * np.log(units), plain.loglik)
    assert_allclose(fit.params["power"], plain.params["power"], rtol=1e-5)
    assert_allclose(fit.se["power"], plain.se["power"], rtol=1e-2)
    ratio = fit.test({"power": 0}).statistic / plain.test({"power": 0}).statistic
    assert_allclose(ratio, 1, rtol=0.5 if options else 1e-4)


def test_profile_limits_may_be_orders_of_magnitude_from_the_estimate():
    y = 1e6 * np.random.default_rng(0).normal(9, 1.5, 100)
    fit = box_cox(y).fit()
    powers = fit.confint().loc["power"]
    # The mean is so well determined, given the power, that its limits are those of the power.
    assert_allclose(fit.confint().loc["mu"], [special.boxcox(y, p).mean() for p in powers], 1e-2)


def test_a_null_at_which_the_formula_is_zero_over_zero_is_its_limit():
    x = np.random.default_rng(0).lognormal(10, 0.5, 50)

    def logpdf(power, mu, sigma):
        z = ((x**power - 1) / power - mu) / sigma
        return -(z**2) / 2 - np.log(sigma) + (power - 1) * np.log(x)

    fit = mle.Model(logpdf, {"power": 1, "mu": 0, "sigma": 1}, {"sigma": POSITIVE}).fit()
    ratio = 2 * (stats.boxcox_llf(stats.boxcox(x)[1], x) - stats.boxcox_llf(0, x))
    assert_allclose(fit.test({"power": 0}).statistic, ratio, rtol=1e-4)
    assert_allclose(fit.model.fit(fixed={"power": 0}).params["mu"], np.log(x).mean(), rtol=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_a_frontier_with_the_wrong_skew_is_least_squares(seed):
    def logpdf(y, mu, sigma, lam):
        z = (y - mu) / sigma
        return np.log(2 / sigma / np.sqrt(2 * np.pi)) - z**2 / 2 + special.log_ndtr(-lam * z)

    x, v, u = np.random.default_rng(seed).normal(size=(3, 200))
    data, start = {"x": x, "y": x + v + 2 * np.abs(u)}, {"sigma": 1, "lam": 1}
    model = mle.Model(
        logpdf, start, dict.fromkeys(start, POSITIVE), data=data, equations={"mu": "x"}
    )
    with pytest.warns(mle.BoundaryWarning, match="'lam'"):
        fit = model.fit(search="local")
    assert fit.params["lam"] == 0
    assert_allclose(fit.loglik, mle.Linear(data["y"], x).fit().loglik)
    assert 0 == fit.confint().loc["lam", "low"] < fit.confint().loc["lam", "high"] < 3


def test_a_logarithm_that_runs_off_is_not_called_unidentified():
    def logpdf(y, mu, sigma, log_lam):
        z = (y - mu) / sigma
        return -np.log(sigma) - z**2 / 2 + special.log_ndtr(-np.exp(log_lam) * z)

    x, v, u = np.random.default_rng(0).normal(size=(3, 200))
    data, start = {"x": x, "y": x + v + 2 * np.abs(u)}, {"sigma": 1, "log_lam": 0}
    model = mle.Model(logpdf, start, {"sigma": POSITIVE}, data=data, equations={"mu": "x"})
    with pytest.raises(mle.NoMaximumError, match=r"rises as 'log_lam' moves.*at infinity"):
        model.fit()


@pytest.mark.parametrize("seed", [1000, 1001])
def test_a_maximum_at_the_edge_of_the_data_is_reported_with_its_cause(seed):
    y = 50 + np.random.default_rng(seed).exponential(700, 250)
    model = mle.Model(lambda a, s: stats.expon.logpdf(y, a, s), {"a": 0, "s": 100}, {"s": POSITIVE})
    best = f"a = {y.min():.6g}, s = {int(y.mean() - y.min())}"
    with pytest.raises(mle.NoMaximumError, match=f"(?s){best}.*further in 'a'"):
        model.fit()


def test_the_other_parameters_are_fitted_at_such_an_edge():
    y = 2 * (1 + np.random.default_rng(0).pareto(2.5, 120))
    start = {"least": 1, "power": 1}
    model = mle.Model(
        lambda least, power: stats.pareto.logpdf(y, power, scale=least),
        start,
        dict.fromkeys(start, POSITIVE),
    )
    power = 1 / np.log(y / y.min()).mean()
    with pytest.raises(mle.NoMaximumError, match=f"power = {str(power)[:4]}"):
        model.fit()
