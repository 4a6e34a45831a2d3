"""The reader understands the book's TeX, and a wrong equation does not get past it."""

import re
from pathlib import Path

import equations
import pytest
import sympy as sp
from equations import Notation, Phi, phi, same

sigma, p = sp.symbols("sigma p", positive=True)
z = sp.Symbol("z", real=True)
k = sp.Symbol("k", integer=True)
X = sp.Matrix([[1, 2], [1, 3], [1, 7]])
BETA, Y = sp.Matrix(sp.symbols("b1:3", real=True)), sp.Matrix(sp.symbols("y1:4", real=True))
ERRORS = Y - X * BETA
NOTATION = Notation(sigma, p, z, k, {"n": 3, "X": X, "x_": X, "y": Y, r"\beta": BETA})


@pytest.fixture
def confirm(monkeypatch):
    def confirm(tex, *sources):
        monkeypatch.setattr(equations, "labelled", lambda: {"eq-trial": tex})
        NOTATION.confirm("eq-trial", *sources)

    return confirm


@pytest.mark.parametrize(
    ("tex", "value"),
    [
        (r"\sum_i (y_i - x_i^\top\beta)^2 + 1", ERRORS.dot(ERRORS) + 1),
        (r"\prod_{i=1}^{n} \Phi(-x_i^\top\beta/\sigma)", sp.prod(map(Phi, -X * BETA / sigma))),
        (r"\sum_{t=2}^n y_t\,y_{t-1}", Y[1] * Y[0] + Y[2] * Y[1]),
        (r"\sum_{i \in c} x_{i2}", 9),
        (r"\sum_j \beta_j", sum(BETA)),
        (r"\sum_{k=0}^\infty p^k", 1 / (1 - p)),
        (r"\frac{\partial}{\partial\beta}\|y - X\beta\|^2", -2 * X.T * ERRORS),
        (r"\frac{\partial^2 \ln\sigma}{\partial\sigma^2}", -1 / sigma**2),
        (r"\int_z^\infty p\,\phi(p)\,dp", phi(z)),
        (r"\phi'(z)", -z * phi(z)),
        (r"-\tfrac12\ln 2\pi - 0.25\ln\sigma^2\,p", -sp.log(2 * sp.pi * sigma**p) / 2),
        (r"\begin{cases} z & \text{if } z > 0, \\ -z & \text{otherwise.} \end{cases}", abs(z)),
        (r"\begin{pmatrix} X^\top X & 0 \\ 0 & p \end{pmatrix}", sp.diag(X.T * X, p)),
    ],
)
def test_it_reads(confirm, tex, value):
    ranges = {"c": [1, 3], "every j": [1, 2]}
    confirm(f"V = {tex}.", {"V": value}, ranges)
    with pytest.raises(AssertionError):
        confirm(f"V = {tex}.", {"V": value * sp.Rational(1001, 1000)}, ranges)


@pytest.mark.parametrize(
    "tex",
    [
        r"2p = p + p = {} = p \cdot 2",
        r"\boxed{\;p = p, \qquad 2p = {}\;}",
        r"\begin{aligned} 2p &= p + p && \text{add} \\[4pt] &= {} && \text{why.} \end{aligned}",
        r"\begin{aligned} p &= p, \\ -z &= -z, \\ 2p &= p + p && = {} \end{aligned}",
        r"\begin{aligned} 3p &= p \\ &\quad + {}. \end{aligned}",
        r"\boxed{z = z} \quad\text{and}\quad \boxed{p < {}}, \qquad k = 0, 1, \ldots",
    ],
)
def test_every_member_counts(confirm, tex):
    confirm(tex.replace("{}", "2p"))
    with pytest.raises(AssertionError):
        confirm(tex.replace("{}", "p^2"))


@pytest.mark.parametrize("tex", ["p = q", r"p \approx p", "p = p)", "p = p +"])
def test_what_it_cannot_read_is_an_error(confirm, tex):
    with pytest.raises(ValueError):
        confirm(tex)


def test_a_real_symbol_takes_both_signs_and_an_undefined_value_equals_nothing():
    assert not same(abs(z), z) and not same(abs(z), -z)
    assert not same(abs(z * Y[0]), z * Y[0])
    assert not same(sp.nan, sp.nan) and not same(sp.oo, 1)


def test_every_labelled_equation_is_named_by_a_test():
    no_formula = {"eq-likelihood-invariance", "eq-multiple-model"}  # a sentence, and a diagram
    files = Path(__file__).parent.glob("test_*_derivations.py")
    named = re.findall(r"eq-[\w-]+", "".join(path.read_text(encoding="utf-8") for path in files))
    assert set(equations.labelled()) - set(named) == no_formula
