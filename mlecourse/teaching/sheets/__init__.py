"""Problem sheets and exams: selections from the book, the bank and an instructor's own."""

from mlecourse.teaching.sheets._exam import exam
from mlecourse.teaching.sheets._handout import assign
from mlecourse.teaching.sheets._items import Item, from_book
from mlecourse.teaching.sheets._sheet import Sheet

__all__ = ["Item", "Sheet", "assign", "exam", "from_book"]
