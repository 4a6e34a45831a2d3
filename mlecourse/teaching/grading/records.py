"""The small values that the parts of the grader pass to one another."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Limits:
    """What one notebook may use: `seconds` for each cell or check, and `megabytes` in all."""

    seconds: float = 30
    megabytes: float = 2048

    @property
    def notebook_seconds(self) -> float:
        """The time after which no further cell is started."""
        return 20 * self.seconds


@dataclass(frozen=True)
class Mark:
    """The verdict on one exercise, with the reason if it did not pass."""

    passed: bool
    reason: str = ""


NOT_ATTEMPTED = Mark(False, "not attempted")


@dataclass
class Outcome:
    """The marks that a notebook earned, by exercise, and what went wrong as it ran."""

    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
