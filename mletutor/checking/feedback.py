"""Show a result or a hint once, in a notebook or a terminal."""

import html
import re
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from mletutor.checking.source import running_shell

Status = Literal["passed", "wrong", "error", "blank"]

# Only the border is coloured: the text keeps the theme's colour, so it is legible in any theme.
LOOKS = {
    "passed": ("✓", "Correct.", "#009e73"),
    "wrong": ("✗", "Not yet.", "#d55e00"),
    "error": ("⚠", "Your code stopped with an error.", "#d55e00"),
    "blank": ("○", "Not attempted.", "#888888"),
}
BOX = (
    "border-left:4px solid {};background:rgba(128,128,128,.08);padding:.5em .8em;margin:.3em 0;"
    "text-align:left;overflow-wrap:anywhere"
)
CODE = "color:inherit;background:none;border:0;padding:0;white-space:pre-wrap"


def mark_code(escaped: str) -> str:
    """Set what is between backticks as code, in text that is already HTML."""
    return re.sub(r"`([^`]+)`", rf'<code style="{CODE}">\1</code>', escaped)


class ShownOnce(ABC):
    """Shown when made, wherever in a cell that is, and not again as that cell's last value."""

    _shown_in_cell: int | None = None

    @abstractmethod
    def _text(self) -> str: ...

    @abstractmethod
    def _html(self) -> str: ...

    def show(self) -> None:
        """Display in a notebook, or print."""
        if shell := running_shell():
            self._shown_in_cell = shell.execution_count
            shell.display_pub.publish({"text/plain": self._text(), "text/html": self._html()})
        else:
            # A Windows pipe has no Greek letters, and feedback must not raise.
            encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
            print(self._text().encode(encoding, "replace").decode(encoding))

    def _ipython_display_(self) -> None:
        if self._shown_in_cell != running_shell().execution_count:
            self.show()


@dataclass(repr=False)
class Result(ShownOnce):
    """The verdict on one answer. It is true if the answer passed.

    Attributes
    ----------
    id : str
        The exercise.
    status : {"passed", "wrong", "error", "blank"}
        ``"error"`` is an answer that crashed, was too slow or could not be read, and ``"blank"``
        is not attempted.
    explanation : str
        One line of advice, then any lines of evidence.
    mistake : str or None
        The named mistake that the check found, if it found one. The same mistake in the same
        exercise always has the same name.
    headline : str
        The verdict in a few words, such as ``"Not yet."``.
    answer : str
        The student's code for a function, where it can be found, or else the value.
    follows : bool
        The answer is wrong only because it carries forward an earlier step's slip.
    credit : float
        The share of the marks that it earns: 1 if it passed, and a half if it follows.
    raised : str
        The error with which the student's code stopped, if it did.
    """

    id: str
    status: Status
    explanation: str
    mistake: str | None = None
    headline: str = ""
    answer: str = ""
    follows: bool = False
    credit: float = 0.0
    raised: str = ""

    def __post_init__(self) -> None:
        self.headline = self.headline or LOOKS[self.status][1]
        if self.passed:
            self.credit = 1.0
        elif self.follows:
            self.credit = 0.5

    @property
    def advice(self) -> str:
        """The first line of the explanation."""
        return self.explanation.partition("\n")[0]

    @property
    def evidence(self) -> str:
        """The other lines: the input that failed, what came out, and where to look."""
        return self.explanation.partition("\n")[2]

    @property
    def passed(self) -> bool:
        """Whether the answer is right."""
        return self.status == "passed"

    @property
    def message(self) -> str:
        """The feedback, as plain text."""
        return f"{self.headline} {self.explanation}"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"<{self.id}: {self.status}>"

    def _text(self) -> str:
        return self.message

    def _html(self) -> str:
        symbol, _, colour = LOOKS[self.status]
        advice = mark_code(html.escape(self.advice))
        if evidence := self.evidence:
            evidence = f'<pre style="{CODE};margin:.5em 0 0">{html.escape(evidence)}</pre>'
        return (
            f'<div class="mle-check mle-{self.status} tex2jax_ignore mathjax_ignore" role="status" '
            f'style="{BOX.format(colour)}"><strong><span aria-hidden="true">{symbol}</span> '
            f"{html.escape(self.headline)}</strong> {advice}{evidence}</div>"
        )


class Hint(ShownOnce, str):
    """The text of a hint."""

    def __repr__(self) -> str:
        return "<hint>"

    def _text(self) -> str:
        return f"Hint: {self}"

    def _html(self) -> str:
        return (
            '<details class="mle-hint tex2jax_ignore mathjax_ignore" '
            f'style="{BOX.format("#56b4e9")}">'
            '<summary style="cursor:pointer;display:list-item;list-style:revert">Hint</summary>'
            f'<p style="margin:.5em 0 0">{mark_code(html.escape(self))}</p></details>'
        )
