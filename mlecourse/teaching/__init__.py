"""Teaching: the workbook, problem sheets, exams, grading and the command line."""
