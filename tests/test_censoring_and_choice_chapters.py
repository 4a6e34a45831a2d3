"""Chapters 12 and 13 against other programs: their own fits, and the output that they quote."""

import json
import re
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel

ROOT = Path(__file__).parents[1]
REFERENCE = json.loads((ROOT / "tests/statistics/reference_regressions.json").read_text())


def sources(number):
    (path,) = (ROOT / "chapters").glob(f"{number}-*.ipynb")
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return {cell["id"]: "".join(cell["source"]) for cell in cells}


def run(number, *ids):
    namespace, cells = {}, sources(number)
    with mpl.rc_context():
        for id in ("setup", *ids):
            exec(cells[id], namespace)
    return namespace


@pytest.fixture(scope="module")
def censoring():
    return run(12, "load-mroz", "package-fit", "heckman-fit")


@pytest.fixture(scope="module")
def choice():
    ordered = ("load-happiness", "package-ordered", "package-logit")
    travel = ("load-travel", "newton", "package-multinomial", "numpy-conditional")
    return run(13, *ordered, *travel, "package-conditional")


@pytest.mark.parametrize(
    ("chapter", "name", "key"),
    [
        ("censoring", "fit", "tobit"),
        ("censoring", "selection", "selection"),
        ("choice", "probit", "ordered probit"),
        ("choice", "logit", "ordered logistic"),
        ("choice", "who", "multinomial logit"),
        ("choice", "fit", "conditional logit"),
    ],
)
def test_a_chapters_fit_matches_r(request, chapter, name, key):
    fit = request.getfixturevalue(chapter)[name]
    (expected,) = (model for title, model in REFERENCE.items() if title.startswith(key))
    # R names and orders the parameters differently, so pair them by the size of the estimate.
    free = fit.params.index.drop("eta.const") if key.startswith("ordered") else fit.params.index
    ours = sorted(zip(fit.params[free], fit.se[free], strict=True))
    theirs = sorted(zip(expected["params"].values(), expected["se"].values(), strict=True))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)
    assert fit.loglik == pytest.approx(expected["loglik"], abs=1e-4)


def quoted(number, id):
    return re.search(r"(?s)```text\n(.*?)\n```", sources(number)[f"{id}-statement"])[1].splitlines()


def test_the_quoted_tobit_has_the_estimates_of_our_own(censoring):
    model = censoring["mle"].Model(
        *(censoring[name] for name in ("tobit", "start", "bounds")),
        data=censoring["mroz"],
        equations={"mu": "educ + age + kidslt6"},
    )
    fit = model.fit()
    ours = np.column_stack([fit.params, fit.se])
    ours[-1] = np.log(fit.params["sigma"]), fit.se["sigma"] / fit.params["sigma"]
    printed = [line.split()[1:3] for line in quoted(12, "censoring-output")[-5:]]
    np.testing.assert_allclose(np.array(printed, dtype=float), ours, rtol=5e-4)


def test_the_quoted_ordered_logit_is_what_statsmodels_prints(choice):
    people = choice["people"]
    model = OrderedModel(people["answer"], people[["educ", "regattend"]], distr="logit")
    printed = str(model.fit(method="newton", disp=False).summary()).splitlines()
    for line in quoted(13, "ordered-output"):
        assert any(full.startswith(line) for full in printed), line
