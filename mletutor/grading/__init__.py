"""Grade notebooks by running them, and recording each check as it is called.

`batch` takes a class through these stages. Collecting: `collecting` finds each student's `files`
and `notebooks`, and `matching` finds them on the roster. Marking: `homework` says what was set,
`running` runs the notebooks, `marking` fills in a row, and `causes` explains a missing answer.
Recording: the `gradebook` keeps a `ledger`, by which `merging` tells a person's marks from its own.
Returning: `report`, `uploads` and `pages`.
"""

from mletutor.grading.batch import grade
from mletutor.grading.gradebook import Gradebook
from mletutor.grading.homework import chapter_called, syllabus
from mletutor.grading.pages import Pages
from mletutor.grading.records import Graded, Row
from mletutor.grading.report import notices, printable, table
from mletutor.grading.running.jobs import ResourceLimits

__all__ = [
    "Gradebook",
    "Graded",
    "Pages",
    "ResourceLimits",
    "Row",
    "chapter_called",
    "grade",
    "notices",
    "printable",
    "syllabus",
    "table",
]
