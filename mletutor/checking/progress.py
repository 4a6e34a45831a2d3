"""A table of where a student stands."""

import html
from dataclasses import dataclass, field

from mletutor.checking.feedback import BOX, LOOKS, Result, ShownOnce, mark_code

CELL = "text-align:left;vertical-align:top;padding:.2em 1em .2em 0;border:0"


@dataclass(repr=False)
class Progress(ShownOnce):
    """The latest check of each exercise.

    Attributes
    ----------
    results : dict
        For each id its `Result`, or None if it has not been checked.
    labels : dict
        For each id, the number under which the notebook shows it, if that is known.
    """

    results: dict[str, Result | None]
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def passed(self) -> int:
        """How many answers are right."""
        return sum(map(bool, self.results.values()))

    def __repr__(self) -> str:
        return f"<progress: {self.passed} of {len(self.results)}>"

    def _summary(self) -> tuple[str, str]:
        if not self.results:
            return "Nothing has been checked yet.", "Run an exercise's check cell first."
        if self.passed == len(self.results):
            note = "To be sure of your marks, restart the kernel and run all cells."
        else:
            note = "These are your latest checks. After changing an answer, check it again."
        return f"{self.passed} of {len(self.results)} correct.", note

    def _rows(self) -> list[tuple[str, str, str, str]]:
        """Each exercise's symbol, label, verdict and advice."""
        return [
            (LOOKS["blank"][0], self.labels.get(id, id), "Not checked.", "")
            if result is None
            else (
                LOOKS[result.status][0],
                self.labels.get(id, id),
                result.headline,
                result.advice if result.status in ("wrong", "error") else "",
            )
            for id, result in self.results.items()
        ]

    def _text(self) -> str:
        width = max((len(label) for _, label, *_ in self._rows()), default=0)
        rows = [
            f"{label:<{width}}  {verdict} {advice}".rstrip()
            for _, label, verdict, advice in self._rows()
        ]
        return "\n".join([" ".join(self._summary()), *rows])

    def _html(self) -> str:
        rows = "".join(
            f'<tr style="background:none"><th scope="row" style="{CELL};white-space:nowrap">'
            f'<span aria-hidden="true">{symbol}</span> {html.escape(label)}</th>'
            f'<td style="{CELL}">{html.escape(verdict)} {mark_code(html.escape(advice))}</td></tr>'
            for symbol, label, verdict, advice in self._rows()
        )
        headline, note = self._summary()
        is_done = 0 < self.passed == len(self.results)
        return (
            '<div class="mle-progress tex2jax_ignore mathjax_ignore" '
            f'style="{BOX.format(LOOKS["passed" if is_done else "blank"][2])}">'
            f"<strong>{headline}</strong> {note}"
            f'<table style="margin:.5em 0 0;font-size:inherit;table-layout:auto">{rows}</table>'
            "</div>"
        )
