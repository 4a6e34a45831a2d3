"""Studies, the coverage of each interval and the size of each test."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import mlecourse as mle
from mlecourse.inference import study as study_module

LINE, SLOPE = {"const": 1, "x1": 2, "sigma2": 3}, {"const": 0.3, "x1": 0.6}
SHORT, LONG = np.arange(5.0), np.linspace(-2, 2, 300)
LARGE = {
    "Bernoulli": (mle.Bernoulli, {"p": 0.4}, {"n": 1000}),
    "Poisson": (mle.Poisson, {"mean": 3}, {"n": 300}),
    "Geometric": (mle.Geometric, {"theta": 0.6}, {"n": 300}),
    "Exponential": (mle.Exponential, {"rate": 2}, {"n": 300}),
    "censored": (mle.Exponential, {"rate": 2}, {"n": 300, "censor_at": 0.5}),
    "Normal": (mle.Normal, {"mean": 1, "sigma2": 4}, {"n": 300}),
    "Linear": (mle.Linear, LINE, {"X": LONG}),
    "Logit": (mle.Logit, SLOPE, {"X": LONG}),
    "Probit": (mle.Probit, SLOPE, {"X": LONG}),
    "PoissonRegression": (mle.PoissonRegression, SLOPE, {"X": LONG, "exposure": 3 + LONG}),
}


def assert_share(found, expected, reps):
    assert_allclose(found, expected, atol=4 * np.sqrt(expected * (1 - expected) / reps))


def replicates(study):
    """Yield each simulated sample as a model of its own."""
    for piece in study._pieces(""):
        yield from (piece.model.replicate(i) for i in range(len(piece.theta)))


@pytest.mark.parametrize("level", [0.5, 0.95])
@pytest.mark.parametrize(
    ("model", "truth", "design"),
    [
        (mle.Exponential, {"rate": 2}, {"n": 3}),
        (mle.Normal, {"mean": 1, "sigma2": 4}, {"n": 3}),
        (mle.Linear, LINE, {"X": SHORT}),
    ],
)
def test_exact_intervals_cover_exactly(model, truth, design, level):
    study = model.simulate(truth, **design, reps=100_000, rng=1)
    assert_share(study.coverage(level), level, study.reps)


@pytest.mark.parametrize("value", [0.03, 0.3, 0.9])
@pytest.mark.parametrize("model", [mle.Bernoulli, mle.Poisson, mle.Geometric])
def test_exact_intervals_for_counts_cover_at_least(model, value):
    study = model.simulate({model.names[0]: value}, n=12, reps=50_000, rng=2)
    assert study.coverage().item() > 0.947


@pytest.mark.parametrize("method", ["wald", "profile"])
@pytest.mark.parametrize("name", LARGE)
def test_large_sample_intervals_cover(name, method):
    model, truth, design = LARGE[name]
    study = model.simulate(truth, **design, reps=2000 if method == "wald" else 600, rng=3)
    assert_share(study.coverage(method=method), 0.95, study.reps)


def test_bootstrap_intervals_cover():
    study = mle.Exponential.simulate({"rate": 2}, n=80, reps=500, rng=4)
    assert_share(study.coverage(0.9, "bootstrap"), 0.9, study.reps)


@pytest.mark.parametrize("name", LARGE)
def test_each_statistic_is_the_chi_squared_one_of_its_formula(name):
    model, truth, design = LARGE[name]
    null = pd.Series(truth)[:2]
    for one in replicates(model.simulate(truth, **design, reps=10, rng=5)):
        fit = one.fit()
        lr, wald, score = (fit.test(null, method) for method in ("lr", "wald", "score"))
        gap = fit.params[:2] - null
        assert_allclose(wald.statistic, gap @ np.linalg.solve(fit.cov.iloc[:2, :2], gap))
        assert_allclose(lr.statistic, 2 * (fit.loglik - one.fit(null).loglik), atol=1e-8)
        # The three agree in a large sample, and the intervals above show that they have their size.
        assert_allclose([wald.statistic, score.statistic], lr.statistic, rtol=0.25, atol=0.01)
        for statistic, df, pvalue in (lr, wald, score):
            assert df == len(null)
            assert_allclose(pvalue, special.chdtrc(df, statistic))


def test_sandwich_tests_keep_their_size_when_the_model_is_wrong():
    rng = np.random.default_rng(6)
    models = [mle.Linear(LONG**3 * rng.normal(size=300), LONG) for _ in range(400)]
    robust = [model.fit(cov="sandwich") for model in models]
    assert np.mean([model.fit().pvalues["x1"] < 0.05 for model in models[:150]]) > 0.12
    for method in (None, "score"):
        assert_share(np.mean([f.test({"x1": 0}, method).pvalue < 0.05 for f in robust]), 0.05, 400)


def test_delta_intervals_cover():
    study = mle.Exponential.simulate({"rate": 2}, n=300, reps=1500, rng=7)
    means = [one.fit().delta(lambda rate: 1 / rate) for one in replicates(study)]
    assert_share(np.mean([mean.low < 0.5 < mean.high for mean in means]), 0.95, 1500)


@pytest.mark.parametrize("name", LARGE)
def test_a_study_is_a_loop_of_fits(name):
    model, truth, design = LARGE[name]
    study = model.simulate(truth, **design, reps=4, rng=8)
    fits = [one.fit() for one in replicates(study)]
    assert_allclose(study.estimates, [fit.params for fit in fits])
    assert_allclose(study.se, [fit.se for fit in fits])
    for method in (None, "profile"):
        low, high = study.confint(0.9, method)
        assert_allclose(
            np.dstack([low, high]), [fit.confint(0.9, method) for fit in fits], rtol=1e-6
        )


def test_failed_replicates_are_counted():
    with pytest.warns(UserWarning, match="of 60 replicates have no maximum"):
        study = mle.Logit.simulate({"const": 0, "x1": 1}, X=SHORT - 2, reps=60, rng=9)
    # With one regressor in order, the outcomes are separated unless they change twice or more.
    separated = [np.count_nonzero(np.diff(one.y)) < 2 for one in replicates(study)]
    assert study.estimates["x1"].isna().tolist() == separated
    assert study.failed == sum(separated)
    for method in ("wald", "profile"):
        low, high = study.confint(method=method)
        assert low["x1"].isna().tolist() == separated
        assert study.coverage(method=method)["x1"] == ((low["x1"] <= 1) & (high["x1"] >= 1)).mean()


def test_a_large_study_is_redrawn_in_pieces(monkeypatch):
    def run():
        study = mle.Exponential.simulate({"rate": 1}, n=2000, reps=2000, rng=10)
        return pd.concat([study.estimates, *study.confint()], axis=1)

    kept = run()
    monkeypatch.setattr(study_module, "_MOST_DRAWS_KEPT", 0)
    tracemalloc.start()
    redrawn = run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    pd.testing.assert_frame_equal(redrawn, kept)
    assert kept.iloc[:, 0].is_unique
    assert peak < 8 * 2000 * 2000 / 4
