"""The `mlecourse` command: write a workbook, a sheet or an exam, or grade submissions."""

import argparse
import io
import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from mletutor.grading import Gradebook, Pages, ResourceLimits, grade, notices, printable, table
from mletutor.roster import read_roster
from mletutor.sheets import Sheet, assign, exam
from mletutor.students import as_issued


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0 done, 1 marks were lost, 2 it could not run."""
    if argv is None and sys.getfilesystemencoding() == "ascii":
        # Files are named after students, whose names such a locale cannot spell.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not cost the whole table.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return arguments.command(arguments)
    except (ValueError, OSError) as error:
        print("mlecourse:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("mlecourse: interrupted", file=sys.stderr)
        return 130


def _workbook(arguments: argparse.Namespace) -> int:
    from mletutor.workbook import write_workbook

    workbook = write_workbook(arguments.directory)
    print(f"Files written to {arguments.directory}: {len(workbook.written)}")
    if workbook.kept:
        print(f"Files already there, and left as they are: {len(workbook.kept)}")
    if workbook.updated:
        print("Brought up to date:", ", ".join(path.name for path in workbook.updated))
    return 0


def _assign(arguments: argparse.Namespace) -> int:
    sheet = Sheet.read(arguments.sheet)
    students = []
    if arguments.roster:
        listed = read_roster(arguments.roster, lambda line: print(printable(line)))
        students = as_issued(listed, sheet.roster)
    paths = assign(sheet, arguments.directory, students, arguments.site)
    print(f"Files written to {arguments.directory}: {len(paths)}")
    if students and (same := [item.id for item in sheet.items if not item.varies]):
        print(f"The same for everyone: {', '.join(same)}.")
    if students:
        kept = [str(file) for file in (sheet.seed_file, sheet.roster_file) if file.exists()]
        print(f"Keep these beside the sheet for grading, and secret: {', '.join(kept)}.")
    return 0


def _exam(arguments: argparse.Namespace) -> int:
    sheet = Sheet.read(arguments.sheet)
    print("Wrote", *exam(sheet, arguments.directory, arguments.versions), sep="\n  ")
    print("Open each in a browser, and print it.")
    return 0


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _grade(arguments: argparse.Namespace) -> int:
    sheet = Sheet.read(arguments.sheet) if arguments.sheet else None
    title = sheet.title if sheet else None
    written: list[str] = []
    roster = read_roster(arguments.roster, written.append) if arguments.roster else []
    gradebook = Gradebook(arguments.csv, arguments.roster) if arguments.csv else None
    pages = Pages(arguments.feedback, title, bool(gradebook)) if arguments.feedback else None
    graded = grade(
        arguments.paths,
        arguments.chapters,
        ResourceLimits(seconds=arguments.timeout, megabytes=arguments.memory),
        arguments.jobs,
        sheet=sheet,
        roster=roster,
        private=[path for path in (arguments.roster, arguments.csv, arguments.feedback) if path],
        accounts=gradebook.accounts(title) if gradebook and title else {},
    )
    if not pages and any(row.unmarked for row in graded.returned):
        written.append("To read the written answers, add --feedback.")
    # The files come first, so that a closed pipe or terminal cannot cost the marks. The pages
    # follow the gradebook, from which the rows take the marks entered by hand.
    try:
        if gradebook:
            written += gradebook.write(graded)
        if pages:
            written += pages.write(graded)
    finally:
        print(table(graded))
        for lines in filter(None, (written, notices(graded))):
            print("", *map(printable, lines), sep="\n")
    is_whole = all(row.passed for row in graded.rows if not row.was_graded or row.handed_in)
    return 0 if is_whole and not graded.questions else 1


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mlecourse", description="Workbooks and grading for the maximum likelihood course."
    )
    commands = parser.add_subparsers(required=True, metavar="{workbook,assign,exam,grade}")

    summary = "write the chapters without their solutions, changing no notebook already there"
    workbook = commands.add_parser("workbook", help=summary, description=summary)
    workbook.set_defaults(command=_workbook)
    workbook.add_argument("directory", metavar="DIR", type=Path, help="the folder to write to")

    summary = "write a problem sheet as a notebook, or a version of it for each student"
    assigning = commands.add_parser("assign", help=summary, description=summary)
    assigning.set_defaults(command=_assign)
    summary = "write a sheet as printable papers, each with its mark scheme"
    examining = commands.add_parser("exam", help=summary, description=summary)
    examining.set_defaults(command=_exam)
    for command in (assigning, examining):
        command.add_argument("sheet", metavar="SHEET", type=Path, help="the sheet's TOML file")
        command.add_argument("directory", metavar="DIR", type=Path, help="the folder to write to")
    assigning.add_argument("--roster", metavar="FILE", type=Path, help="the class list, as CSV")
    assigning.add_argument("--site", metavar="URL", help="the book's address, for links and Colab")
    examining.add_argument(
        "--versions", metavar="N", type=_count, default=1, help="how many papers"
    )

    grading = commands.add_parser(
        "grade",
        help="run notebooks and check their answers afresh",
        description="Run notebooks and check their answers afresh. This runs the students' code "
        "with your permissions. The exit status is 0 only if everything passed.",
    )
    grading.set_defaults(command=_grade)
    option = grading.add_argument
    option(
        "paths",
        metavar="PATH",
        nargs="+",
        help="one student's notebook, folder or zip file, or a class's from Canvas or Moodle",
    )
    option("--roster", metavar="FILE", type=Path, help="the class list, as CSV")
    option("--csv", metavar="FILE", type=Path, help="write a gradebook, or add to one")
    option("--feedback", metavar="DIR", type=Path, help="write a page for each student")
    homework = grading.add_mutually_exclusive_group().add_argument
    homework("--sheet", metavar="FILE", type=Path, help="the problem sheet that was set")
    homework(
        "--chapters",
        metavar="LIST",
        type=lambda text: text.split(","),
        action="extend",
        help="the chapters that were set, as in 2,3 or geometric,exponential "
        "(default: every chapter that anyone handed in)",
    )
    option(
        "--timeout",
        metavar="SECONDS",
        type=_positive,
        default=ResourceLimits.seconds,
        help="time that a cell or check may spend at work or asleep (default: %(default)g)",
    )
    option(
        "--memory",
        metavar="MB",
        type=_positive,
        default=ResourceLimits.megabytes,
        help="memory that a cell may take; a notebook may hold twice this (default: %(default)g)",
    )
    option(
        "--jobs",
        metavar="N",
        type=lambda text: math.ceil(_positive(text)),
        help="notebooks to run at once (default: one for each core, as memory allows)",
    )
    return parser
