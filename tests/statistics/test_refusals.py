"""Bad input gets a message that names the column, the row and the mend; odd input just works."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mlecourse as mle

Y, X = [0, 1, 1, 0, 1, 0], [1, 2, 4, 3, 2, 5]
ONE_SAMPLE = [mle.Bernoulli, mle.Poisson, mle.Normal, mle.Geometric, mle.Exponential]
REGRESSIONS = [mle.Linear, mle.Logit, mle.Probit, mle.PoissonRegression]
READERS = [
    *ONE_SAMPLE,
    *[lambda column, model=model: model(column, X) for model in REGRESSIONS],
    *[lambda column, model=model: model(Y, column.to_frame()) for model in REGRESSIONS],
]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "missing.*row 'c'.*dropna"),
        (None, "missing.*row 'c'"),
        (pd.NA, "missing.*row 'c'"),
        (-np.inf, "infinite.*row 'c'"),
        ("1,5", "row 'c'.*decimal comma"),
        (".", "row 'c'.*missing-value marker"),
        ("yes", "row 'c'.*1 and 0"),
        ("north", "row 'c'.*get_dummies"),
        ("12%", "row 'c'.*symbol"),
        ("1", "row 'c'.*to_numeric"),
        (pd.Timestamp("2020-01-01"), "row 'c'.*dates"),
        (1e200, "Rescale"),
    ],
)
def test_a_bad_entry(read, value, message):
    column = pd.Series([0, 1, value, 0, 1, 0], list("abcdef"), name="wage")
    with pytest.raises(ValueError, match=f"(?s)'wage'.*{message}"):
        read(column)


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        lambda v: np.array(v, bool),
        lambda v: np.array(v, np.int8),
        lambda v: np.array(v, np.float16),
        lambda v: np.array(v, object),
        lambda v: np.array(v)[:, None],
        lambda v: [Decimal(i) for i in v],
        lambda v: pd.Series(v, dtype="Int64"),
        lambda v: pd.Series(v).astype("boolean"),
        lambda v: pd.DataFrame({"v": v}, dtype="Float64"),
    ],
)
def test_forms_of_a_column(form):
    y, x = Y * 100, [1, 1, 0, 0, 1, 0] * 100  # sums that overflow eight bits
    for model in ONE_SAMPLE:
        assert_allclose(model(form(y)).fit().params, model(y).fit().params)
    for model in REGRESSIONS:
        assert_allclose(model(form(y), form(x)).fit().params, model(y, x).fit().params)


LINE, COUNTS = mle.Linear(Y, {"a": X, "b": [3, 1, 4, 1, 5, 9]}).fit(), mle.Poisson(X).fit()
EXPOSED = mle.PoissonRegression(Y, X, exposure=X).fit()
TRUTH = {"const": 0, "x1": 1, "sigma2": 1}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: mle.Poisson([1, 2.5]), "count.*row 1.*2.5"),
        (lambda: mle.Geometric([1, -1]), "count.*row 1"),
        (lambda: mle.Geometric([1e17]), "at most"),
        (lambda: mle.Bernoulli([0, 2]), "0 or 1.*row 1"),
        (lambda: mle.Exponential([1, -2]), "row 1.*negative"),
        (lambda: mle.Exponential([0, 0]), "no maximum"),
        (lambda: mle.Exponential([1, 2], observed=[1, 2]), "'observed' must be 0 or 1"),
        (lambda: mle.Exponential(pd.to_timedelta(pd.Series([1, 2]), "D")), "time spans"),
        (lambda: mle.Normal(np.ma.masked_equal([1, 2, -99], -99)), "missing.*row 2"),
        (lambda: mle.Normal([1, 2j]), "real number"),
        (lambda: mle.Normal([]), "empty"),
        (lambda: mle.Normal("wage"), "one column"),
        (lambda: mle.Normal([[1, 2], [3]]), "unequal lengths"),
        (lambda: mle.Normal([3]).fit(), "Too few rows"),
        (lambda: mle.Linear(np.ones((6, 2)), X), r"one column.*\(6, 2\)"),
        (lambda: mle.Linear(Y, X[:5]), "6 rows.*5"),
        (lambda: mle.Linear(Y, None), "X must be"),
        (lambda: mle.Linear([1, 2], [3, 4]).fit(), "Too few rows"),
        (lambda: mle.Linear([1, 2], np.eye(2)), "Too few rows"),
        (lambda: mle.Linear(Y, {"const": [1] * 6}), "intercept is added for you"),
        (lambda: mle.Linear(Y, {"sigma2": X}), "Rename"),
        (lambda: mle.Linear(Y, {"none": [0] * 6}), "'none' is zero"),
        (
            lambda: mle.Linear(Y, pd.Series(X, dtype="category").to_frame("g")),
            "'g' holds categories",
        ),
        (lambda: mle.Linear(pd.Series(Y), pd.Series(X, range(1, 7))), "labels.*disagree"),
        (lambda: mle.Linear(Y, {"a": pd.Series(X), "b": pd.Series(Y)[::-1]}), "labels.*disagree"),
        (lambda: mle.PoissonRegression(Y, X, exposure=Y), "'exposure' must be positive.*row 0"),
        (lambda: LINE.confint(95), "level=0.95"),
        (lambda: LINE.confint(np.nan), "between 0 and 1"),
        (lambda: LINE.confint(method="t"), "choices"),
        (lambda: LINE.confint(method="bootstrap", reps=10**9), "limit is 1,000,000"),
        (lambda: LINE.confint(method="bootstrap", reps=10), "too few"),
        (lambda: EXPOSED.confint(method="exact"), "no exact interval"),
        (lambda: EXPOSED.predict([2]), "exposure"),
        (lambda: LINE.predict({"a": [1]}), "no column 'b'"),
        (lambda: LINE.predict(np.ones((3, 2))), "matched by name"),
        (lambda: LINE.predict({"a": [1, 2], "b": [1, 2, 3]}), "same length"),
        (lambda: LINE.predict({"a": pd.Series([1]), "b": pd.Series([1], [5])}), "disagree"),
        (lambda: LINE.predict({"a": [1], "b": [np.nan]}), "'b' is missing"),
        (lambda: LINE.model.fit(fixed={"c": 1}), "no parameter 'c'"),
        (lambda: LINE.model.fit(fixed={"sigma2": -1}), "bounds"),
        (lambda: LINE.model.fit(fixed={"sigma2": 0}), "impossible"),
        (lambda: LINE.model.fit(fixed={"a": 0}).test({"a": 1}), "was fixed"),
        (lambda: LINE.test({}), "empty"),
        (lambda: LINE.test({"a": 0, "`a`": 1}), "another spelling"),
        (lambda: LINE.delta(lambda a, c: a / c), "no parameter 'c'"),
        (lambda: LINE.delta(lambda p: p), "one number"),
        (lambda: LINE.delta(lambda a: np.log(-abs(a))), "undefined"),
        (lambda: COUNTS.model.fit(cov="classical"), "choices"),
        (lambda: COUNTS.model.loglik(), "none was given for 'mean'"),
        (lambda: mle.Normal(X).loglik(mean=np.ones((10**5, 1)), sigma2=np.ones(10**5)), "limit"),
        (lambda: COUNTS.predict([1]), "no predictions"),
        (lambda: mle.Poisson([2, 2, 2]).fit(cov="sandwich"), "variation"),
        (lambda: mle.Poisson([2, 2, 2]).fit().confint(method="bootstrap"), "no width"),
        (lambda: mle.Geometric.simulate({"theta": 0.5}, n=5, reps=10**9), "limit is 10,000,000"),
        (lambda: mle.Geometric.simulate({"theta": 0.5}, n=10**10), "limit is 10,000,000"),
        (lambda: mle.Geometric.simulate({"theta": 1}, n=5), "boundary"),
        (lambda: mle.Geometric.simulate({"theta": 0.5}, n=2.5), "whole number"),
        (lambda: mle.Linear.simulate(TRUTH, X=X, rng="one"), "seed"),
        (lambda: mle.datasets.load("iris"), "engel"),
    ],
)
def test_refusal(attempt, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        attempt()


def test_a_fit_shares_no_memory_with_its_user():
    y, x = np.array(Y, float), np.array(X, float)
    fit = mle.Logit(y, x).fit()
    before = fit.confint()
    y[:], x[:] = 0, 0
    params = fit.params
    params.iloc[0], params.index.name = 99, "mine"
    pd.testing.assert_frame_equal(fit.confint(), before)
    assert fit.params.iloc[0] != 99 and fit.params.index.name is None


def test_names_stay_text_in_the_html_table():
    html = mle.Linear(pd.Series(Y, name="<b>y</b>"), {"<i>x</i>": X}).fit()._repr_html_()
    assert "<i>" not in html and "<b>" not in html and "&lt;i&gt;x" in html


@pytest.mark.parametrize(
    ("last", "total", "message"), [(np.inf, 3, "adds up to inf"), (0, np.nan, "three numbers")]
)
def test_verify_needs_a_finite_total(last, total, message):
    with pytest.raises(ValueError, match=message):
        mle.verify(pd.DataFrame({"x": [1, 2, last]}), rows=3, numbers={"x": (0, np.inf, total)})
