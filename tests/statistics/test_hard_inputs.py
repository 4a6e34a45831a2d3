"""Small inputs on which other tools give a wrong number without a word, and their relatives."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import mlecourse as mle

BINARY = [mle.Logit, mle.Probit]
INDEX_MODELS = [*BINARY, mle.PoissonRegression]
REGRESSIONS = [mle.Linear, *INDEX_MODELS]
SIX = [1, 2, 3, 4, 5, 6]
FALLING = [20.1, 18.8, 18.2, 16.9, 16.1, 15.0]
FALLING_FIT = [21.006666666666668, -0.9971428571428573], [0.15310542067892272, 0.03931384274390537]


def assert_fit(fit, params, se, loglik=None, rtol=1e-8):
    assert_allclose(fit.params[: len(params)], params, rtol=rtol)
    assert_allclose(fit.se[: len(se)], se, rtol=10 * rtol)
    if loglik is not None:
        assert_allclose(fit.loglik, loglik, rtol=1e-10)


@pytest.mark.parametrize("model", BINARY)
@pytest.mark.parametrize("units", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    "x", [[1, 2, 3, 4, 6, 7, 8, 9], [1, 2, 3, 5, 5, 7, 8, 9]], ids=["complete", "quasi"]
)
def test_separation(model, units, x):
    X = {"noise": [1, 0, 0, 1, 1, 0, 1, 0], "x": units * np.array(x)}
    with pytest.raises(mle.NoMaximumError, match=r"Separation: 'x' can"):
        model([0, 0, 0, 0, 1, 1, 1, 1], X).fit()


@pytest.mark.parametrize("model", BINARY)
def test_separation_by_a_combination(model):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=list("abc"))
    with pytest.raises(mle.NoMaximumError, match="'a' and 'c' can"):
        model(X["a"] + X["c"] > 0.3, X).fit()


@pytest.mark.parametrize("model", INDEX_MODELS)
def test_a_rare_dummy_with_no_events(model):
    rng = np.random.default_rng(1)
    y, rare = rng.integers(2, size=20_000), np.isin(np.arange(20_000), [77, 12_345])
    y[rare] = 0
    X = {"x": rng.normal(size=20_000), "rare": rare}
    with pytest.raises(mle.NoMaximumError, match="Separation: 'rare' can"):
        model(y, X).fit()
    assert model(y, X).fit(fixed={"rare": -1}).params["rare"] == -1


@pytest.mark.parametrize("model", INDEX_MODELS)
def test_an_outcome_that_is_always_zero(model):
    with pytest.raises(mle.NoMaximumError, match="0 in every row"):
        model([0] * 6, SIX).fit()


@pytest.mark.parametrize("model", BINARY)
def test_a_narrow_overlap_is_not_separation(model):
    fit = model([0, 0, 0, 1, 0, 1, 1, 1], [1, 2, 3, 4.9999, 5.0001, 7, 8, 9]).fit()
    for name in fit.params.index:
        for step in (-0.01, 0.01):
            assert fit.profile(name, fit.params[name] + step * fit.se[name]).item() < fit.loglik


@pytest.mark.parametrize("model", BINARY)
@pytest.mark.parametrize("far", [1e3, 1e6, 1e10, 1e30])
def test_a_far_point_on_the_right_side_changes_nothing(model, far):
    y, x = [0, 0, 1, 0, 1, 0, 1, 1], list(range(1, 9))
    plain = model(y, x).fit()
    assert_fit(model([*y, 1], [*x, far]).fit(), plain.params, plain.se, plain.loglik, rtol=1e-7)


@pytest.mark.parametrize("model", REGRESSIONS)
def test_dummy_trap(model):
    a = np.array([1, 1, 1, 0, 0, 0, 0])
    with pytest.raises(ValueError, match="'const', 'a' and 'b' are collinear"):
        model([0, 1, 0, 1, 1, 0, 1], {"a": a, "other": range(7), "b": 1 - a})


def test_dummy_trap_mended():
    fit = mle.Linear([4.1, 5.2, 4.5, 7.3, 6.8, 7.9, 7.0], [1, 1, 1, 0, 0, 0, 0]).fit()
    assert_fit(fit, [7.25, -2.65], [0.25592967784139464, 0.39093904043128447])


def test_collinear_but_for_rounding():
    x = np.random.default_rng(2).normal(20, 5, 1000)
    with pytest.raises(ValueError, match="'celsius' and 'fahrenheit' are collinear"):
        mle.Linear(x**2, {"celsius": x, "fahrenheit": 1.8 * x + 32})
    with pytest.raises(ValueError, match="'same' does not vary"):
        mle.Linear(x**2, {"x": x, "same": np.full(1000, 0.1)})


def test_missing_outcome():
    data = pd.DataFrame({"x": SIX, "y": [2.1, 3.9, np.nan, 8.2, 9.8, 12.1]})
    with pytest.raises(ValueError, match="'y' is missing in 1 of 6 rows, first in row 2"):
        mle.Linear(data["y"], data["x"])
    fit = mle.Linear(data.dropna()["y"], data.dropna()["x"]).fit()
    assert_fit(
        fit, [0.0325581395348837, 1.9965116279069768], [0.18509202832856964, 0.04570521862100812]
    )


def test_geometric_counts_from_zero():
    fit = mle.Geometric([0, 2, 1, 0, 4, 0, 3, 1]).fit()
    assert_allclose(1 - fit.params["theta"], 0.42105263157894735)
    assert "on 0, 1, 2" in repr(fit)
    with pytest.warns(UserWarning, match="counts trials, where zero is impossible"):
        mle.Geometric([1, 3, 2, 1, 5, 1, 4, 2] * 2)


def test_exponential_gives_the_rate():
    fit = mle.Exponential([1.2, 3.5, 0.8, 2.4, 5.1, 2.0]).fit()
    assert_fit(fit, [0.4], [0.16329931618554522])
    assert_allclose(fit.delta(lambda rate: 1 / rate).estimate, 2.5)


@pytest.mark.parametrize(
    ("model", "high"),
    [
        (mle.Bernoulli([0] * 12), 0.2646484693970512),
        (mle.Poisson([0] * 12), 0.30740662117616135),
        (mle.Geometric([0] * 12), 1 - 0.025 ** (1 / 12)),
        (mle.Exponential([3e9, 5e9], observed=[0, 0]), stats.chi2.ppf(0.95, 1) / 16e9),
        (
            mle.Model(lambda m: stats.poisson.logpmf([0] * 12, m), {"m": 1}, {"m": (0, None)}),
            stats.chi2.ppf(0.95, 1) / 24,
        ),
    ],
)
@pytest.mark.parametrize("cov", [None, "sandwich"])
def test_no_events(model, high, cov):
    with pytest.warns(mle.BoundaryWarning):
        fit = model.fit(cov=cov)
    assert (fit.params.item(), fit.loglik) == (0, 0)
    assert_allclose(fit.confint().iloc[0], [0, high], rtol=1e-6)
    assert "boundary" in repr(fit) and "nan" not in repr(fit)
    for attempt in (
        lambda: fit.confint(method="wald"),
        lambda: fit.confint(method="bootstrap"),
        lambda: fit.delta(lambda p: 2 * p.item()),
        lambda: fit.test({model.names[0]: 0.5}, "wald"),
    ):
        with pytest.raises(ValueError, match="on the boundary"):
            attempt()


@pytest.mark.parametrize("y", [[0.4, 0.5, 0.6, 0.7, 0.8, 0.9], [0.1] * 6, [0] * 6])
def test_perfect_fit(y):
    with pytest.warns(mle.BoundaryWarning, match="perfect"):
        fit = mle.Linear(y, SIX).fit()
    assert (fit.params["sigma2"], fit.loglik, fit.se.max()) == (0, np.inf, 0)
    assert_allclose(fit.confint()["high"], fit.params, atol=1e-14)
    assert "nan" not in repr(fit)
    for method in ("wald", "profile"):
        with pytest.raises(ValueError, match="boundary"):
            fit.confint(method=method)


def test_badly_scaled_regressors():
    x = np.array([18, 25, 31, 42, 56, 67, 83, 120])
    assert_fit(
        mle.PoissonRegression([1, 0, 2, 3, 2, 5, 4, 8], 1000 * x).fit(),
        [-0.11113752573313682, 1.891435030479376e-05],
        [0.4805966809845819, 5.617027903364178e-06],
        -12.738229106727747,
    )
    assert_fit(
        mle.Logit([0, 0, 1, 0, 1, 0, 1, 1], 1e-7 * x).fit(),
        [-2.4927959218626667, 475330.6836381078],
        [1.9819916169431309, 364681.44971989456],
        -4.180379604109479,
    )


@pytest.mark.parametrize("units", [1e3, 1e4])
def test_numerical_hessian_of_a_tiny_rate(units):
    x = units * np.array([12, 35, 8, 24, 51, 20])
    fit = mle.Model(lambda rate: np.log(rate) - rate * x, {"rate": 0.1 / units}).fit()
    assert_fit(fit, [0.04 / units], [0.016329931618554523 / units], rtol=1e-6)


@pytest.mark.parametrize(("mu", "sigma"), [(160, 10), (170, 7), (0, 1)])
def test_standard_errors_do_not_depend_on_the_start(mu, sigma):
    x = [168, 172, 181, 159, 175, 169, 177, 163]
    fit = mle.Model(
        lambda mu, sigma: stats.norm.logpdf(x, mu, sigma), {"mu": mu, "sigma": sigma}
    ).fit()
    assert_fit(fit, [170.5, 6.819090848492928], [2.4109126902482387, 1.704772712123232], rtol=1e-6)


def test_arrays_get_an_intercept():
    assert_fit(mle.Linear(np.array(FALLING), np.array(SIX)).fit(), *FALLING_FIT)


def test_rows_and_columns_are_paired_by_label():
    fit = mle.Linear(pd.Series(FALLING)[::-1], pd.DataFrame({"x": SIX})).fit()
    assert_fit(fit, *FALLING_FIT)
    for row in (
        {"x": 3, "const": 1},
        pd.Series({"x": 3, "const": 1}),
        pd.DataFrame({"x": [3], "const": 1}),
    ):
        assert_allclose(fit.predict(row), 18.015238095238097)


def test_probit_heeds_a_far_point_on_the_wrong_side():
    counts = [950, 50, 50, 950, 1]
    fit = mle.Probit(
        np.repeat([0, 1, 0, 1, 0], counts), np.repeat([-1, -1, 1, 1, 12], counts)
    ).fit()
    assert_fit(
        fit,
        [-0.02499596235480316, 1.2947275233547442],
        [0.04005392953891021, 0.03614213032203723],
        -552.0949586346616,
    )


@pytest.mark.parametrize("index", [-1e8, -1e3, -31, -29, -5, 0, 5, 29])
@pytest.mark.parametrize("model", BINARY)
def test_derivatives_stay_right_in_the_tails(model, index):
    def logpdf(z):
        if model is mle.Logit:
            return -mpmath.log1p(mpmath.exp(-z))
        return mpmath.log1p(-mpmath.ncdf(-z)) if index > 0 else mpmath.log(mpmath.ncdf(z))

    with mpmath.workdps(300 if model is mle.Logit else 40):
        value, slope, bend = (float(d) for d in mpmath.diffs(logpdf, index, 2))
    formulas, at = model([0, 1], [0, 1]), (np.ones(1), np.array([float(index)]))
    found = [formulas.logpdf(*at), *formulas.slope_and_curvature(*at)]
    assert_allclose(np.ravel(found), [value, slope, -bend], rtol=1e-9, atol=1e-290)


@pytest.mark.parametrize("model", BINARY)
def test_outcome_coded_one_and_two(model):
    with pytest.raises(ValueError, match=r"(?s)0 or 1.*row 2.*0/1"):
        model([1, 1, 2, 1, 2, 1, 2, 2], range(1, 9))


def test_outcome_recoded():
    fit = mle.Logit(np.array([1, 1, 2, 1, 2, 1, 2, 2]) == 2, range(1, 9)).fit()
    assert_fit(
        fit,
        [-2.673379620893601, 0.594084360198578],
        [2.1207280331387452, 0.43224157964617554],
        -4.224790537436565,
    )


def test_huge_counts_and_exposures():
    counts, exposure = np.array([3, 5, 4e9, 6e9]), np.array([1e-6, 1e-6, 1e5, 1e5])
    fit = mle.PoissonRegression(counts, [0, 0, 1, 1], exposure=exposure).fit()
    assert_fit(fit, np.log([4e6, 5e4 / 4e6]), np.sqrt([1 / 8, 1 / 8 + 1e-10]), rtol=1e-7)


def test_a_restricted_fit_when_one_count_dwarfs_the_rest():
    rng = np.random.default_rng(1)
    X = np.vstack([rng.normal(size=(39, 3)), [9, 7, 1]])
    fit = mle.PoissonRegression(rng.poisson(np.exp(X @ [1.8, 1.7, 0] - 4)), X).fit()
    falls = fit.loglik - fit.profile("x1", fit.params["x1"] + fit.se["x1"] * np.array([-1, 1]))
    assert_allclose(falls, 0.5, rtol=0.1)


def test_rare_events():
    y = np.arange(200_000) % 50_000 == 0
    fit = mle.Logit(y, pd.DataFrame(index=range(len(y)))).fit()
    assert_allclose(fit.params["const"], special.logit(2e-5))


@pytest.mark.parametrize(
    ("model", "y", "x"),
    [
        (mle.PoissonRegression, [0, 0, 0, 1, 0], [0.064, 0.094, 0.696, 0.099, 209.77]),
        (mle.Logit, [0, 0, 1, 0, 0, 0, 0], [11.3, 5.4, 0.9, 557.5, 0.4, 2.3, 79.2]),
        (mle.Probit, [0, 0, 0, 1, 0, 0, 0], [1.136, 0.083, 3.679, 0.018, 4.221, 0.005, 26.841]),
    ],
)
def test_profiles_that_lead_far_from_the_data(model, y, x):
    fit = model(y, x).fit()
    for slope in fit.confint().loc["x1"]:
        best = fit.model.loglik(const=np.linspace(-30, 30, 60_001), x1=slope).max()
        assert_allclose(2 * (fit.loglik - best), stats.chi2.ppf(0.95, 1), atol=1e-5)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: mle.Linear([9, 1, 2, 4, 3], [0, 1, 1, 1, 1]).fit(cov="sandwich").confint(),
        lambda: mle.Normal([0.1, 0.3, 0.1, 0.3]).fit(cov="sandwich").confint(),
        lambda: mle.Normal([0.1, 0.3]).fit({"mean": 0.2}).confint(method="bootstrap", rng=1),
        lambda: mle.Bernoulli([0, 1] * 10).fit().delta(lambda p: p * (1 - p)),
    ],
)
def test_a_width_that_is_only_rounding(attempt):
    with pytest.raises(ValueError, match="no width"):
        attempt()


def test_collinear_in_single_precision():
    x = np.random.default_rng(0).normal(size=30)
    X = pd.DataFrame({"inch": x, "square": x**2, "cm": 2.54 * x}).astype("float32")
    with pytest.raises(ValueError, match="'inch' and 'cm' are collinear"):
        mle.Linear(x[::-1], X)
    assert_allclose(
        mle.Linear(x**3, X[["inch"]]).fit().params, mle.Linear(x**3, x).fit().params, 1e-5
    )


def test_delta_when_a_parameter_is_called_p():
    fit = mle.Bernoulli([1, 0, 0]).fit()
    assert fit.delta(lambda p: p["p"] / (1 - p["p"])) == fit.delta(lambda p: p / (1 - p))
