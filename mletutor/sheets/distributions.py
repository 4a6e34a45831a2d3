"""The statistical tables that end every paper."""

from typing import Any

import numpy as np
from scipy import special  # scipy.stats would add a second to the start of every command

DEGREES = [*range(1, 21), 22, 24, 26, 28, 30, 40, 50, 60, 120]
T_LEVELS = (0.95, 0.975, 0.995)
CHI2_LEVELS = (0.025, 0.05, 0.95, 0.975, 0.99)


def statistical_tables() -> str:
    """Markdown: the quantiles of t and χ², and the normal distribution function."""
    return "\n\n".join(
        [
            "**Quantiles.** The subscript is the probability to the left. The last row gives the "
            "standard normal's, which will do for $t$ beyond 120 degrees of freedom.",
            _quantiles(),
            r"**The standard normal distribution function,** $\Phi(z)$.",
            _normal(),
        ]
    )


def _quantiles() -> str:
    headings = [f"$t_{{{p}}}$" for p in T_LEVELS] + [rf"$\chi^2_{{{p}}}$" for p in CHI2_LEVELS]
    above = 1 - np.array(CHI2_LEVELS)
    rows = {df: [*special.stdtrit(df, T_LEVELS), *special.chdtri(df, above)] for df in DEGREES}
    return _table(["df", *headings], {**rows, "∞": special.ndtri(T_LEVELS)})


def _normal() -> str:
    tenths = np.arange(10) / 10
    rows = {whole: special.ndtr(whole + tenths) for whole in range(3)}
    return _table(["$z$", *(f"+{tenth:.1f}" for tenth in tenths)], rows)


def _table(headings: list[str], rows: dict[Any, Any]) -> str:
    lines = [headings, ["--:" for _ in headings]]
    lines += [[str(name), *(f"{value:.3f}" for value in row)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
