"""Formulas, equations, weights, clusters and effects."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special, stats

import mlecourse as mle

MEN = mle.datasets.load("young_men").head(800)
MEN = MEN.assign(job=np.resize(["clerk", "sales, retail", "farm"], 800), pay=np.exp(MEN["lwage"]))
MROZ = mle.datasets.load("mroz")
PEERS = {mle.Linear: smf.ols, mle.Logit: smf.logit, mle.Probit: smf.probit}
PEERS[mle.PoissonRegression] = smf.poisson
TERMS = "educ + exper + I(exper**2) + C(year) + job + np.log(pay) + educ:married"


def peer(model, formula, data=MEN, **options):
    return PEERS[model](formula, data).fit(**options, **{} if model is mle.Linear else {"disp": 0})


def typed_logit(union, eta):
    return special.log_expit((2 * union - 1) * eta)


def logit(terms, data=MEN, **options):
    return mle.Model(typed_logit, data=data, equations={"eta": terms}, **options)


def tobit(hours, mu, sigma):
    return np.where(
        hours > 0, -(((hours - mu) / sigma) ** 2) / 2 - np.log(sigma), special.log_ndtr(-mu / sigma)
    )


def hours(terms="educ + age", data=MROZ, logpdf=tobit, **options):
    return mle.Model(logpdf, {"sigma": 1000}, data=data, equations={"mu": terms}, **options)


@pytest.mark.parametrize("left", ["lwage - educ", "100 * lwage", "-lwage / educ", "pay > 5"])
def test_the_left_side_is_arithmetic(left):
    by_hand = mle.Linear(MEN.eval(left), MEN[["exper"]])
    assert_allclose(mle.Linear(f"{left} ~ exper", MEN).fit().params, by_hand.fit().params)


@pytest.mark.parametrize("terms", ["educ*union - union", "C(job)/educ", "(educ + union)**2 - 1"])
def test_the_algebra_of_terms_is_kept(terms):
    assert_allclose(wages(terms).loglik, peer(mle.Linear, f"lwage ~ {terms}").llf)


@pytest.mark.parametrize("term", ["C(year)", "job", "job:educ"])
def test_a_whole_category_is_tested_by_its_name(term):
    others = "educ + " + ("job" if term != "job" else "C(year)")
    long, short = (peer(mle.Linear, f"lwage ~ {t}") for t in (f"{others} + {term}", others))
    fit = wages(f"{others} + {term}")
    for null in (term, f"{term} = 0"):
        assert_allclose(fit.test(null).statistic, long.compare_f_test(short)[0])


def test_effects_of_many_groups_do_not_build_the_dummies_again(monkeypatch):
    fit, built = wages("union + C(man)"), []
    formula = type(fit.model.equations["index"].regressors)
    evaluate = formula._evaluate
    monkeypatch.setattr(formula, "_evaluate", lambda *a: built.append(a) or evaluate(*a))
    effects = fit.marginal_effects()
    assert_allclose(effects[["estimate", "se"]].T, [fit.params[1:-1], fit.se[1:-1]], rtol=1e-6)
    assert len(built) < 5


@pytest.mark.parametrize("rows", [200, 2000, 20_000])
@pytest.mark.parametrize("alpha", [0.01, 1])
def test_a_negative_binomial_against_its_poisson_limit(rows, alpha):
    def logpdf(y, eta, alpha):
        return stats.nbinom.logpmf(y, 1 / alpha, 1 / (1 + alpha * np.exp(eta)))

    rng = np.random.default_rng(rows)
    x = rng.normal(size=rows)
    data = {"x": x, "y": rng.poisson(np.exp(1 + x / 2) * rng.gamma(1 / alpha, alpha, rows))}
    model = mle.Model(logpdf, {"alpha": 1}, {"alpha": (0, None)}, data=data, equations={"eta": "x"})
    with pytest.warns(mle.BoundaryWarning):
        fit = model.fit()
        statistic = fit.test({"alpha": 0}).statistic
    expected = 2 * (fit.loglik - mle.PoissonRegression("y ~ x", data).fit().loglik)
    assert_allclose(statistic, expected, rtol=1e-4, atol=2e-3)


@pytest.mark.parametrize(
    "model", [mle.Poisson(MEN["exper"]), mle.Linear("pay ~ job", MEN), logit("educ + job")]
)
def test_a_fit_can_be_pickled(model):
    fit = model.fit(cov="sandwich")
    assert_allclose(pickle.loads(pickle.dumps(fit)).scores, fit.scores)


def test_an_exposure_may_be_given_by_position():
    fit = mle.PoissonRegression("union ~ educ", MEN, exposure="pay").fit()
    assert_allclose(fit.predict(MEN, None, 0.95, 2), 2 * fit.predict(MEN, exposure=1))


def test_greek_names_reach_latex_as_mathematics():
    fit = wages("σ_θ", MEN.rename(columns={"educ": "σ_θ"}))
    assert r"$\sigma$\_$\theta$ &" in mle.compare(fit).to_latex()


def test_signs_and_subscripts_reach_latex_as_mathematics():
    fit = mle.Linear(MEN["lwage"], {"CO₂ ≥ −1": MEN["educ"], "ϕ₀ ≤ ϵ ≠ 2": MEN["exper"]}).fit()
    latex = mle.compare(fit).to_latex()
    assert latex.isascii() and r"CO$_2$ $\geq$ $-$1 &" in latex


@pytest.mark.parametrize("model", PEERS)
def test_a_formula_agrees_with_statsmodels(model):
    ours, theirs = model(f"union ~ {TERMS}", MEN).fit(), peer(model, f"union ~ {TERMS}")
    names = theirs.params.index.str.replace("Intercept", "const")
    assert_allclose(ours.params[names], theirs.params, rtol=1e-6)
    assert_allclose(ours.pvalues[names], theirs.pvalues, rtol=1e-5)
    new = MEN.iloc[[700, 3]]
    pd.testing.assert_series_equal(ours.predict(new), theirs.predict(new), check_names=False)
    if model is mle.Linear:
        assert_allclose(ours.r2, theirs.rsquared)
    else:
        assert_allclose(ours.pseudo_r2, theirs.prsquared, rtol=1e-6)
        assert_allclose(ours.scores[names], theirs.model.score_obs(theirs.params), atol=1e-5)


@pytest.mark.parametrize("terms", ["0 + educ", "0 + job + educ"])
def test_r2_without_a_constant(terms):
    fit = mle.Linear(f"lwage ~ {terms}", data=MEN).fit()
    assert_allclose(fit.r2, peer(mle.Linear, f"lwage ~ {terms}").rsquared)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "Int16", "float32", "int64"])
def test_small_types_never_wrap_round(dtype):
    formula, small = "I(exper*educ) ~ I(educ**2) + educ:exper:married + I(married - 1)", MEN.copy()
    small[["educ", "exper", "married"]] = small[["educ", "exper", "married"]].astype(dtype)
    assert_allclose(*(mle.Linear(formula, data).fit().params for data in (small, MEN)))
    fit = mle.Model(lambda educ, mu: -((educ**2 - mu) ** 2), {"mu": 1}, data=small).fit()
    assert_allclose(fit.params, (MEN["educ"] ** 2).mean())


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_every_type_of_text_is_a_category(dtype):
    data = MEN.astype({"job": dtype}).query("job != 'clerk'")
    assert mle.Linear("lwage ~ job", data).names == ("const", "job[T.sales, retail]", "sigma2")


def test_awkward_names_of_columns():
    data = MEN.rename(columns={"lwage": "C", "educ": "I", "exper": "years worked", "pay": "scale"})
    ours = mle.Linear("C ~ I + `years worked` + np.sqrt(`years worked`) + log(scale + 1)", data)
    plain = mle.Linear("lwage ~ educ + exper + np.sqrt(exper) + log(pay + 1)", MEN)
    assert_allclose(ours.fit().params, plain.fit().params)


@pytest.mark.parametrize("model", PEERS)
def test_clustered_errors_agree_with_statsmodels(model):
    ours = model("union ~ educ + exper", MEN).fit(cov="cluster", groups=MEN["man"][::-1])
    options = {"cov_type": "cluster", "cov_kwds": {"groups": MEN["man"]}}
    theirs = peer(model, "union ~ educ + exper", **options)
    # statsmodels applies (n − 1)/(n − k) to every model, and Stata to the linear one alone.
    factor = 1 if model is mle.Linear else np.sqrt(797 / 799)
    assert_allclose(ours.se[:3], theirs.bse * factor, rtol=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        lambda data: mle.Poisson(data["exper"]),
        lambda data: mle.Normal(data["lwage"]),
        lambda data: mle.Linear("lwage ~ educ", data),
        lambda data: mle.Logit("union ~ educ", data),
        lambda data: logit("educ", data),
    ],
)
def test_copies_within_a_cluster_add_nothing(make):
    once = MEN.iloc[::8].reset_index(drop=True)
    plain = make(once).fit(cov="sandwich")
    copies = once.loc[once.index.repeat(3)]
    fit = make(copies.reset_index(drop=True)).fit(cov="cluster", groups=copies.index.astype(str))
    assert_allclose(fit.se, plain.se * np.sqrt(100 / 99), rtol=2e-3)
    assert_allclose(*(f.confint(0.8, "bootstrap", 39, rng=1) for f in (fit, plain)), rtol=1e-5)
    null = {fit.model.names[0]: 0.9}
    assert_allclose(
        fit.test(null, "score").statistic, plain.test(null, "score").statistic * 0.99, rtol=1e-4
    )


TABLE = MEN.groupby(["union", "educ", "year"]).size().unstack(fill_value=0).stack()
TABLE = TABLE.rename("men").reset_index()


@pytest.mark.parametrize("cov", [None, "opg", "sandwich", "cluster", "HC3"])
@pytest.mark.parametrize("model", [*PEERS, None])
def test_weights_are_repeated_rows(model, cov):
    if cov == "HC3":
        model = mle.Linear
    assert (TABLE["men"] == 0).any()
    of = {} if model else {"of": lambda eta: special.expit(eta)}
    weighted, long = (
        (model("union ~ educ", data, **given) if model else logit("educ", data, **given)).fit(
            cov=cov, groups="year" if cov == "cluster" else None
        )
        for data, given in [(TABLE, {"weights": "men"}), (MEN, {})]
    )
    assert weighted.nobs == 800
    assert_allclose([weighted.loglik, weighted.bic], [long.loglik, long.bic])
    assert_allclose(weighted.cov, long.cov, rtol=1e-5)
    assert_allclose(weighted.confint(), long.confint(), rtol=1e-5)
    assert_allclose(weighted.marginal_effects(**of), long.marginal_effects(**of), rtol=1e-5)
    assert_allclose(
        *(
            f.test({"educ" if model else "eta.educ": 0.02}, "score").statistic
            for f in (weighted, long)
        ),
        rtol=1e-5,
    )
    assert repr(weighted).splitlines()[1] == repr(long).splitlines()[1]


def test_a_weighted_bootstrap_draws_observations():
    table = {"x": [0, 1, 2], "count": [5000, 3000, 2000]}
    model = mle.Model(lambda x, m: x * np.log(m) - m, {"m": 1}, data=table, weights="count")
    fit = model.fit(cov="sandwich")
    assert_allclose(fit.confint(method="bootstrap", reps=399, rng=1), fit.confint(), atol=0.003)


@pytest.mark.parametrize("fixed", [{}, {"educ": 0.1}, {"const": 0}])
def test_a_typed_logit_is_the_built_in_one(fixed):
    exact = mle.Logit(f"union ~ {TERMS}", MEN).fit(fixed, cov="sandwich")
    fit = logit(TERMS).fit({f"eta.{name}": value for name, value in fixed.items()}, cov="sandwich")
    assert list(fit.params.index) == [f"eta.{name}" for name in exact.params.index]
    assert_allclose(fit.params, exact.params, rtol=1e-5)
    assert_allclose(fit.se, exact.se, rtol=1e-5)
    assert_allclose(fit.scores, exact.scores, atol=1e-4)
    effects = fit.marginal_effects(of=lambda eta: special.expit(eta))
    assert_allclose(effects, exact.marginal_effects(), atol=1e-6)


def test_a_bound_on_a_coefficient():
    with pytest.warns(mle.BoundaryWarning, match="mu.age"):
        fit = hours(bounds={"mu.age": (0, None)}).fit()
    assert_allclose(fit.params.drop("mu.age"), hours("educ").fit().params, rtol=1e-6)


def test_more_regressors_take_no_more_calls():
    rng, calls = np.random.default_rng(0), []
    data = pd.DataFrame(rng.normal(size=(2000, 41))).add_prefix("x")

    def logpdf(x0, mu, sigma):
        calls[-1] += 1
        return stats.norm.logpdf(x0, mu, sigma)

    for k in (2, 41):
        calls.append(0)
        equations = {"mu": " + ".join(data.columns[1:k])}
        mle.Model(logpdf, {"sigma": 2}, {"sigma": (0, None)}, data=data, equations=equations).fit()
    assert calls[1] < calls[0] + 15


def test_data_from_outside_are_resampled_with_the_equations():
    union = MEN["union"].to_numpy()
    outside = mle.Model(lambda eta: typed_logit(union, eta), data=MEN, equations={"eta": "educ"})
    fits = outside.fit(), mle.Logit("union ~ educ", MEN).fit()
    assert_allclose(*(fit.confint(0.8, "bootstrap", 39, rng=1) for fit in fits), rtol=1e-5)


def by_hand(fit, quantity):
    """Return a function of the parameters and its standard error, by the plain delta method."""
    result = fit.delta(lambda p: quantity(p))
    return [result.estimate, result.se]


def test_effects_are_by_variable():
    fit = mle.Logit("union ~ educ*job + I(educ**2) + np.log(pay)", MEN).fit()
    effects, educ = fit.marginal_effects(), MEN["educ"]
    assert list(effects.index) == ["educ", "job[T.farm]", "job[T.sales, retail]", "pay"]

    def mean(p, educ=educ, job=MEN["job"], pay=MEN["pay"]):
        index = p["const"] + p["educ"] * educ + p["I(educ ** 2)"] * educ**2
        for level in ("farm", "sales, retail"):
            index += (job == level) * (p[f"job[T.{level}]"] + p[f"educ:job[T.{level}]"] * educ)
        return special.expit(index + p["np.log(pay)"] * np.log(pay))

    up, down = MEN["pay"] * 1.0001, MEN["pay"] * 0.9999
    for name, change in {
        "educ": lambda p: (mean(p, educ + 1e-3) - mean(p, educ - 1e-3)) / 2e-3,
        "job[T.farm]": lambda p: mean(p, job="farm") - mean(p, job="clerk"),
        "pay": lambda p: (mean(p, pay=up) - mean(p, pay=down)) / (up - down),
    }.items():
        expected = by_hand(fit, lambda p, change=change: change(p).mean())
        assert_allclose(effects.loc[name, ["estimate", "se"]], expected, rtol=1e-5)


def test_effects_and_predictions_of_a_function():
    def mean(mu, sigma):
        return mu * stats.norm.cdf(mu / sigma) + sigma * stats.norm.pdf(mu / sigma)

    def mu(p, rows=MROZ):
        return p["mu.const"] + p["mu.educ"] * rows["educ"] + p["mu.age"] * rows["age"]

    fit, row = hours().fit(), {"educ": 16, "age": 30}
    expected = by_hand(fit, lambda p: p["mu.educ"] * stats.norm.cdf(mu(p) / p["sigma"]).mean())
    assert_allclose(fit.marginal_effects(of=mean).iloc[0, :2], expected, rtol=1e-6)
    one = fit.delta(lambda p: mean(mu(p, row), p["sigma"]))
    assert_allclose(
        fit.predict(row, "mean", of=mean).iloc[0], [one.estimate, one.low, one.high], rtol=1e-6
    )
    assert_allclose(fit.predict(of=mean, educ=16), fit.predict(MROZ.assign(educ=16), of=mean))


def test_a_variable_has_its_effect_through_the_equations_that_it_is_in():
    def logpdf(lwage, mu, log_sd):
        return -(((lwage - mu) / np.exp(log_sd)) ** 2) / 2 - log_sd

    fit = mle.Model(logpdf, data=MEN, equations={"mu": "educ + exper", "log_sd": "exper"}).fit()
    effects, p = fit.marginal_effects(of=lambda mu, log_sd: mu + 2 * log_sd), fit.params
    assert_allclose(effects["estimate"], [p["mu.educ"], p["mu.exper"] + 2 * p["log_sd.exper"]])


def test_a_comparison_shows_stars_fixed_values_and_measures_of_fit():
    held, clustered = wages("educ + exper", fixed={"exper": 0.05}), wages("educ", groups="man")
    table = mle.compare(held, clustered, stars=True).to_frame()
    assert table.loc["educ", "(1)"] == f"{held.params['educ']:.3f}***"
    assert table.iloc[4:6, 0].tolist() == ["0.05", "(fixed)"]
    assert table.loc["clusters"].tolist() == ["", "100"]
    assert table.loc["R²"].tolist() == [f"{held.r2:.3f}", f"{clustered.r2:.3f}"]


@pytest.mark.parametrize("options", [{}, {"cov": "sandwich"}, {"groups": MEN["man"]}])
@pytest.mark.parametrize(
    "model",
    [
        mle.Poisson(MEN["exper"]),
        mle.Linear("pay ~ educ", MEN),
        mle.Logit("union ~ educ", MEN),
        logit("educ"),
    ],
)
def test_a_fit_with_every_parameter_fixed(model, options):
    best = model.fit()
    fit = model.fit(best.params, **options)
    assert_allclose(fit.loglik, best.loglik)
    assert not fit.se.any() and fit.confint().empty and "fixed" in repr(fit)


def test_a_column_that_the_function_names_has_an_effect():
    def logpdf(union, educ, a, b):
        return typed_logit(union, a + b * educ)

    fit = mle.Model(logpdf, {"a": 0, "b": 0}, data=MEN).fit()
    effects = fit.marginal_effects(of=lambda educ, a, b: special.expit(a + b * educ))
    assert_allclose(effects, mle.Logit("union ~ educ", MEN).fit().marginal_effects(), rtol=1e-5)


@pytest.mark.parametrize("model", [mle.Logit, mle.Probit, mle.Linear])
def test_dummies_of_one_category_are_never_on_together(model):
    group = np.repeat(list("abc"), 20)
    y = np.concatenate([np.arange(20) < ones for ones in (4, 11, 18)])
    dummies = pd.get_dummies(group)
    for effects in (
        model(y, dummies[["b", "c"]]).fit().marginal_effects(discrete=["b", "c"]),
        model(y, dummies, intercept=False).fit().marginal_effects(discrete=list("abc")),
        model("y ~ b + c", dummies.assign(y=y)).fit().marginal_effects(discrete=["b", "c"]),
        model("y ~ b + c", dummies.assign(y=y)).fit().marginal_effects(),
        model("y ~ group", {"y": y, "group": group}).fit().marginal_effects(),
    ):
        assert_allclose(effects["estimate"], [0.35, 0.7])


@pytest.mark.parametrize("terms", ["urban + b + c", "c + urban + b", "b + c + urban"])
def test_a_flag_that_misses_one_dummy_does_not_split_its_category(terms):
    group = np.repeat(list("abc"), 40)
    y = np.concatenate([np.arange(40) < ones for ones in (8, 22, 36)])
    data = pd.get_dummies(group).assign(y=y, urban=(np.arange(120) % 3 == 0) & (group != "c"))
    fit = mle.Logit(f"y ~ {terms}", data).fit()
    in_b, in_a = (fit.predict(data.assign(b=b, c=False)).mean() for b in (True, False))
    assert_allclose(fit.marginal_effects().loc["b", "estimate"], in_b - in_a)


def test_two_categories_stay_two_when_a_cell_is_empty():
    data = MEN[(MEN["job"] != "farm") | (MEN["year"] != 1983)]
    dummies = pd.get_dummies(data[["job", "year"]].astype("category"), drop_first=True)
    by_hand = mle.Logit(data["union"], dummies).fit().marginal_effects(discrete=list(dummies))
    by_formula = mle.Logit("union ~ job + C(year)", data).fit().marginal_effects()
    assert_allclose(by_hand, by_formula)


def test_a_linear_effect_has_its_coefficients_interval():
    fit = mle.Linear("lwage ~ exper", MEN.head(8)).fit()
    limits = fit.marginal_effects(0.9).loc["exper", ["low", "high"]]
    assert_allclose(limits, fit.confint(0.9).loc["exper"])


@pytest.mark.parametrize("model", PEERS)
def test_a_column_of_ones_has_no_effect(model):
    fit = model(MEN["union"], MEN[["educ"]].assign(one=1), intercept=False).fit()
    assert list(fit.marginal_effects().index) == ["educ"]


def test_an_exposure_by_name():
    fit = mle.PoissonRegression("exper ~ educ", MEN, exposure="pay").fit()
    theirs = smf.poisson("exper ~ educ", MEN, exposure=MEN["pay"]).fit(disp=0)
    assert_allclose(fit.predict(MEN.tail()), theirs.predict()[-5:])
    assert_allclose(fit.predict(MEN.tail(), exposure=1), (fit.fitted / MEN["pay"]).tail())
    assert_allclose(fit.marginal_effects()["estimate"], fit.params["educ"] * fit.fitted.mean())


@pytest.mark.parametrize(
    ("fitted_as", "asked"),
    [(bool, [0, 1]), (int, [False, True]), (float, [False, True]), ("category", [False, True])],
)
def test_true_and_one_are_the_same_category_in_a_prediction(fitted_as, asked):
    fit = wages("C(union)", MEN.astype({"union": fitted_as}))
    assert_allclose(fit.predict({"union": asked}), MEN.groupby("union")["lwage"].mean())


def test_dates_are_categories_in_a_prediction():
    data = MEN.assign(day=pd.to_datetime(MEN["year"].astype(str)).dt.as_unit("ns"))
    assert_allclose(wages("C(day)", data).predict(data), wages("C(year)").fitted)


def test_true_and_false_are_discrete_after_their_gaps_are_dropped():
    data = MEN.astype({"married": bool})
    as_read = data.astype({"married": object})
    pd.testing.assert_frame_equal(
        *(mle.Logit("union ~ married", d).fit().marginal_effects() for d in (as_read, data))
    )


@pytest.mark.parametrize(
    ("dtype", "of"),
    [
        (bool, lambda eta, married: np.where(~married, eta, 2 * eta)),
        ("category", lambda eta, married: eta * (1 + married)),
    ],
)
def test_a_function_gets_the_same_type_of_column_for_its_effects(dtype, of):
    fit = logit("married", MEN.astype({"married": dtype})).fit()
    const, slope = fit.params
    assert_allclose(fit.marginal_effects(of=of)["estimate"], 2 * (const + slope) - const)


@pytest.mark.parametrize("term", ["I(x > x.median())", "I(x - x.min())", "z:I(x >= x.mean())"])
def test_a_summary_of_the_sample_is_seen_whatever_the_order_of_rows(term):
    x = [9, 2, 8, 3, 7, 1, 9] if ">=" in term else [1, 2, 8, 3, 7, 1, 9]
    fit = mle.Linear(f"y ~ {term}", {"y": range(7), "x": x, "z": range(1, 8)}).fit()
    with pytest.raises(ValueError, match="other rows"):
        fit.predict({"x": [7, 8, 9], "z": 1})


def counts(terms):
    data = MEN.assign(exposure=MEN["union"])
    return mle.PoissonRegression(f"exper ~ {terms}", data, exposure="educ").fit()


def test_a_gap_that_is_looked_for():
    def logpdf(lwage, p, mu):
        return np.where(np.isnan(lwage), np.log(1 - p), np.log(p) - (lwage - mu) ** 2)

    fit = mle.Model(logpdf, {"p": 0.5, "mu": 0}, {"p": (0, 1)}, data=MROZ).fit()
    assert_allclose(fit.params, [428 / 753, MROZ["lwage"].mean()], rtol=1e-6)


def test_later_changes_to_the_data_change_nothing():
    data = MEN.copy()
    fit = mle.Logit("union ~ pay + I(pay**2)", data).fit()
    before = fit.marginal_effects()
    data.loc[:, "pay"] = 1.0
    pd.testing.assert_frame_equal(fit.marginal_effects(), before)


def spoilt(name, value, data=MEN):
    column = data[name].astype(object)
    column.iloc[5] = value
    return data.assign(**{name: column.infer_objects()})


def wages(terms, data=MEN, **options):
    return mle.Linear(f"lwage ~ {terms}", data).fit(**options)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: wages("edcu"), "no column 'edcu'. Did you mean 'educ'"),
        (lambda: wages("np.log(Pay)"), "no column 'Pay'. Did you mean 'pay'"),
        (lambda: mle.Linear("wage ~ educ", MEN), "no column 'wage'"),
        (lambda: mle.Linear("lwage = educ", MEN), "needs an outcome, a ~"),
        (lambda: mle.Linear("lwage ~ educ"), "DataFrame"),
        (lambda: mle.Linear("C(job) ~ educ", MEN), "left side"),
        (lambda: mle.Logit("job ~ educ", MEN), "'job' is not a number"),
        (lambda: mle.Logit("union ~ educ", MEN.astype({"union": "category"})), r"I\(union == "),
        (lambda: wages("educ +"), "'educ \\+' cannot be read"),
        (lambda: wages("educ exper"), "cannot be read"),
        (lambda: wages("I(educ"), "cannot be read"),
        (lambda: wages("educ | man"), "Only regressors"),
        (lambda: wages("educ + educ**2"), r"I\(educ\*\*2\)"),
        (lambda: wages("educ + educ^2"), r"I\(educ\*\*2\)"),
        (lambda: wages("I(educ^2)"), r"\*\*, not \^"),
        (lambda: wages("educ + (educ)**2"), r"I\(educ\*\*2\)"),
        (lambda: wages("educ + educ*educ"), r"I\(educ\*\*2\)"),
        (lambda: wages("educ + educ:educ"), r"I\(educ\*\*2\)"),
        (lambda: wages("exper - educ"), r"I\(exper - educ\)"),
        (lambda: wages("educ*union + (exper - 6)"), r"I\(exper - 6\)"),
        (lambda: wages("educ*union + pay - exper"), r"I\(pay - exper\)"),
        (lambda: wages("C(year) + educ:I(year^2)"), r"\*\*, not \^"),
        (lambda: wages("I((educ > 11) + (educ > 12))"), r"1\*\("),
        (lambda: wages("job + Intercept", MEN.assign(Intercept=MEN["educ"])), "Rename"),
        (lambda: wages("level", MEN.assign(level=MEN["educ"])).predict(level=0.5), "in X"),
        (lambda: wages("educ").predict(of=lambda index, educ: index / educ), "or the column"),
        (lambda: counts("exposure").fitted, "Rename"),
        (lambda: counts("C(exposure)").marginal_effects(), "Rename"),
        (lambda: wages("pay/educ"), r"I\(pay / educ\)"),
        (lambda: wages("2:educ"), r"I\(2 \* educ\)"),
        (lambda: wages("lag(pay)"), "Make that term a column"),
        (lambda: wages("np.emath.sqrt(lwage)"), "cannot be worked out.*complex"),
        (lambda: wages("ln(pay)"), "'ln'.*knows"),
        (lambda: mle.Linear(MEN["pay"], MEN[["educ"]], data=MEN), "goes with a formula"),
        (lambda: wages("educ", groups=["man", "year"]), "Two-way"),
        (lambda: wages("educ", MEN.set_index("man"), groups="man"), "reset_index"),
        (lambda: wages("exper + C(year) + C(man)"), r"and \d+ more are collinear"),
        (
            lambda: hours(logpdf=lambda inlf, mu, sigma: typed_logit(inlf, mu / sigma)).fit(),
            "not identified.*'mu.age' and 'sigma'",
        ),
        (lambda: wages("np.log(union)"), r"'np.log\(union\)' is infinite"),
        (lambda: wages("np.sqrt(lwage)"), r"'np.sqrt\(lwage\)' is missing"),
        (lambda: wages("I(educ > 12)", spoilt("educ", np.nan)), "'educ' is missing.*row 5"),
        (lambda: wages("C(year)", spoilt("year", np.nan)), "'year' is missing.*row 5"),
        (lambda: wages("job", spoilt("job", None)), "'job' is missing.*row 5"),
        (lambda: wages("job", spoilt("job", " ")), "'job' is missing.*row 5"),
        (lambda: wages("job", spoilt("job", "Farm ")), "both 'farm' and 'Farm '"),
        (lambda: wages("educ", spoilt("educ", ".")), "'educ'.*row 5.*marker"),
        (lambda: wages("union", spoilt("union", "refused")), "'union'.*row 5"),
        (lambda: wages("pay", MEN.assign(pay="$" + MEN["pay"].astype(str))), "'pay'.*symbol"),
        (lambda: wages("C(job, levels=['clerk', 'farm'])"), "sales, retail"),
        (lambda: wages("educ + job", MEN.query("job == 'farm'")), "'job' has only one"),
        (lambda: wages("job").predict({"job": "pilot"}), "'job' holds 'pilot'"),
        (lambda: wages("C(year)").predict({"year": [1980, 1990]}), "'year' holds 1990"),
        (lambda: wages("I(pay - pay.mean())").predict({"pay": 1}), "other rows"),
        (lambda: wages("I(pay - pay.mean())").marginal_effects(), "other rows"),
        (lambda: wages("educ + I(educ > 12)").marginal_effects(), "'educ' enters through a step"),
        (lambda: wages("C(pay > 5)").marginal_effects(), "'pay' enters through a step"),
        (lambda: wages("educ", cov="cluster"), "go together"),
        (lambda: wages("educ", cov="HC3", groups="man"), "go together"),
        (lambda: wages("educ", cov="cluster", groups="mann"), "Did you mean 'man'"),
        (lambda: wages("educ", cov="cluster", groups="union"), "Too few clusters: 'union' has 2"),
        (lambda: wages("educ", cov="cluster", groups=[1, 2, 3]), "800 rows.*3"),
        (lambda: wages("educ", spoilt("man", None), groups="man"), "'man' is missing.*row 5"),
        (lambda: wages("educ", groups="man").test("educ = 0", "lr"), "clustered"),
        (lambda: wages("I(pay == 99)", spoilt("pay", 99), cov="HC3"), "leverage.*row 5"),
        (lambda: mle.Logit("union ~ educ", MEN).fit(cov="HC3"), "choices"),
        (lambda: mle.Logit("union ~ educ", MEN, weights="pay"), "'pay' must be a frequency"),
        (lambda: hours("educ + agee"), "no column 'agee'"),
        (lambda: hours("hours ~ educ"), "Only regressors"),
        (lambda: hours("educ + lwage"), "'lwage' is missing"),
        (lambda: hours("educ + I(2*educ)"), "equation 'mu' is not identified.*'educ'"),
        (lambda: hours(data=None), "DataFrame"),
        (lambda: hours(data=spoilt("hours", np.nan, MROZ)), "'hours' is missing.*row 5"),
        (lambda: hours(logpdf=lambda hour, mu, sigma: mu), "'hour'.*Did you mean 'hours'"),
        (lambda: hours(logpdf=lambda hours, sigma: hours), "no argument 'mu'"),
        (lambda: mle.Model(tobit, {"mu": 0}, data=MROZ, equations={"mu": "1"}), "mu.const"),
        (lambda: logit("educ", start={"eta.age": 0}), "no parameter 'eta.age'"),
        (lambda: logit("educ + I(union*(educ > 14))").fit(), r"eta.I\(union"),
        (
            lambda: hours(logpdf=lambda hours, mu, sigma: tobit(hours, 0, sigma)).fit(),
            "not depend on 'mu.const'",
        ),
        (lambda: hours().fit().predict(), "of="),
        (lambda: hours().fit().marginal_effects(of=lambda m: m), "argument 'm'"),
        (lambda: hours().fit().predict({"educ": 1}, of=lambda mu: mu), "no column 'age'"),
    ],
)
def test_refusal(attempt, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        attempt()


@pytest.mark.parametrize("rows", [12, 753, 3000])
@pytest.mark.parametrize(
    "link",
    [
        lambda mu: np.roll(mu, 1),
        lambda mu: 1e-9 * mu.mean(),
        lambda mu: pd.Series(mu).groupby(np.arange(len(mu)) // 2).transform("sum").to_numpy(),
    ],
)
def test_equations_may_not_link_rows(link, rows):
    data = MROZ.sample(rows, replace=True, random_state=0)
    with pytest.raises(ValueError, match="links rows"):
        hours(data=data, logpdf=lambda hours, mu, sigma: tobit(hours, mu + link(mu), sigma))


def test_thresholds_that_make_up_for_a_distant_origin():
    def ordered(y, eta, a, b):
        cuts = np.array([-np.inf, a, b, np.inf])
        return np.log(special.ndtr(cuts[y + 1] - eta) - special.ndtr(cuts[y] - eta))

    data = MEN.assign(y=np.digitize(MEN["lwage"], [1.3, 2]))
    far, near = (
        mle.Model(ordered, {"a": -1, "b": 1}, data=data, equations={"eta": terms}).fit()
        for terms in ("0 + year + educ", "0 + I(year - 1983) + educ")
    )
    assert_allclose(far.params[:2], near.params[:2], rtol=1e-5)
    assert_allclose(far.se[:2], near.se[:2], rtol=1e-4)


def test_a_constant_that_the_thresholds_repeat():
    def ordered(kidslt6, eta, a, b):
        cuts = np.array([-np.inf, a, b, np.inf])
        y = np.minimum(kidslt6, 2)
        return np.log(special.ndtr(cuts[y + 1] - eta) - special.ndtr(cuts[y] - eta))

    with pytest.raises(mle.NoMaximumError, match=r"not identified.*'eta.const', 'a' and 'b'"):
        mle.Model(ordered, {"a": 0, "b": 1}, data=MROZ[::5], equations={"eta": "age + educ"}).fit()


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.ma.masked_equal([1.0, 2, 4, -99], -99), "missing.*row 3"),
        (pd.Series([1, 2, 4, 9], dtype="float32"), None),
        (np.array([1, 2, 4, 9], dtype="float32"), None),
    ],
)
@pytest.mark.parametrize("by_scipy", [False, True])
def test_unusual_arrays_from_outside(x, message, by_scipy):
    def logpdf(rate):
        return stats.expon.logpdf(x, scale=1 / rate) if by_scipy else np.log(rate) - rate * x

    if message:
        with pytest.raises(ValueError, match=message):
            mle.Model(logpdf, {"rate": 1}).fit()
    else:
        fit = mle.Model(logpdf, {"rate": 1}).fit()
        assert_allclose([fit.params["rate"], fit.se["rate"]], [0.25, 0.125], rtol=1e-5)


def test_a_mask_may_be_heeded_but_not_dropped():
    x = np.ma.masked_equal([1, 2, 9, 99], 99)
    fit = mle.Model(lambda rate: np.log(rate) - rate * x.compressed(), {"rate": 1}).fit()
    assert_allclose(fit.params, 0.25)
    with pytest.raises(ValueError, match=r"'hours' is masked.*row 3"):
        mle.Model(lambda rate, hours=x: stats.expon.logpdf(hours, 0, 1 / rate), {"rate": 1})
    assert x.data[3] == 99
