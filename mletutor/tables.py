"""Read a CSV file that has been through a spreadsheet: a roster, or a gradebook."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Cells = dict[str, str]  # of one row, by heading


@dataclass
class Table:
    """Every row of a file, with the place of its headings and how it was written."""

    rows: list[list[str]]
    top: int = 0
    delimiter: str = ","
    encoding: str = "utf-8"

    @property
    def headings(self) -> list[str]:
        return [cell.strip() for cell in self.rows[self.top]]

    def records(self) -> dict[int, Cells]:
        """Map the place of each row that is not blank to its cells, by heading."""
        headings = self.headings
        return {
            place: {heading: cell.strip() for heading, cell in zip(headings, row, strict=False)}
            for place, row in enumerate(self.rows)
            if place > self.top and "".join(row).strip()
        }


def read_table(path: Path, is_heading: Callable[[set[str]], bool]) -> Table | None:
    """Read a file whose headings are the first row that `is_heading` accepts, if any is."""
    try:
        text = path.read_bytes().decode("utf-8")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError:
        raise ValueError(
            f"'{path}' is not a CSV file in UTF-8. In your spreadsheet, save it as CSV UTF-8."
        ) from None
    body = text.removeprefix("\ufeff")
    encoding, found = "utf-8" if body == text else "utf-8-sig", []
    for delimiter in ",;\t|":
        lines = io.StringIO(body, newline="")
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"'{path}' could not be read as a CSV file: {error}.") from None
        tops = (top for top, row in enumerate(rows) if is_heading(set(map(str.strip, row))))
        found += [Table(rows, top, delimiter, encoding) for top in tops]
    # Split at the wrong sign, a later row such as "Student, Test;99" can pass for the headings.
    return min(found, key=lambda table: (table.top, -len(table.headings)), default=None)
