"""The guide's route, run as a student copies it: the right fit or a message, never another fit."""

import io
import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mlecourse as mle

GUIDE = Path(__file__).parents[1] / "chapters" / "your-own-data.ipynb"
CELLS = {cell.id: cell.source for cell in nbformat.read(GUIDE, as_version=4).cells}

FILE = """Women’s work

id;hours;wage;young_child
1;1.610;3,354;Yes
2;456;1,5;no
3;2.000;4;y
4;980;2,25; NO
5;1.200;6,5;no
6;0;.;no
7;0;-99;yes
8;0;;no
Total;6.246;17,604;
"""
FACTS = {
    "rows": 8,
    "complete": 5,
    "numbers": {"hours": (0, 6000, 6246), "wage": (0, 100, 17.60)},
    "categories": {"young_child": ["no", ("yes", "y")]},
}
HOURS = [1610, 456, 2000, 980, 1200]
DESIGN = [[1, 3.354, 1], [1, 1.5, 0], [1, 4, 1], [1, 2.25, 0], [1, 6.5, 0]]
COEFFICIENTS = np.linalg.lstsq(DESIGN, HOURS, rcond=None)[0]


def read(content, step=CELLS["route"]):
    names = {"pd": pd, "path": io.BytesIO(content)}
    exec(step, names)
    return names["data"]


def edited(old, new):
    assert old in FILE
    return read(FILE.replace(old, new).encode("cp1252"))


def coefficients(data, **facts):
    women = mle.verify(data, **FACTS | facts)
    return mle.Linear("hours ~ wage + young_child", women).fit().params.drop("sigma2")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", ";\n"),
        ("hours;wage;young_child", "Hours ;WAGE;Young child"),
        ("4;980", ";;;\n\n4;980"),
        ("1.610", "1610"),
        ("3,354", '"3,354"'),
        (";.;", ";n/a;"),
    ],
)
def test_the_same_data_saved_another_way_give_the_right_fit(old, new):
    assert_allclose(coefficients(edited(old, new)), COEFFICIENTS)


def test_a_plain_file_with_a_byte_order_mark_and_numbered_categories():
    text = "hours,wage,young_child\n1610,3.354,2\n456,1.5,1\n2000,4,2\n980,2.25,1\n1200,6.5,1\n0,,"
    data = pd.read_csv(io.BytesIO(text.encode("utf-8-sig")), index_col=False)
    assert_allclose(coefficients(data, rows=6, categories={"young_child": [1, 2]}), COEFFICIENTS)


@pytest.mark.parametrize("first", [0, 1])
def test_rows_that_end_in_a_comma_are_named_even_if_every_shifted_entry_would_pass(first):
    text = f"id,a,b\n{first},yes,no,\n{first + 1},no,no,\n"
    facts = {"rows": 2, "categories": {"a": ["no", "yes"]}}
    with pytest.raises(ValueError, match=r"ends in a comma.*index_col=False"):
        mle.verify(pd.read_csv(io.StringIO(text)), **facts)
    mended = mle.verify(pd.read_csv(io.StringIO(text), index_col=False), **facts)
    assert mended["a"].tolist() == ["yes", "no"]


@pytest.mark.parametrize("form", ["${}", "{}%", "{} €", "-£{}"])
def test_a_symbol_is_not_taken_for_a_missing_value_and_the_advice_removes_it(form):
    sign = -1 if "-" in form else 1
    data = pd.DataFrame({"Pay": [form.format(1), form.format(2.5), None, "0"]}).assign(id=1)
    facts = {"rows": 4, "complete": 3, "numbers": {"pay": (-9, 9, sign * 3.5)}}
    with pytest.raises(ValueError, match="a number with a symbol") as refusal:
        mle.verify(data, **facts)
    assert "na_values" not in str(refusal.value)
    exec(re.search(r"(?m)^data.*", str(refusal.value))[0], {"pd": pd, "data": data})
    assert mle.verify(data, **facts)["pay"].tolist() == [sign, sign * 2.5, 0]


def stata_coefficients(wage_labels=None, options=""):
    table = pd.DataFrame(
        {
            "hours": np.array([*HOURS, 0, 0, 0], dtype="int16"),
            "wage": np.array([3.354, 1.5, 4, 2.25, 6.5, np.nan, -99, np.nan], dtype="float32"),
            "young_child": ["Yes", "no", "y", "no", "no", "", "yes", "no"],
        }
    )
    file = io.BytesIO()
    table.to_stata(file, value_labels=wage_labels and {"wage": wage_labels})
    step = re.search(r"data = pd.read_stata.*", CELLS["other-formats"])[0]
    return coefficients(read(file.getvalue(), step.replace("path", f"path{options}")))


def test_a_stata_file_gives_the_right_fit():
    assert_allclose(stata_coefficients(), COEFFICIENTS, rtol=1e-5)


def test_a_label_among_numbers_is_named_and_the_advice_mends_it():
    labels = {-99: "refused"}
    with pytest.raises(ValueError, match=r"(?s)row 6.*'refused'.*convert_categoricals=False"):
        stata_coefficients(labels)
    mended = stata_coefficients(labels, ", convert_categoricals=False")
    assert_allclose(mended, COEFFICIENTS, rtol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (";", "\t", "no column 'hours'.*check sep"),
        ("id;", "Hours;", "'hours' could be 'Hours' and 'hours'"),
        ("id;", "young_child;", "'young_child' could be"),
        ("17,604;\n", "17,604;\nSource: a survey\n", "9 rows, not 8.*skipfooter.*Total"),
        ("Total;6.246;17,604;\n", "", "7 rows, not 8"),
        ("1.610", "1,610", "'hours' adds up to 4637.61"),
        ("6,5", "6.5", "'wage' adds up to 76.10"),
        ("2;456", "2;", "'hours' adds up to 5790.00 over 7 entries"),
        ("-99", "999", "'wage' must be between 0 and 100.*row 6.*999.*na_values"),
        ("2,25", "inf", "'wage' must be between"),
        ("2,25", "refused", "row 3, where it holds 'refused'.*na_values"),
        ("2,25", "2,2,5", "row 3, where it holds '2,2,5'.*separator"),
        ("2,25", "$2", r"row 3, where it holds '\$2'.*symbol"),
        ("4;y", "4;ja", "'young_child' must be one of 'no' and 'yes'.*row 2.*ja"),
        ("4;y", "4;", "4 rows are complete, not 5.*'young_child': 1"),
        ("1,5;no", "1,5;None", "4 rows are complete.*keep_default_na=False"),
    ],
)
def test_anything_else_stops_with_its_cause(old, new, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        coefficients(edited(old, new))


def test_a_total_is_held_to_all_the_decimals_given():
    data = pd.DataFrame({"share": [0.001, 0.002]})
    assert len(mle.verify(data, rows=2, numbers={"share": (0, 1, 0.003)})) == 2
    with pytest.raises(ValueError, match=r"adds up to 0\.003 over 2 entries, not 0\.004"):
        mle.verify(data, rows=2, numbers={"share": (0, 1, 0.004)})


def test_groups_are_counted_and_can_be_clustered_on():
    men = mle.datasets.load("young_men")
    numbers = {name: (-9, 9, men[name].sum()) for name in ("lwage", "union")}
    verified = mle.verify(men, rows=4360, numbers=numbers, categories={"man": 545})
    fits = [
        mle.Linear("lwage ~ union", d).fit(cov="cluster", groups="man") for d in (men, verified)
    ]
    assert_allclose(fits[0].se, fits[1].se)
    with pytest.raises(ValueError, match="545 groups, not 544"):
        mle.verify(men, rows=4360, categories={"man": 544})


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"numbers": None, "categories": None}, "Name each column"),
        ({"numbers": ["hours"]}, "Name each column"),
        ({"categories": {"hours": [0]}}, "Name each column of the model once"),
        ({"numbers": {"hours": (0, 6000)}}, "three numbers for 'hours'"),
        ({"categories": {"young_child": {"no", "yes"}}}, "List the categories"),
        ({"categories": {"young_child": ["no", "yes", "Yes"]}}, "Two categories"),
    ],
)
def test_facts_in_the_wrong_form_are_explained(facts, message):
    with pytest.raises(ValueError, match=message):
        coefficients(read(FILE.encode("cp1252")), **facts)


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("1.610", 'thousands="."'),
        ("1,610", 'either.*decimal=",".*thousands=","'),
        ("1,610.5", 'like a comma between thousands: read the file with thousands=","'),
        ("1.610,5", 'decimal="," and thousands="."'),
        ("0,125", "(?s)like a decimal comma.*If you did.*na_values"),
        (" Y", r'strip\(\).str.lower\(\).map\({"y": 1, "n": 0}\)'),
        ("Total:", "a header or a total"),
        ("Hours", "a header or a total"),
    ],
)
def test_a_refusal_does_not_advise_a_mend_that_would_change_the_data(entry, advice):
    with pytest.raises(ValueError, match=advice):
        mle.Normal(pd.Series([entry, "456"], name="hours"))
