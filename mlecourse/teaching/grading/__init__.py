"""Grade notebooks by running them and checking their answers afresh.

`submissions` finds each student's notebooks, `plan` turns one into cells to run and answers to
check, `runner` takes a kernel through them, `gradebook` gathers the marks and `report` shows them.
Kernels (`kernel`) are started, watched and killed by a process of their own (`warden`), which the
grader reaches through `launcher`.
"""

from mlecourse.teaching.grading.gradebook import Row, grade
from mlecourse.teaching.grading.records import Limits, Mark

__all__ = ["Limits", "Mark", "Row", "grade"]
