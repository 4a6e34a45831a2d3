"""Every way of writing each word and sign that a problem knows."""

Meaning = tuple[str, str]  # a kind of token, and its value

GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "εϵ", "zeta": "ζ",
    "eta": "η", "theta": "θϑ", "kappa": "κ", "lambda": "λ", "mu": "μµ", "nu": "ν", "xi": "ξ",
    "pi": "π", "rho": "ρ", "sigma": "σ", "tau": "τ", "phi": "φϕ", "chi": "χ", "psi": "ψ",
    "omega": "ω",
}  # fmt: skip

MINUSES = "- − – — ‐"

_ENVIRONMENTS = ("aligned", "align", "align*", "equation", "cases")

# The first spelling in each line is the token's value.
_COMMON = {
    "sign": [
        "+", MINUSES, r"* · ⋅ × ∗ \cdot \times", "/ ÷ ∕", "^ **", "!", ",",
        r"| \mid \vert \lvert \rvert", r"± +- +/- \pm", "%",
    ],
    "relation": [
        r"= == := ≈ ≃ ≅ ~= \approx", r"∝ \propto", r"~ \sim",
        r"< ≤ <= \le \leq \lt", r"> ≥ >= \ge \geq \gt",
        r"≠ != \ne \neq", r"∈ \in",
    ],
    "word": [
        r"=> ==> -> --> <=> ⇒ ⟹ → ⇔ ⟺ ∴ \implies \Rightarrow \iff \therefore \to", r"; \\", ":",
        "to ..", "log-likelihood",
    ],
    "number": ["0 zero", r"inf ∞ infinity \infty"],
    "open": ["(", "[", "{"],
    "close": [")", "]", "}"],
    "power": [
        f"{sign}{low} {raised_sign}{high}"
        for sign, raised_sign in (("", ""), ("-", "⁻"))
        for low, high in zip("123456789n", "¹²³⁴⁵⁶⁷⁸⁹ⁿ", strict=True)
    ],
    "fraction": ["2 ½", "3 ⅓", "4 ¼"],
    "function": [
        "ln log log_e", "log10 log_10 log_{10}", "exp", "sqrt √", "abs", "factorial",
        "logit", "logistic expit sigmoid", r"gamma' Gamma' Γ' Γ′ \Gamma'",
        "gamma Gamma Γ", "lngamma lgamma loggamma gammaln", "digamma psi ψ",
        r"trigamma psi' \psi' ψ' ψ′ psi1 ψ1 ψ₁ psi_1 ψ_1",
    ],
    "pair": ["binom choose comb C", "frac dfrac tfrac"],
    "total": [
        "sum Σ ∑ Ʃ", "prod product Π ∏", "mean avg average overline bar",
        "max maximum largest", "min minimum smallest", "median med",
    ],
    "name": ["pi π", "e", "n"],
    # Letters that name what a line is about, as in dℓ/dθ = ...
    "label": [
        "ℓ ell l ll loglik logl", "L lik", "d ∂ partial δ", "s", "S", "U", "f", "g", "H", "I", "J",
        "I_n In I_{n} Iₙ", "E", "Var", "se SE", r"' ′ ’ \prime", "'' ″ \" ” ’’",
    ],
    "space": [
        r"$ \( \) \[ \] \left \right \big \bigl \bigr \bigg \, \; \! \quad \qquad & np. math.",
        r"\displaystyle \textstyle \small \mathopen \mathclose {} \Big \Bigl \Bigr",
        r"\text \mathrm \mathcal \mathbb \operatorname \boxed ✓ ✔ ∎ □ QED",
        *[rf"\begin{{{a}}} \end{{{a}}}" for a in _ENVIRONMENTS],
        r"_ML _MLE _{ML} _{MLE} _{\text{ML}} _{\text{MLE}} _{\mathrm{ML}} _{\mathrm{MLE}}",
    ],
}  # fmt: skip
_HATS_BEFORE = (
    "hat(#)", "hat #", "hat#", "hat_#", r"\hat#", r"\hat #", r"\hat{#}", r"\widehat#",
    r"\widehat{#}", r"\tilde#", r"\tilde{#}",
)  # fmt: skip
_ALSO = {
    "lambda": "lam lamda", "phi": r"\varphi", "theta": r"\vartheta", "sigma": "sig",
    "SSR": "RSS SSE", "Sxx": "S_xx S_{xx}", "Sxy": "S_xy S_{xy}",
}  # fmt: skip
_HATS_AFTER = (
    "\u0302", "hat", "_hat", " hat", "-hat", "^hat", "_ML", "_MLE", "\u0303", "tilde", "_tilde",
)  # fmt: skip
_MOMENTS = {"var(x)": "Sxx", "cov(x,y)": "Sxy", "cov(x, y)": "Sxy", "cov(y,x)": "Sxy"}
_STATISTICS = {
    "mean": "sample mean, sample average, sample proportion",
    "median": "sample median",
    "max": "sample maximum, largest observation",
    "min": "sample minimum, smallest observation",
}
_HATTED = {"a": "â", "c": "ĉ", "g": "ĝ", "h": "ĥ", "s": "ŝ", "u": "û", "w": "ŵ"}


def meanings_of_words(names: list[str], columns: list[str]) -> dict[str, Meaning]:
    """Map each spelling to its meaning. The problem's own `names` outrank common words."""
    words: dict[str, Meaning] = {"\\ ": ("space", "")}
    for kind, lines in _COMMON.items():
        for line in lines:
            forms = line.split()
            for form in forms[1:] if kind in ("power", "fraction") else forms:
                words[form] = (kind, forms[0])
                if form.isalpha():
                    words["\\" + form] = (kind, forms[0])
    for column in columns:
        words.update(_column_spellings(column))
        for other in columns:  # xybar is the mean of xy, and not x times ybar
            words[f"{column}{other}bar"] = ("phrase", f"(mean({column}*{other}))")
            words[f"{column}{other}_bar"] = words[f"{column}{other}bar"]
    for kind, phrases in _STATISTICS.items() if len(columns) == 1 else ():
        words.update(dict.fromkeys(phrases.split(", "), (kind, columns[0])))
    for name in names:
        words.update(_name_spellings(name))
    if "sigma2" in names:
        words["s2"] = words["sigmasq"] = words["sigma_sq"] = ("name", "sigma2")
    if "Sxy" in names:
        for form, name in _MOMENTS.items():
            words[form] = ("phrase", f"({name}/n)")
    return words


def with_backslashes(text: str) -> str:
    r"""Undo what Python does to "\theta" and "\frac" in ordinary quotes."""
    for command in ("theta", "tau", "times", "text", "tfrac", "tilde", "therefore", "right", "rho"):
        text = text.replace({"t": "\t", "r": "\r"}[command[0]] + command[1:], "\\" + command)
    for control, letter in zip("\a\b\f\v", "abfv", strict=True):
        text = text.replace(control, "\\" + letter)
    return text


def split_subscript(name: str) -> tuple[str, str]:
    """Take "beta1" or "beta_1" apart as ("beta", "1")."""
    stem = name.split("_")[0].rstrip("0123456789")
    return stem, name[len(stem) :].lstrip("_")


def in_letters(name: str) -> str:
    """A name as plain text shows it: θ, β1 or σ²."""
    stem = split_subscript(name)[0]
    return "σ²" if name == "sigma2" else GREEK.get(stem, [stem])[0] + name[len(stem) :]


def _name_spellings(name: str) -> dict[str, Meaning]:
    stem, subscript = split_subscript(name)
    letters = [stem, *GREEK[stem], "\\" + stem] if stem in GREEK else [stem]
    letters += _ALSO.get(stem, "").split()
    endings = [""]
    if subscript:
        endings = [subscript, "_" + subscript, "_{" + subscript + "}"]
        if subscript in list("0123456789"):
            endings.append("₀₁₂₃₄₅₆₇₈₉"[int(subscript)])
    words = {_HATTED[name]: ("hat", name)} if name in _HATTED else {}
    for letter in letters:
        for ending in endings:
            for hat in _HATS_BEFORE:
                words[hat.replace("#", letter) + ending] = ("hat", name)
                words[hat.replace("#", letter + ending)] = ("hat", name)
            for hat in _HATS_AFTER:
                words[letter + hat + ending] = words[letter + ending + hat] = ("hat", name)
            words[letter + ending] = ("name", name)
    return words


def _column_spellings(column: str) -> dict[str, Meaning]:
    words = {}
    for ending in ("", "i", "_i", "_{i}", "_(i)", "[i]", "(i)", "ᵢ", "t", "_t", "_{t}", "[t]", "ₜ"):
        words[column + ending] = ("column", column)
    if column.endswith("lag"):
        for ending in ("_{t-1}", "_(t-1)", "_t-1", "(t-1)", "[t-1]", "ₜ₋₁", "_{t−1}", "_lag"):
            words[column[:-3] + ending] = ("column", column)
    for form in ("#bar", "#_bar", "# bar", "#-bar", "#\u0304", "#\u0305", r"\bar #", r"\bar{#}"):
        for ending in ("", "_n"):
            words[form.replace("#", column) + ending] = ("mean", column)
    for ending in ("2bar", "^2bar", "²bar", "2_bar", "^2_bar", "sqbar"):
        words[column + ending] = ("phrase", f"(mean({column}^2))")
    if column == "y":
        words["ȳ"] = ("mean", column)
    for kind, rank in (("min", "1"), ("max", "n")):
        for ending in (kind, f"({rank})"):
            for form in (ending, "_" + ending, "_{" + ending + "}"):
                words[column + form] = (kind, column)
    return words
