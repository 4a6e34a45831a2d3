"""The workbook's public names."""

from mlecourse.teaching.workbook import Workbook, student_notebook, write_workbook

__all__ = ["Workbook", "student_notebook", "write_workbook"]
