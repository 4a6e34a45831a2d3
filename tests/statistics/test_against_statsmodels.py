"""Agreement with statsmodels and SciPy, on problems where they are right."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import mlecourse as mle

rng = np.random.default_rng(7)
X = pd.DataFrame({"a": rng.normal(2, 3, 300), "b": rng.integers(2, size=300), "c": rng.random(300)})
INDEX = 0.2 * X["a"] - 0.5 * X["b"]
REAL, BINARY = INDEX + rng.normal(size=300), (rng.logistic(size=300) < INDEX).astype(int)
EXPOSURE = rng.uniform(0.5, 4, 300)
COUNT = pd.Series(rng.poisson(EXPOSURE * np.exp(INDEX)))
FULL = sm.add_constant(X)
families = sm.families

CASES = {
    "logit": (mle.Logit, sm.Logit, families.Binomial(), BINARY, {}),
    "probit": (mle.Probit, sm.Probit, families.Binomial(families.links.Probit()), BINARY, {}),
    "poisson": (mle.PoissonRegression, sm.Poisson, families.Poisson(), COUNT, {}),
    "exposure": (
        mle.PoissonRegression,
        sm.Poisson,
        families.Poisson(),
        COUNT,
        {"exposure": EXPOSURE},
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def test_index_model_fit(case):
    model, peer, _, y, options = case
    ours, theirs = model(y, X, **options).fit(), peer(y, FULL, **options).fit(disp=0)
    assert_allclose(ours.params, theirs.params, rtol=1e-8)
    assert_allclose(ours.cov, theirs.cov_params(), rtol=1e-7)
    assert_allclose([ours.loglik, ours.aic, ours.bic], [theirs.llf, theirs.aic, theirs.bic])
    assert_allclose(ours.confint(0.9, "wald"), theirs.conf_int(0.1), rtol=1e-7)
    assert_allclose(ours.fitted, theirs.predict(), rtol=1e-8)
    assert_allclose(ours.model.loglik(**ours.params), theirs.llf)

    scores = theirs.model.score_obs(theirs.params.to_numpy())
    assert_allclose(ours.model.fit(cov="opg").cov, np.linalg.inv(scores.T @ scores), rtol=1e-6)
    robust = peer(y, FULL, **options).fit(disp=0, cov_type="HC0")
    assert_allclose(ours.model.fit(cov="sandwich").cov, robust.cov_params(), rtol=1e-6)


def test_three_tests(case):
    model, peer, family, y, options = case
    fit, null = model(y, X, **options).fit(), {"b": 0, "c": 0}
    full = peer(y, FULL, **options).fit(disp=0)
    small = sm.GLM(y, FULL[["const", "a"]], family, **options).fit(tol=1e-13)
    assert_allclose(fit.test(null).statistic, 2 * (full.llf - small.llf))
    wald = full.wald_test("b = 0, c = 0", scalar=True)
    assert_allclose(tuple(fit.test(null, "wald")), [wald.statistic, 2, wald.pvalue], rtol=1e-6)
    score = small.score_test(exog_extra=X[["b", "c"]].to_numpy(), observed=False)
    assert_allclose(fit.test(null, "score").statistic, score[0], rtol=1e-6)


def test_profile_limits_are_where_the_likelihood_ratio_test_rejects(case):
    model, _, family, y, options = case
    fit = model(y, X, **options).fit()
    for limit in fit.confint().loc["a"]:
        held = sm.GLM(y, FULL.drop(columns="a"), family, offset=limit * X["a"], **options)
        assert_allclose(2 * (fit.loglik - held.fit(tol=1e-13).llf), stats.chi2.ppf(0.95, 1))


@pytest.mark.parametrize("name", ["logit", "probit", "poisson"])
def test_marginal_effects_and_bands(name):
    model, peer, _, y, _ = CASES[name]
    ours, theirs = model(y, X).fit(), peer(y, FULL).fit(disp=0)
    for discrete in ([], ["b"]):
        effects, expected = (
            ours.marginal_effects(discrete=discrete),
            theirs.get_margeff(dummy=bool(discrete)),
        )
        assert_allclose(effects["estimate"], expected.margeff, rtol=1e-7)
        assert_allclose(effects["se"], expected.margeff_se, rtol=1e-6)
    band = ours.predict(X.head(), interval="mean")
    assert_allclose(band[["low", "high"]], theirs.get_prediction(FULL.head()).conf_int(), rtol=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
def test_linear(intercept):
    model, design = mle.Linear(REAL, X, intercept), FULL if intercept else X
    ours, theirs = model.fit(), sm.OLS(REAL, design).fit()
    assert_allclose(ours.params[:-1], theirs.params)
    assert_allclose(ours.cov.iloc[:-1, :-1], theirs.cov_params())
    assert_allclose(ours.confint(0.9)[:-1], theirs.conf_int(0.1))
    assert_allclose(
        ours.confint().iloc[-1], theirs.ssr / stats.chi2.ppf([0.975, 0.025], theirs.df_resid)
    )
    assert_allclose([ours.loglik, ours.s2], [theirs.llf, theirs.scale])
    assert_allclose(ours.aic, theirs.aic + 2)  # we count sigma2, as R does
    assert_allclose(ours.residuals, theirs.resid)
    assert_allclose(model.fit(cov="sandwich").se[:-1], theirs.HC0_se)
    expected = theirs.get_prediction(design.head()).summary_frame()
    for interval, prefix in [("mean", "mean_ci"), ("prediction", "obs_ci")]:
        limits = ours.predict(X.head(), interval)[["low", "high"]]
        assert_allclose(limits, expected[[f"{prefix}_lower", f"{prefix}_upper"]])


def test_linear_tests_come_in_their_order():
    fit = mle.Linear(REAL, X).fit(cov="hessian")
    full, small = (sm.OLS(REAL.to_numpy(), FULL.to_numpy()[:, :k]).fit() for k in (4, 2))
    wald, lr, score = (fit.test({"b": 0, "c": 0}, m).statistic for m in ("wald", "lr", "score"))
    assert_allclose(wald, 300 * (small.ssr / full.ssr - 1))
    assert_allclose([lr, score], [full.compare_lr_test(small)[0], full.compare_lm_test(small)[0]])
    assert wald > lr > score


def test_fixed_coefficient_is_a_shifted_outcome():
    ours = mle.Linear(REAL, X).fit(fixed={"a": 0.3})
    theirs = sm.OLS(REAL - 0.3 * X["a"], FULL.drop(columns="a")).fit()
    assert_allclose(ours.params[theirs.params.index], theirs.params)
    assert_allclose(ours.se[theirs.params.index], theirs.bse)
    assert_allclose(ours.confint()[:-1], theirs.conf_int())
    assert (ours.params["a"], ours.se["a"], ours.fixed) == (0.3, 0, {"a": 0.3})


def test_known_variance_gives_z_intervals():
    ours = mle.Linear(REAL, X).fit(fixed={"sigma2": 4})
    theirs = sm.OLS(REAL, FULL).fit(cov_type="fixed scale", cov_kwds={"scale": 4}, use_t=False)
    assert_allclose(ours.confint(), theirs.conf_int())
    assert_allclose(ours.se[:-1], theirs.bse)


def test_one_sample_models_keep_every_constant():
    x = np.array([0, 3, 1, 1, 6])
    for ours, expected in [
        (mle.Geometric(x).loglik(theta=0.6), stats.geom.logpmf(x + 1, 0.4)),
        (mle.Poisson(x).loglik(mean=2), stats.poisson.logpmf(x, 2)),
        (mle.Exponential(x).loglik(rate=2), stats.expon.logpdf(x, scale=0.5)),
        (mle.Bernoulli(x > 1).loglik(p=0.3), stats.bernoulli.logpmf(x > 1, 0.3)),
        (mle.Normal(x).loglik(mean=1, sigma2=4), stats.norm.logpdf(x, 1, 2)),
    ]:
        assert_allclose(ours, expected.sum())


def test_exact_intervals_of_one_sample():
    x = np.array([0, 3, 1, 1, 6])
    assert_allclose(
        mle.Normal(x).fit().confint().iloc[0], stats.ttest_1samp(x, 0).confidence_interval()
    )
    low, high = mle.Geometric(x).fit().confint().iloc[0]
    assert_allclose([stats.nbinom.sf(10, 5, 1 - low), stats.nbinom.cdf(11, 5, 1 - high)], 0.025)


def test_bootstrap_is_the_percentile_interval():
    x = rng.exponential(size=80)
    ours = mle.Exponential(x).fit().confint(method="bootstrap", reps=20_000, rng=1)
    theirs = stats.bootstrap([x], np.mean, n_resamples=20_000, method="percentile", random_state=2)
    assert_allclose(1 / ours.iloc[0, ::-1], theirs.confidence_interval, rtol=0.01)
