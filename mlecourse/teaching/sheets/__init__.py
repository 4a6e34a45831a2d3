"""Problem sheets and exams: selections from the book, the bank and an instructor's own."""

from mlecourse.exercises import get as checker
from mlecourse.teaching.sheets._items import Item, from_book
from mlecourse.teaching.sheets._sheet import Sheet

__all__ = ["Item", "Sheet", "checker", "from_book"]
