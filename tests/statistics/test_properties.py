"""Seeded property tests: invariances, and a right answer or a refusal for any input."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import mlecourse as mle

seeded = settings(derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
REGRESSIONS = [mle.Linear, mle.Logit, mle.Probit, mle.PoissonRegression]


def sample(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 2))
    return (X[:, 0] / 2 > rng.logistic(size=60)).astype(int), X, rng


@pytest.mark.parametrize("model", REGRESSIONS)
@settings(seeded, max_examples=6)
@given(seeds, st.integers(-100, 100), st.floats(-1e5, 1e5))
@example(1, 100, 1e5)
@example(2, -100, -1e5)
def test_units_and_origin_change_only_the_scale(model, seed, power, shift):
    y, X, _ = sample(seed)
    units = 10.0**power
    plain, scaled = model(y, X).fit(), model(y, (X + np.array([shift, 0])) * [units, 1]).fit()
    assert_allclose(scaled.loglik, plain.loglik)
    assert_allclose(scaled.se["x1"] * units, plain.se["x1"], rtol=1e-6)
    assert_allclose(scaled.confint().loc["x1"] * units, plain.confint().loc["x1"], atol=1e-6)


@pytest.mark.parametrize("model", REGRESSIONS)
@settings(seeded, max_examples=15)
@given(seeds)
def test_row_order_changes_nothing(model, seed):
    y, X, rng = sample(seed)
    order = rng.permutation(len(y))
    one, other = model(y, X).fit(cov="sandwich"), model(y[order], X[order]).fit(cov="sandwich")
    assert_allclose(one.confint(), other.confint(), atol=1e-9)


@settings(seeded, max_examples=25)
@given(seeds, st.integers(-50, 50))
def test_units_and_order_of_durations(seed, power):
    x = np.random.default_rng(seed).exponential(size=7)
    for method in ("exact", "profile", "wald"):
        scaled = mle.Exponential(x[::-1] * 10.0**power).fit().confint(method=method)
        assert_allclose(scaled * 10.0**power, mle.Exponential(x).fit().confint(method=method))


def or_refusal(work):
    """Return the result, or None after a refusal of our own. NumPy's complaints fail the test."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        try:
            return work()
        except ValueError as error:
            assert type(error) in (ValueError, mle.NoMaximumError), repr(error)
            frames = error.__traceback__
            while frames.tb_next:
                frames = frames.tb_next
            assert frames.tb_frame.f_globals["__name__"].startswith("mlecourse"), repr(error)
            assert str(error).endswith((".", "?")), repr(error)
            return None


def assert_right_or_refused(make, cov):
    fit = or_refusal(lambda: make().fit(cov=cov))
    if fit is None:
        return
    assert np.isfinite(fit.params).all() and np.isfinite(fit.se).all() and not np.isnan(fit.loglik)
    assert "nan" not in repr(fit)
    # No nearby point is higher.
    for name, (low, high) in zip(fit.model.names, fit.model.bounds, strict=True):
        values = np.clip(fit.params[name] + fit.se[name] * np.array([-0.1, 0.1]), low, high)
        nearby = fit.model.loglik(**{**fit.params, name: values})
        assert (nearby <= fit.loglik + 1e-6 * (1 + abs(fit.loglik))).all()
    for method in (None, "wald", "profile"):
        limits = or_refusal(lambda method=method: fit.confint(method=method))
        if limits is not None:
            assert (limits["low"] <= limits["high"]).all()
    name = fit.model.names[0]
    for method in ("lr", "wald", "score"):
        result = or_refusal(lambda method=method: fit.test({name: 0.5}, method))
        assert result is None or 0 <= result.pvalue <= 1


small = st.integers(0, 3)
awkward = st.sampled_from([0, 1, -1, 0.1, 1e-9, 1e9, 1e-300, 1e300, np.nan, np.inf])
covariances = st.sampled_from([None, None, "opg", "sandwich"])


@settings(seeded, max_examples=250)
@given(
    st.sampled_from([mle.Bernoulli, mle.Poisson, mle.Normal, mle.Geometric, mle.Exponential]),
    st.lists(small, max_size=5),
    st.lists(awkward | st.floats(), max_size=1),
    covariances,
)
def test_any_sample(model, ordinary, odd, cov):
    assert_right_or_refused(lambda: model(ordinary + odd), cov)


@settings(seeded, max_examples=150)
@given(
    st.sampled_from(REGRESSIONS),
    st.lists(st.tuples(st.integers(0, 1), small, st.integers(-50, 50)), min_size=2, max_size=12),
    awkward | small,
    st.booleans(),
    covariances,
)
def test_any_regression(model, rows, odd, intercept, cov):
    table = np.array(rows, float)
    table[0, 2] = odd
    assert_right_or_refused(lambda: model(table[:, 0], table[:, 1:], intercept), cov)


def test_a_fit_imports_no_plots_or_tutor_and_the_plots_change_no_settings():
    code = """
import sys, mlecourse as mle
mle.Logit([0, 1, 0, 1], [1, 2, 3, 4]).fit().confint()
assert not {"matplotlib", "nbclient", "mletutor"} & set(sys.modules)
import matplotlib.pyplot as plt
before = plt.rcParams.copy()
import mlecourse.plots
assert all(plt.rcParams[key] == before[key] for key in before if key != "backend")
"""
    subprocess.run([sys.executable, "-c", code], check=True)
