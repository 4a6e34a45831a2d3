"""Clustered tests keep their size, agree with every interval, and refuse a single cluster."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import mlecourse as mle
from benchmarks.cluster_size import draw, rejection_rates

pytestmark = pytest.mark.filterwarnings("ignore:There is no clustered error")
LATENT, X, GROUPS = draw("unequal", 30, 2, np.random.default_rng(1))
DATA = X.assign(y=1 * (LATENT > 0), g=GROUPS, treated=1 * (np.bincount(GROUPS).argmax() == GROUPS))


def typed_logit(formula, data):
    def logpdf(y, eta):
        return special.log_expit((2 * y - 1) * eta)

    return mle.Model(logpdf, data=data, equations={"eta": formula.split("~")[1]})


MODELS = [mle.Linear, mle.Logit, mle.Probit, mle.PoissonRegression, typed_logit]


def mean_of(model):
    return {"of": lambda eta: special.expit(eta)} if model is typed_logit else {}


@pytest.mark.parametrize(
    ("model", "design", "G", "q"),
    [
        ("Logit", "independent", 10, 8),
        ("Linear", "unequal", 30, 8),
        ("Linear", "three treated", 30, 1),
    ],
)
def test_size(model, design, G, q):
    ours, chi_squared = rejection_rates(model, design, G, q, reps=120)
    assert ours < 0.08 and chi_squared > 0.2


def test_a_cluster_that_dominates_by_an_outlier_costs_degrees_of_freedom():
    x, counts = np.tile([-1, 0, 1], 30), np.random.default_rng(0).poisson(5, 90)
    calm, wild = (
        mle.PoissonRegression(y, x).fit(groups=np.arange(90) // 3).test("x1").df
        for y in (counts, np.append(60, counts[1:]))
    )
    assert calm > 20 and wild < 6


def test_equal_clusters_give_hotellings_test():
    rng, G = np.random.default_rng(0), 12
    X = np.tile(rng.normal(size=(6, 3)), (G, 1))
    # Residuals of one size, which cancel at each of the six points.
    residuals = rng.permuted(np.tile([[1], [-1]], (G // 2, 6)), axis=0).ravel()
    fit = mle.Linear(X @ [0.2, 0, -0.1] + residuals, X).fit(groups=np.repeat(range(G), 6))
    b, V = fit.params[1:4], fit.cov.iloc[1:4, 1:4] * (72 - 4) / (72 - 1)
    F = b @ np.linalg.solve(V, b) * (G - 3) / (3 * (G - 1))
    result = fit.test("x1, x2, x3")
    assert result.df == (3, G - 3)
    assert_allclose([result.statistic, result.pvalue], [F, stats.f.sf(F, 3, G - 3)])


def test_a_cluster_that_informs_on_one_combination_costs_degrees_of_freedom():
    # Each of 12 clusters has the same share, but half know only x1, and half only x2.
    X = np.kron(np.tile(np.eye(2), (6, 1)), [[1], [-1], [1], [-1]])
    fit = mle.Linear(X.sum(axis=1) * np.repeat([1, -1], 24), X, intercept=False)
    _, df = fit.fit(groups=np.arange(48) // 4).test("x1, x2").df
    assert_allclose(df, (12 - 2) * (12 / (4 / 3) - 1) / (12 - 1), atol=0.05)


def test_the_jackknife_is_that_of_refitting_without_each_cluster():
    fit = mle.Linear("y ~ x0 + x1", DATA).fit(groups="g")
    without = [
        mle.Linear("y ~ x0 + x1", DATA[DATA["g"] != g]).fit().params["x0"] for g in range(30)
    ]
    se = np.sqrt(29 / 30 * np.sum((np.array(without) - fit.params["x0"]) ** 2))
    within = mle.Linear("x0 ~ x1", DATA).fit().residuals ** 2
    squares = within * fit.residuals**2
    shares = (within / within.sum() + squares / squares.sum()).groupby(GROUPS).sum() / 2
    result = fit.test("x0")
    assert_allclose(result.statistic, fit.params["x0"] / se)
    assert_allclose(result.df, 1 / np.sum(shares**2) - 1, atol=0.05)


def test_many_small_clusters_are_close_to_their_exact_jackknife():
    fit = mle.Linear("y ~ x0 + x1", DATA).fit(groups=np.arange(len(DATA)))
    hc3 = fit.model.fit(cov="HC3").test("x0").statistic
    assert_allclose(fit.test("x0").statistic, hc3 / np.sqrt(1 - 1 / len(DATA)), rtol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_tables_intervals_and_functions_agree_with_the_test(model):
    fit = model("y ~ x0 + x1", DATA).fit(groups="g")
    const, name = fit.params.index[:2]
    limits = fit.confint().loc[name]
    assert_allclose([fit.test({name: limit}).pvalue for limit in limits], 0.05)
    assert_allclose(fit.pvalues[name], fit.test(name).pvalue)
    assert f"{limits['low']:#.5g}" in repr(fit) and "jackknife" in repr(fit)
    total = fit.delta(lambda p: p[const] + 2 * p[name])
    assert_allclose(fit.test(f"{const} + 2*{name} = {total.high:.12f}").pvalue, 0.05, rtol=1e-5)
    index = (lambda eta: eta) if model is typed_logit else (lambda index: index)
    band = fit.predict({"x0": [2], "x1": [0]}, "mean", of=index)
    assert_allclose(band[["low", "high"]].iloc[0], [total.low, total.high], rtol=1e-6)
    assert_allclose(fit.marginal_effects(of=index).loc["x0", ["low", "high"]], limits, rtol=1e-5)


def test_a_typed_logit_is_tested_as_the_built_in_one():
    typed, built_in = (m("y ~ x0 + x1", DATA).fit(groups="g") for m in (typed_logit, mle.Logit))
    assert_allclose(typed.confint(), built_in.confint(), rtol=1e-4)
    assert_allclose(typed.test("eta.x0, eta.x1").pvalue, built_in.test("x0, x1").pvalue, rtol=1e-4)


@pytest.mark.parametrize("model", MODELS)
def test_nothing_that_rests_on_one_cluster_has_an_error(model):
    with pytest.warns(UserWarning, match="no clustered error for '(eta.)?treated'"):
        fit = model("y ~ x0 + treated", DATA).fit(groups="g")
    _, x, treated = fit.params.index[:3]
    for shown in (fit.se, fit.pvalues, fit.confint()["low"], fit.cov[x]):
        assert shown[:3].isna().tolist() == [False, False, True]
    assert "one cluster" in repr(fit) and "nan" not in repr(fit) + repr(mle.compare(fit))
    for attempt in (
        lambda: fit.test(treated),
        lambda: fit.test(treated, "score"),
        lambda: fit.test(f"{x} = {treated}"),
        lambda: fit.test(f"{x}, {treated}"),
        lambda: fit.test(f"{x} + {treated}/1000, {x}"),
        lambda: fit.delta(lambda p: np.exp(p[treated])),
        lambda: fit.confint(method="bootstrap"),
    ):
        with pytest.raises(ValueError, match="rests on one cluster"):
            attempt()
    with pytest.warns(UserWarning, match="the effect of 'treated'"):
        assert fit.marginal_effects(**mean_of(model))["se"].isna().tolist() == [False, True]
    with pytest.warns(UserWarning, match="the prediction in 1 of 2 rows"):
        band = fit.predict({"x0": 0, "treated": [0, 1]}, "mean", **mean_of(model))
    assert band["low"].isna().tolist() == [False, True]


def test_a_dummy_for_each_cluster_leaves_the_slope_its_test():
    fit = mle.Linear("y ~ x0 + C(g)", DATA).fit(groups="g")
    assert fit.se.dropna().index.tolist() == ["x0", "sigma2"]
    within = DATA - DATA.groupby("g").transform("mean")
    expected = mle.Linear("y ~ 0 + x0", within).fit(groups=GROUPS).test("x0")
    assert_allclose(tuple(fit.test("x0")), tuple(expected))


def test_a_model_of_nothing_but_cluster_dummies_has_no_errors():
    fit = mle.PoissonRegression(DATA["y"] + 1, pd.get_dummies(GROUPS, drop_first=True)).fit(
        groups=GROUPS
    )
    assert fit.se.isna().all() and fit.confint().isna().all(axis=None)


def test_a_combination_can_rest_on_one_cluster_or_be_free_of_it():
    data = pd.DataFrame({"y": LATENT, "a": X["x0"] + DATA["treated"], "b": X["x0"]})
    fit = mle.Linear("y ~ a + b", data).fit(groups=GROUPS)
    assert fit.se[["a", "b"]].isna().all()
    expected = mle.Linear(LATENT, DATA[["x0", "treated"]]).fit(groups=GROUPS).test("x0")
    assert_allclose(tuple(fit.test("a + b = 0")), tuple(expected))


@pytest.mark.parametrize("method", ["bootstrap", "profile", "exact"])
def test_a_refusal_recommends_a_method_that_works(method):
    fit = mle.Linear("y ~ x0 + treated", DATA).fit(groups="g")
    with pytest.raises(ValueError, match='Use method="wald"'):
        fit.confint(method=method)
    assert fit.confint(method="wald").loc["x0"].notna().all()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("term", ["treated", "C(g)"])
def test_an_effect_has_an_error_if_its_own_coefficients_have(model, term):
    rng, g = np.random.default_rng(0), np.minimum(np.arange(600) // 40, 11)
    x = rng.normal(size=600)
    data = pd.DataFrame({"y": 1 * (1.5 * x > rng.logistic(size=600)), "x": x, "g": g})
    fit = model(f"y ~ x + {term}", data.assign(treated=g == 11)).fit(groups="g")
    effects = fit.marginal_effects(**mean_of(model))
    assert effects.dropna().index.tolist() == ["x"]
    assert effects.iloc[1:, 1:].isna().all(axis=None)


def test_an_effect_allows_for_the_luck_of_a_large_treated_cluster():
    rng, g = np.random.default_rng(0), np.maximum(np.arange(-280, 600) // 20, 0)
    covered = []
    for _ in range(100):
        x, luck = rng.normal(size=len(g)), 0.6 * rng.normal(size=30)[g]
        index = 0.8 * x + (g == 0)
        fit = mle.Probit(index + luck + rng.normal(0, 0.8, len(g)) > 0, {"x": x, "d": g == 0})
        low, high = fit.fit(groups=g).marginal_effects().loc["x", ["low", "high"]]
        covered.append(low < 0.8 * stats.norm.pdf(index).mean() < high)
    assert np.mean(covered) > 0.88  # three in four, if that luck is ignored


def test_what_rests_on_one_cluster_has_no_error_however_small_that_part_looks():
    g = np.maximum(np.arange(-20_000, 60) // 5, 0)
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(len(g), 2)), columns=["y", "x"]).assign(g=g, d=g == 0)
    fit = mle.Linear("y ~ x + d", data).fit(groups="g")
    assert fit.se.isna().tolist() == [False, False, True, False]
    band = fit.predict({"x": 50, "d": [0, 1]}, "mean")
    assert band["low"].isna().tolist() == [False, True]


def test_an_effect_through_an_interaction_with_one_cluster_has_no_error():
    effects = mle.Logit("y ~ x0*treated + x1", DATA).fit(groups="g").marginal_effects()
    assert effects["se"].dropna().index.tolist() == ["x1"]
