"""What the grader sends to a worker, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path

from mletutor.checking import Result

Task = int | str  # a cell, by its number, or the check of an exercise, by its id


@dataclass(frozen=True)
class ResourceLimits:
    """What each cell or check may use: `seconds` of its own time, and `megabytes` more memory."""

    seconds: float = 120
    megabytes: float = 2048

    @property
    def notebook_seconds(self) -> float:
        return 20 * self.seconds

    @property
    def notebook_megabytes(self) -> float:
        return 2 * self.megabytes


@dataclass
class Job:
    """A notebook to run: its code by cell number, and the version of each exercise to check."""

    name: str
    code: dict[int, str]
    files: dict[str, Path]
    versions: dict[str, int | None]
    own: Path | None = None
    ran_through: set[int] = field(default_factory=set)  # cells that gave the student no error
    # An instructor's own checks are not handed out, so they must not answer guesses here.
    concealed: set[str] = field(default_factory=set)


@dataclass
class Execution:
    """What came of a job. A problem completes the sentence "cell 7 ..." or "the answer ..."."""

    results: dict[str, Result] = field(default_factory=dict)
    problems: dict[Task, str] = field(default_factory=dict)
    stopped: set[Task] = field(default_factory=set)  # by a limit, not by an error
    notes: list[str] = field(default_factory=list)
    checked_after: dict[str, int] = field(default_factory=dict)  # the last cell begun, by result
    is_out_of_time: bool = False


def supersedes(result: Result, earlier: Result | None) -> bool:
    """Tell whether a check takes the place of an earlier one. Marks once earned stand."""
    return earlier is None or (not earlier.passed and result.credit >= earlier.credit)
