"""Read a class list: your own, Canvas's gradebook export or Moodle's grading worksheet."""

import re
from collections.abc import Callable
from pathlib import Path

from mletutor.students import ID_HEADINGS, Student, headings_like, name_words, plain_id, tidy
from mletutor.tables import Cells, Table, read_table

_FULL_NAME = "(full|student)?name|student"
_GIVEN_NAME = "(first|given|fore|christian|other)names?|first"
_FAMILY_NAME = "(last|family|sur)names?|last"
# Rows of Canvas's export that are not people.
_NOT_STUDENTS = {"points possible", "student, test", "test student"}


def read_roster(path: str | Path, report: Callable[[str], None] | None = None) -> list[Student]:
    """Read the students from a CSV file, in its order, and `report` how it was read.

    Raises
    ------
    ValueError
        If the file is no roster, or leaves a column or a student in doubt. The message names it.
    """
    path = Path(path)
    if not path.is_file():
        raise ValueError(f"There is no roster at '{path}'.")
    known = "|".join([*ID_HEADINGS, _FULL_NAME, _FAMILY_NAME])
    table = read_table(path, lambda row: bool(headings_like(known, list(map(_heading_key, row)))))
    if table is None:
        raise ValueError(
            f"The roster '{path}' has no row of headings that names its students. "
            "Head one column 'id' and another 'name'."
        )
    try:
        students, summary = _read(table)
    except ValueError as error:
        raise ValueError(f"In the roster '{path}', {error}") from None
    if report:
        report(f"Roster {path}: {summary}")
    return students


def _read(table: Table) -> tuple[list[Student], str]:
    rows = _rows(table)
    headings = {_heading_key(heading): heading for heading in table.headings}
    filled = {h: heading for h, heading in headings.items() if any(r.get(h) for r in rows.values())}
    id_column, name_columns = _id_column(filled, list(rows.values())), _name_columns(filled)
    used = [column for column in (id_column, *name_columns) if column]
    for column in used:
        if list(map(_heading_key, table.headings)).count(column) > 1:
            raise ValueError(f"two columns are headed {headings[column]!r}. Rename one.")
    people = {}
    for number, cells in rows.items():
        if any(re.search("[\r\n]", cells.get(column, "")) for column in used):
            raise ValueError(f"row {number} runs on to the next line. Close its quotation mark.")
        name = _name(cells, name_columns)
        people[number] = Student(plain_id(cells.get(id_column, "") if id_column else name), name)
    footer: list[int] = []
    while people and (_is_caption(people[max(people)], bool(name_columns)) or _ends_oddly(people)):
        footer.insert(0, people.popitem()[0])
    students = _students(people, rows, bool(id_column), bool(name_columns))
    summary = f"a class of {len(students)}"
    for label, columns in (("ids", [id_column]), ("names", name_columns)):
        source = " and ".join(repr(headings[column]) for column in columns if column)
        summary += f"; {label} from {source}" if source else f"; no {label}"
    for number in footer:
        summary += f"; row {number} ({' '.join(rows[number].values()).strip()}) is no student"
    return students, f"{summary}."


def _rows(table: Table) -> dict[int, Cells]:
    """Map the number of each row to its cells, without repeated headings or Canvas's own rows."""
    rows = {}
    for place, record in table.records().items():
        cells = {_heading_key(heading): cell for heading, cell in record.items()}
        if "".join(table.rows[place][len(table.headings) :]).strip():
            raise ValueError(
                f"row {place + 1} has more cells than headings. Quote a name with a comma."
            )
        name = tidy(cells.get("student", "") or next(iter(cells.values()))).casefold()
        is_canvas_own = "section" in cells and name in _NOT_STUDENTS
        if not is_canvas_own and table.rows[place] != table.rows[table.top]:
            rows[place + 1] = cells
    return rows


def _id_column(headings: dict[str, str], rows: list[Cells]) -> str:
    """Find the column of ids. An address or a name serves only if no other column could."""
    columns = [
        column for pattern in ID_HEADINGS for column in headings_like(pattern, list(headings))
    ]
    if columns and not re.fullmatch(ID_HEADINGS[-1], columns[0]):
        return columns[0]
    for column, heading in headings.items():
        ids = {row.get(column, "") for row in rows}
        count = sum(bool(re.fullmatch(r"[\w/-]*\d{3}[\w/-]*", id)) for id in ids)
        if count > len(rows) / 2 and column != "account":
            raise ValueError(
                f"the column {heading!r} may hold the students' ids. If it does, head it 'id'. "
                "If not, give that heading to a column that tells them apart."
            )
    return columns[0] if columns else ""


def _name_columns(headings: dict[str, str]) -> list[str]:
    full, given, family = (
        headings_like(pattern, list(headings))[:1]
        for pattern in (_FULL_NAME, _GIVEN_NAME, _FAMILY_NAME)
    )
    columns = given + family if given and family else (full or given) + family
    if not full and len(columns) < 2:
        for column in headings_like("(?!user).*names?", list(headings)):
            if column not in columns:
                raise ValueError(
                    f"the column {headings[column]!r} may hold part of the students' names. Head "
                    "their columns 'first name' and 'surname', or give them whole under 'name'."
                )
    return columns


def _name(cells: Cells, columns: list[str]) -> str:
    """Join the parts of a name, unless the first holds the second already."""
    parts = [cells.get(column, "") for column in columns]
    if len(parts) == 2 and set(name_words(parts[1])) < set(name_words(parts[0])):
        parts.pop()
    return tidy(" ".join(parts))


def _is_caption(person: Student, has_names: bool) -> bool:
    """Tell a line such as "Total students: 10" or "Printed 3 May" from a student."""
    if any(re.search(r"(?i):|^(grand )?totals?\b", text) for text in (person.id, person.name)):
        return True
    if person.name:
        return not re.search(r"[^\W\d]", person.name)
    return not person.id or (has_names and not re.fullmatch(r"\S*[\d@]\S*", person.id))


def _ends_oddly(people: dict[int, Student]) -> bool:
    """Tell whether the last row has words for an id, where every row before it has a number."""
    *others, last = (student.id for student in people.values())
    has_numbers = len(others) > 1 and all(re.search(r"\d", id) for id in others)
    return has_numbers and " " in last and not re.search(r"\d", last)


def _students(
    people: dict[int, Student], rows: dict[int, Cells], has_ids: bool, has_names: bool
) -> list[Student]:
    students: dict[str, Student] = {}
    for number, person in people.items():
        if not person.id and not person.name:
            continue
        if _is_caption(person, has_names):
            text = " ".join(rows[number].values()).strip()
            raise ValueError(f"row {number} ({text}) does not look like a student. Delete it.")
        if not person.id:
            raise ValueError(f"row {number} has no id for {person.name!r}. Give one, or delete it.")
        if re.fullmatch(r"\d[.,]\d+E\+?\d+", person.id, re.IGNORECASE):
            raise ValueError(
                f"row {number} has the id {person.id}, which a spreadsheet has rounded. "
                "Export the roster again, or format that column as text."
            )
        student = Student(person.id, person.name or person.id, rows[number])
        other = students.setdefault(student.key, student)
        if other is not student and (other != student or not has_ids):
            raise ValueError(
                f"row {number} gives {student.name!r} the id {student.id!r}, and {other.name!r} "
                f"has {other.id!r}. Each needs an id of their own, in a column headed 'id', "
                "which differs by more than case or leading zeros."
            )
    if not students:
        raise ValueError("there are headings, but no students.")
    return list(students.values())


def _heading_key(heading: str) -> str:
    """Drop the case, spaces and punctuation that people vary in a heading."""
    return re.sub(r"[\W_]", "", heading).casefold()
