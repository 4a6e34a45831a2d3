"""A student, and how their ids and names are compared."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mletutor.tables import Cells

# Plain headings, the most telling first. Canvas has "ID", and Moodle "Identifier" or "ID number".
ID_HEADINGS = (
    *("identifier", "id", "studentid", "canvasid", "userid", "idnumber", "studentnumber"),
    *("studentno", "sisuserid", "sisid", "sisloginid", "loginid", "login", "username"),
    r"(matric\w*?|reg|registration|candidate|enroll?ment|roll|student|university)(id|no|number)",
    "email(address)?",
)


@dataclass(frozen=True)
class Student:
    """One member of a class.

    Attributes
    ----------
    id : str
        As the roster gives it, leading zeros and all. With no column of ids, the name.
    name : str
        As the roster gives it, or else the id.
    cells : dict
        The student's row, by heading in lower case without spaces.
    """

    id: str
    name: str
    cells: Cells = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def restored(cls, id: str, name: str, cells: Cells) -> "Student":
        """Read a saved student. Release 0.2.0 saved the key as the id, and the id in its cell."""
        written = (plain_id(cell) for cell in cells.values() if id_key(cell) == id)
        return cls(next(written, id), name, cells)

    @property
    def key(self) -> str:
        """Unique in the roster, and what the student's version of a sheet is drawn from."""
        return id_key(self.id)

    @property
    def participant(self) -> str:
        """Their number in a worksheet of Moodle's, which holds for that assignment alone."""
        cell = self.cells.get("identifier", "")
        return id_key(cell) if cell.casefold().startswith("participant") else ""

    @property
    def ids(self) -> set[str]:
        """The key of every lasting id, login and address that the roster gives for them."""
        cells = [
            self.id,
            *(self.cells[h] for h in headings_like("|".join(ID_HEADINGS), list(self.cells))),
        ]
        return set(map(id_key, cells)) - {"", self.participant}


def plain_id(text: str) -> str:
    """Take an id out of what Moodle or a spreadsheet has put round it.

    >>> [plain_id(text) for text in ("'00123", "123.0", "Participant 123", " AB12 ")]
    ['00123', '123', '123', 'AB12']
    """
    text = tidy(text)
    number = re.fullmatch(r"""(?i)(?:participant |'|=")?(\d+)(?:[.,]00?)?"?""", text)
    return number[1] if number else text


def id_key(text: str) -> str:
    """Give the form in which ids are compared, which survives a spreadsheet.

    >>> id_key("00123"), id_key("AB12"), id_key("0")
    ('123', 'ab12', '0')
    """
    return re.sub(r"^0+(?=\d+$)", "", plain_id(text)).casefold()


def name_words(name: str) -> list[str]:
    """Split a name into words, without case, accents or apostrophes."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters))


def as_issued(students: Sequence[Student], issued: Sequence[Student]) -> list[Student]:
    """Give each student the id under which they were `issued` a version, which is drawn from it.

    The lists may go by different ids, as a university's and Moodle's do, or one may be corrected.
    """
    unmatched = students
    if has_same_ids(students, issued):
        shared = {student.key for student in students} & {student.key for student in issued}
        unmatched = [student for student in students if student.key not in shared]
        issued = [student for student in issued if student.key not in shared]
    clues = {s: (sorted(name_words(s.name)), s.ids) for s in [*unmatched, *issued]}
    pairs = []
    for earlier in issued:
        words, ids = clues[earlier]
        by_name = {s for s in unmatched if clues[s][0] == words}
        by_id = {s for s in unmatched if clues[s][1] & ids or s.cells == earlier.cells}
        pairs += [(student, earlier) for student in by_name & by_id or by_name or by_id]
    uses = Counter(student for pair in pairs for student in pair)
    known = {new: earlier for new, earlier in pairs if uses[new] == uses[earlier] == 1}
    return [
        replace(known[s], cells=known[s].cells | s.cells) if s in known else s for s in students
    ]


def has_same_ids(students: Sequence[Student], others: Sequence[Student]) -> bool:
    """Tell whether two lists use the same ids, by someone whom both give the same id and name."""
    named = {(student.key, student.name) for student in students}
    return not others or any((other.key, other.name) in named for other in others)


def headings_like(pattern: str, headings: list[str]) -> list[str]:
    return [heading for heading in headings if re.fullmatch(pattern, heading)]


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())
