"""The sentence in which a handed-out notebook says whom it was issued to.

It stands in a cell's text because Colab drops a notebook's metadata and the ids of its cells.
"""

import re

from mletutor.sheets.questions import escaped
from mletutor.students import Student

# Release 0.2.0 gave the name alone.
ADDRESSEE = re.compile(r"The version for \*\*(?P<name>.+?)\*\*(?: \(id `(?P<id>.+?)`\))?, and no")


def addressed_to(student: Student) -> str:
    """Write the sentence that `ADDRESSEE` reads.

    >>> ADDRESSEE.match(addressed_to(Student("007", "Student 07"))).groups()
    ('Student 07', '007')
    """
    return (
        f"The version for **{escaped(student.name)}** (id `{student.id}`), and no one else. "
        "Keep this cell, which shows whose work this is."
    )
