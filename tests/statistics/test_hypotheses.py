"""Default tests agree with default intervals; written hypotheses; tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special, stats

import mlecourse as mle

MROZ = mle.datasets.load("mroz")
ENGEL = np.log(mle.datasets.load("engel").head(8))
COUNTS = [0, 3, 1, 1, 6]
LINE = mle.Linear("foodexp ~ income", ENGEL)
WAGES = "lwage ~ educ + exper + I(exper**2) + C(kidslt6)"


@pytest.mark.parametrize(
    "fit",
    [
        mle.Bernoulli([1, 0, 0, 1, 1]).fit(),
        mle.Poisson(COUNTS).fit(),
        mle.Geometric(COUNTS).fit(),
        mle.Exponential(COUNTS).fit(),
        mle.Exponential(COUNTS, observed=[1, 1, 0, 1, 1]).fit(),
        mle.Normal(COUNTS).fit(),
        mle.Normal(COUNTS).fit({"mean": 1}),
        mle.Normal(COUNTS).fit({"sigma2": 2}),
        LINE.fit(),
        LINE.fit({"const": 0}),
        LINE.fit(cov="hessian"),
        mle.Linear("inlf ~ educ", MROZ).fit(cov="HC3"),
        mle.Linear("inlf ~ educ", MROZ).fit(cov="cluster", groups="age"),
        mle.Logit("inlf ~ educ", MROZ).fit(),
        mle.Logit("inlf ~ educ", MROZ).fit(cov="cluster", groups="age"),
    ],
)
@pytest.mark.parametrize("level", [0.8, 0.99])
def test_the_default_test_just_rejects_the_default_limits(fit, level):
    for name, limits in fit.confint(level).iterrows():
        for limit in limits:
            assert_allclose(fit.test({name: limit}).pvalue, 1 - level, rtol=1e-5)


def test_engels_first_eight_households():
    result = LINE.fit().test({"income": 0.85})
    assert (round(result.pvalue, 3), result.df, result.method) == (0.079, 6, "exact")
    assert round(LINE.fit().test({"income": 0.85}, "lr").pvalue, 3) == 0.035


@pytest.mark.parametrize("null", ["x1 = 0, x2 = x3", "x1 = 0, sigma2 = 1"])
def test_exact_tests_have_their_size_in_a_small_sample(null):
    rng, reps = np.random.default_rng(0), 100 if "sigma2" in null else 400
    X = rng.normal(size=(16, 6))
    pvalues = [mle.Linear(rng.normal(size=16), X).fit().test(null).pvalue for _ in range(reps)]
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("null", "theirs"),
    [
        ("exper = educ", None),
        ("educ = 0.1, 2*exper - educ/2 = 1e-2", "educ = 0.1, 2*exper - 0.5*educ = 0.01"),
        ("educ = exper = 0.05", "educ = 0.05, exper = 0.05"),
        (["exper", "I(exper**2) == 0"], "exper = 0, I(exper ** 2) = 0"),
        ("C(kidslt6)[T.1] = -(C(kidslt6)[T.2] + 1)", "C(kidslt6)[T.1] + C(kidslt6)[T.2] = -1"),
    ],
)
def test_written_hypotheses(null, theirs):
    fit = mle.Linear(WAGES, MROZ.dropna()).fit()
    expected = smf.ols(WAGES, MROZ.dropna()).fit().f_test(theirs or null)
    assert_allclose(fit.test(null).pvalue, expected.pvalue)
    ratio = expected.fvalue * expected.df_num / expected.df_denom
    assert_allclose(fit.test(null, "lr").statistic, 428 * np.log1p(ratio), rtol=1e-6)
    assert_allclose(fit.test(null, "score").statistic, 428 * ratio / (1 + ratio), rtol=1e-5)


def test_tied_parameters_are_a_smaller_model():
    def logpdf(inlf, eta):
        return special.log_ndtr((2 * inlf - 1) * eta)

    terms, small = "educ + exper + age", mle.Probit("inlf ~ I(educ + exper) + age", MROZ).fit()
    typed = mle.Model(logpdf, data=MROZ, equations={"eta": terms}).fit()
    built_in = mle.Probit(f"inlf ~ {terms}", MROZ).fit()
    for fit, null in [(typed, "eta.educ = eta.exper"), (built_in, "educ = exper")]:
        assert_allclose(fit.test(null).statistic, 2 * (fit.loglik - small.loglik), rtol=1e-6)


def test_tied_parameters_with_bounds():
    a, b = np.array([1, 2, 0.5]), np.array([30, 90, 45, 200, 10])

    def logpdf(first, second):
        return np.r_[np.log(first) - first * a, np.log(second) - second * b]

    bounds = {"first": (0, None), "second": (0, None)}
    fit = mle.Model(logpdf, {"first": 1, "second": 1}, bounds).fit()
    pooled = mle.Exponential(np.r_[a, b]).fit()
    assert_allclose(fit.test("first = second").statistic, 2 * (fit.loglik - pooled.loglik))


def test_the_score_test_is_sound_far_from_the_peak():
    def tobit(hours, mu, sigma):
        return np.where(
            hours > 0, stats.norm.logpdf(hours, mu, sigma), stats.norm.logcdf(-mu / sigma)
        )

    slopes = ["nwifeinc", "educ", "exper", "expersq", "age", "kidslt6", "kidsge6"]
    fit = mle.Model(tobit, {"sigma": 1000}, data=MROZ, equations={"mu": "+".join(slopes)}).fit()
    null = {f"mu.{name}": 0 for name in slopes}
    assert [round(fit.test(null, way).statistic) for way in ("lr", "wald", "score")] == [
        272,
        254,
        229,
    ]


@pytest.mark.parametrize(
    ("null", "message"),
    [
        ("incme = 0", "no parameter 'incme'"),
        ("income * const = 1", "linear"),
        ("income > 0", "linear"),
        ("income =", "linear"),
        ("income = 1, 2*income = 3", "contradict"),
        ("1 = 2", "no parameter"),
        ("sigma2 = -1", "bounds"),
        ("sigma2 = income", 'method="lr"'),
        ("", "empty"),
    ],
)
def test_a_bad_hypothesis(null, message):
    with pytest.raises(ValueError, match=message):
        LINE.fit().test(null)


def test_the_table_shows_tests_and_fit():
    theirs = smf.ols("foodexp ~ income", ENGEL).fit()
    lines = repr(LINE.fit()).splitlines()
    assert lines[1].endswith(f"R² = {theirs.rsquared:.4f}") and lines[3].split()[3] == "t"
    assert lines[4].split()[3:5] == [
        f"{theirs.tvalues.iloc[0]:.2f}",
        f"{theirs.pvalues.iloc[0]:.3f}",
    ]
    assert "pseudo-R²" in mle.Logit("inlf ~ educ", MROZ).fit()._repr_html_()


def test_fits_side_by_side():
    short, long = (mle.Logit(f"inlf ~ {terms}", MROZ).fit() for terms in ("educ", "educ + age"))
    frame = mle.compare({"short": short, "long": long}, digits=4, stars=True).to_frame()
    assert list(frame.columns) == ["short", "long"]
    assert frame.loc["educ", "short"] == f"{short.params['educ']:.4f}***"
    assert frame.iloc[5].tolist() == ["", f"({long.se['age']:.4f})"]
    assert frame.loc["n"].tolist() == ["753", "753"]
    with pytest.raises(ValueError, match=r"\.fit\(\) missing"):
        mle.compare(short, long.model)


def test_names_stay_text_in_a_comparison():
    name = r"[<b>50% & $x_1^2$ \end"
    fit = mle.Linear(pd.Series(COUNTS, name="<i>#y"), {name: range(5)}).fit()
    table = mle.compare(fit, names=["<u>~"])
    assert not any(tag in table._repr_html_() for tag in ("<b>", "<i>", "<u>"))
    escaped = (
        r"{[}\textless{}b\textgreater{}50\% \& \$x\_1\textasciicircum{}2\$ \textbackslash{}end"
    )
    assert escaped in table.to_latex() and r"\#y" in table.to_latex()
    assert name in repr(table)
