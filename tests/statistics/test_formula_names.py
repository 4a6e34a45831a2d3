"""A column's name, its type and the order of a term's factors never change a result."""

from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import mlecourse as mle


def unquoted(name):
    return name[1:].strip("( )\"'") if name.startswith("Q(") else name.strip("`")


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 5, (60, 4)) * [1, 1, 30, 1], columns=[*"yabc"])
    return frame.assign(g=np.arange(60) % 12)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("`GDP ($)`", "`GDP (%)`"),
        ("`net pay rate`", "`net pay`"),
        ("C", "I"),
        ("log", "scale"),
        ("`class`", "max"),
        ("np", "n"),
        ('Q("x")', "Q( 'net pay' )"),
    ],
)
@pytest.mark.parametrize(
    "template",
    [
        "y ~ scale({a}) + scale({b})",
        "y ~ {a} + {b} + I({a} / {b}) + C(g)",
        "log({a}) ~ np.log({b}):C(g) + center({b}):c",
    ],
)
def test_a_column_may_have_any_name(data, a, b, template):
    data["g"] %= 2
    plain = mle.Linear(template.format(a="a", b="b"), data).fit()
    renamed = data.rename(columns={"a": unquoted(a), "b": unquoted(b)})
    fit = mle.Linear(template.format(a=a, b=b), renamed).fit()
    np.testing.assert_allclose(fit.params, plain.params, rtol=1e-9)
    np.testing.assert_allclose(fit.predict(renamed[:3]), plain.predict(data[:3]))
    np.testing.assert_allclose(fit.marginal_effects(), plain.marginal_effects(), rtol=1e-6)
    assert "_column" not in str(fit)


def test_terms_are_named_as_they_were_written(data):
    data = data.rename(columns={"a": "GDP ($)", "b": "I"})
    fit = mle.Linear("y ~ `GDP ($)`:I + scale(`GDP ($)`) + I(I**2)", data).fit()
    assert list(fit.params.index[1:4]) == ["scale(`GDP ($)`)", "I(I ** 2)", "GDP ($):I"]
    for name in fit.params.index[:4]:
        assert fit.test(f"{name} = 0").pvalue == fit.test({name: 0}).pvalue


@pytest.mark.parametrize(
    "term",
    [
        "np.maximum(a, b, c)",
        "log(a, c)",
        "np.clip(a, 2, 3, c)",
        "np.add(a, b, out=c)",
        "np.fmax(*[a, b, c])",
    ],
)
def test_a_column_is_never_taken_for_numpys_output(data, term):
    before = data.copy()
    with pytest.raises(ValueError, match="an argument too many"):
        mle.Linear(f"y ~ {term}", data)
    assert data.equals(before)


@pytest.mark.parametrize(
    ("term", "advice"), [("log(b, 10)", "log10"), ("np.minimum(a, b, c)", r"np.minimum\(np.min")]
)
def test_the_advice_on_an_argument_too_many_fits_the_function(data, term, advice):
    with pytest.raises(ValueError, match=advice) as refusal:
        mle.Linear(f"y ~ {term}", data)
    assert "maximum" not in str(refusal.value)


DAYS = pd.date_range("2020-01-01", periods=12)


@pytest.mark.parametrize(
    ("ids", "stray"),
    [
        (DAYS, date(2020, 1, 1)),
        (DAYS, "2020-01-01"),
        (DAYS, "1/1/2020"),
        (DAYS, 43831),
        (DAYS, DAYS[0].tz_localize("UTC")),
        (DAYS.date, "1 Jan 2020"),
        (DAYS.astype(str), "2020-01-01 00:00:00"),
        (DAYS - DAYS[0], "0 days"),
        ("abcdefghijkl", b"a"),
    ],
)
def test_ids_of_different_types_are_refused(data, ids, stray):
    data["g"] = pd.Series([stray, *(list(ids) * 5)[1:]], dtype=object)
    with pytest.raises(ValueError, match="two categories"):
        mle.Linear("y ~ a", data).fit(groups="g")
    with pytest.raises(ValueError, match="two categories"):
        mle.Linear("y ~ C(g)", data)


def test_codes_may_be_numbers_and_text_together(data):
    data["mixed"] = pd.Series([*range(101, 111), "A7", "B2"] * 5, dtype=object)
    data["text"] = data["mixed"].astype(str)
    model = mle.Linear("y ~ a", data)
    np.testing.assert_allclose(model.fit(groups="mixed").se, model.fit(groups="text").se)
    mixed, text = (mle.Linear(f"y ~ C({name})", data).fit() for name in ("mixed", "text"))
    assert mixed.loglik == pytest.approx(text.loglik)


@pytest.mark.parametrize(
    ("ids", "same"), [(DAYS, datetime(2020, 1, 1)), (range(12), 0.0), (range(12), Decimal(0))]
)
def test_ids_that_compare_equal_are_one_cluster(data, ids, same):
    groups = pd.Series([same, *(list(ids) * 5)[1:]], dtype=object)
    assert mle.Linear("y ~ a", data).fit(groups=groups).clusters == 12


@pytest.mark.parametrize(
    ("text", "others"), [("7", int), ("7", float), (" 7", int), ("007", str), ("7.0", str)]
)
def test_an_id_held_in_two_ways_is_refused(data, text, others):
    data["g"] = data["g"].astype(others).astype(object)
    data.loc[7, "g"] = text
    with pytest.raises(ValueError, match="two categories"):
        mle.Linear("y ~ a", data).fit(cov="cluster", groups="g")
    with pytest.raises(ValueError, match="two categories"):
        mle.Linear("y ~ C(g)", data)


def test_an_interaction_is_one_term_in_either_order(data):
    one = mle.Linear("y ~ a*b + C(g):c", data).fit()
    other = mle.Linear("y ~ b*a + c:C(g)", data).fit()
    table = mle.compare(one, other).to_frame()
    assert list(table["(1)"]) == list(table["(2)"])
    for null in ("a:b = 0", {"a:b": 0}, "C(g):c"):
        assert other.test(null).pvalue == pytest.approx(one.test(null).pvalue)


def test_an_interaction_in_an_equation_is_one_term_in_either_order(data):
    one, other = (
        mle.Model(lambda y, mu: -((y - mu) ** 2) / 2, data=data, equations={"mu": terms}).fit()
        for terms in ("a:b + np.log(a):c + C(g):c", "b:a + c:np.log(a) + c:C(g)")
    )
    table = mle.compare(one, other).to_frame()
    assert list(table["(1)"]) == list(table["(2)"])
    for null in ("mu.a:b = 0", {"mu.np.log(a):c": 0}, "mu.C(g):c"):
        assert other.test(null).pvalue == pytest.approx(one.test(null).pvalue)
