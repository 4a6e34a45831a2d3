"""How typed text is read: its spellings, its precedence, its limits and its complaints."""

import math

import pytest
from scipy import special

from mletutor.algebra import UnreadableError, evaluate, parse, tex

NAMES, COLUMNS = ["theta", "beta1", "S"], ["x", "y", "ylag"]
VALUES = {"theta": 0.3, "beta1": 1.7, "S": 9.0, "n": 3.0}
VALUES |= {"x": [1.0, 2.0, 6.0], "y": [2.0, 5.0, 3.0], "ylag": [4.0, 2.0, 5.0]}


def read(text):
    return parse(text, NAMES, COLUMNS)


@pytest.mark.parametrize(
    ("texts", "value"),
    [
        (["theta", "θ", "Theta", r"\theta", "θ̂", "theta_hat", r"\hat{\theta}", "hat(θ)"], 0.3),
        (["beta1", "beta_1", "β₁", r"\hat\beta_1", "beta1hat", "β̂_1"], 1.7),
        (["xbar", "x̄", "x bar", r"\bar{x}", "mean(x)", "Σx/n", "Xbar", "np.mean(x)"], 3),
        (["Σx", "sum x_i", "sum(xi)", r"\sum_{i=1}^{n} x_i", "∑ᵢxᵢ", "nxbar", "S", "Σ_i x_i"], 9),
        (["Σx^2", "Σx²", "sum(x**2)", "Σ x x"], 41),
        (["sum(x)^2", "(Σx)²", "Σ(x)^2", "Σx Σx"], 81),
        (["Σ(x - xbar)^2", "sum(x-xbar)^2", "sum((x − x̄)²)"], 14),
        (["Σ(x-xbar)(y-ybar)", "sum(x-xbar)*(y-ybar)", "Σxy - n xbar ybar"], 0),
        (["Σxy/Σx^2", "sum(x*y)/sum(x^2)", "Σ x_i y_i / Σ x_i²"], 30 / 41),
        (["sum((y - sum(x*y)/sum(x^2)*x)^2)"], 38 - 900 / 41),
        (["n/Σx*2", "2n/Σx", "n/Σx 2"], 2 / 3),
        (["Σ1/x", "sum(x^-1)", "Σx⁻¹"], 5 / 3),
        (["Σ y_t y_{t-1}", "sum(y*ylag)", "Σy_t y_(t-1)"], 33),
        (["nlnθ", "n log θ", "n*LN(theta)", "Σ ln θ", "ln θ^n", "lnθ n"], 3 * math.log(0.3)),
        (["ln 2πθ", "ln(2 pi theta)"], math.log(0.6 * math.pi)),
        (["ln θ Σx", "Σ x ln θ", "ln θ^Σx"], 9 * math.log(0.3)),
        (["Σ ln x!", "ln(prod(x!))", "Σ lngamma(x+1)", "Σ ln Γ(x+1)"], math.log(1440)),
        (["e^-θS", "exp(-θS)", "e^{-θ S}", "Π e^(-θx)"], math.exp(-2.7)),
        (["n(1 - θ)", "(1-θ)n", "n·[1–θ]", r"n\left(1-\theta\right)"], 2.1),
        (["1/2*n", "1/2n", r"\frac{1}{2}n", ".5n", "5e-1 n"], 1.5),
        (["-θ^2", "-(θ^2)", "0+-θ²"], -0.09),
        (["2^3^2"], 512),
        (["Σ|x - 3|", "sum(abs(x-3))"], 6),
        (["max(x)", "x_(n)", "max x_i", "xmax", "C(4, 2)", r"\binom{4}{2}"], 6),
        (["digamma(θ)", "ψ(θ)"], special.digamma(0.3)),
        (["trigamma(θ)", "ψ'(θ)"], special.polygamma(1, 0.3)),
        (["ln(500!)"], math.lgamma(501)),
    ],
)
def test_each_spelling_has_the_value_that_it_has_on_paper(texts, value):
    found = {text: evaluate(read(text), VALUES) for text in texts}
    assert found == dict.fromkeys(texts, pytest.approx(value, rel=1e-11))


@pytest.mark.parametrize(
    ("text", "place", "reason"),
    [
        ("n ln(θ - S", "(θ - S", "never closed"),
        ("n/θ) - S", ") - S", "No bracket was opened"),
        ("(n/θ] - S", "] - S", "cannot close"),
        ("n/thta - S", "thta - S", "`thta` is not a symbol"),
        ("sin(θ)", "sin(θ)", "`sin` is not a symbol"),
        ("n/lambda", "lambda", "You can use x, y, ylag, n, θ, β1, S."),
        ("n * / θ", "/ θ", "cannot stand here"),
        ("n/θ -", "", "must follow `-`"),
        ("θ2", "2", "A sign is missing"),
        ("0,5", ",5", "Decimals take a point"),
        ("Σx_j", "_j", "subscript"),
        ("9^9^9^9", "^9^9", "up to 1000"),
        ("__import__('os')", "__import__('os')", "subscript"),
        ("(" * 25 + "n" + ")" * 25, "(" * 5 + "n" + ")" * 25, "nested"),
        ("logit " * 15 + "θ", "logit " * 10 + "θ", "too many times"),
        (r"n\sin θ", r"\sin θ", r"`\sin` is not a symbol"),
        ("-" * 22 + "n", "--n", "nested"),
        ("n" + "+n" * 100, "n", "200 symbols"),
        ("1" * 401, "1", "400 characters"),
    ],
)
def test_unreadable_text_is_told_where_and_why(text, place, reason):
    with pytest.raises(UnreadableError) as caught:
        read(text)
    assert text[caught.value.position :] == place
    assert reason in caught.value.reason


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("n/θ*S", r"\frac{n}{\theta}\,S"),
        ("n/(θ*S)", r"\frac{n}{\theta\,S}"),
        ("xbar/1+xbar", r"\frac{\bar{x}}{1} + \bar{x}"),
        ("2*3", r"2 \cdot 3"),
        ("n-(θ-S)", r"n - \left(\theta - S\right)"),
        ("sum(x)^2", r"\left(\sum x_{i}\right)^{2}"),
        ("sum(x)*θ", r"\left(\sum x_{i}\right)\,\theta"),
        ("(-θ)^2", r"\left(-\theta\right)^{2}"),
    ],
)
def test_the_typeset_form_shows_what_was_read(text, shown):
    assert tex(read(text)) == shown
