"""Class lists, as people save them."""

import os
import subprocess
import sys

import pytest
from grading_class import SHEET, save

from mletutor.roster import read_roster
from mletutor.students import as_issued


@pytest.fixture
def read(tmp_path):
    def read(text, report=None):
        (tmp_path / "r.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_roster(tmp_path / "r.csv", report)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n0101,Student One\n",
        "\ufeffName ; Student ID\r\n Student  One ; '0101\r\n;\r\n",
        'Econometrics\n\nsep=\t\nID number\tFirst name\tSurname\n"=""0101"""\tStudent\tOne\n',
        "Student,ID,SIS User ID,Section\n,,,,\n    Points Possible,,,\nStudent One,0101,7,A\n"
        '"Student, Test",9,,A\n',
        "Student;ID;Section\nStudent One;0101;A\nStudent, Test;9;A\n",
        "Identifier,Full name,Email address,Grade\nParticipant 0101,Student One,,\n",
        "Student No.,Surname,Forename(s)\n0101,One,Student\n",
        "No.,Matric No,Family Name,Given Names,Email\n1,0101,One,Student,s@example.org\n",
        "Reg. No.,Name,Surname\n0101,Student,One\n",
        "id,Name,Surname\n0101,Student One,One\n",
        "id,name\n0101,Student One\nid,name\n0101,Student One\n",
        "id,name\n0101,Student One\nTotal students: 1\n",
        "id,name\n0101,Student One\n,\nTotal,1\nPrinted on 3 May,\nEND\n",
        "name,id\nStudent One,0101\nNumber of students: 1,\n",
    ],
)
def test_a_roster_is_read_as_people_save_it(read, text):
    assert [(s.id, s.name, s.key) for s in read(text)] == [("0101", "Student One", "101")]


def test_words_in_place_of_the_last_id_are_a_footer(read):
    listed = "id,name\nAB 1,One\nAB 2,Two\nAB 3,Three\n"
    assert len(read(listed)) == len(read(f"{listed}Printed by,The Registry\n")) == 3


def test_the_columns_that_were_used_are_named_and_so_is_a_footer(read):
    said = []
    read("Email,Surname,Given Names\ns@example.org,One,Student\nTotal: 1,,\n", said.append)
    assert "ids from 'Email'; names from 'Given Names' and 'Surname'; row 3 (Total: 1)" in said[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("id,name\n1,Zoë\n".encode("cp1252"), "CSV UTF-8"),
        ("id,name\n1,A\n".encode("utf-16"), "CSV UTF-8"),
        ("101,Student One\n", "no row of headings"),
        ("id,name\n", "no students"),
        ("id,name\n1,A\n,B\n", "row 3 has no id for 'B'"),
        ("id,name\n1,A\n01,B\n", "row 3 .* 'A' has '1'"),
        ("id,name\n2.03E+11,A\n", "rounded"),
        ('id,name\n1,"A\n2,B\n', "row 2 .* quotation mark"),
        ("name,id\nOne, Student,1\n", "more cells than headings"),
        ("id,name\n1,A\nTotal in group: 1,\n2,B\n", "row 3 .* does not look like a student"),
        ("SPR code,name,email\n240101,A,a@example.org\n", "'SPR code' may hold the students' ids"),
        ("id,Surname,Preferred name\n1,One,Student\n", "'Preferred name' may hold part"),
        ("id,name,ID\n1,A,2\n", "two columns are headed"),
    ],
)
def test_a_roster_in_doubt_is_refused_with_its_cause(read, content, reason):
    with pytest.raises(ValueError, match=reason):
        read(content)


def test_a_student_keeps_the_id_that_their_version_was_drawn_from(read):
    issued = read("Email,Surname\na@example.org,One\nb@example.org,Two\n")
    listed = read("Matric No,Email,Name\n2401,a@example.org,Student One\n2403,c@example.org,C\n")
    assert [student.id for student in as_issued(listed, issued)] == ["a@example.org", "2403"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has an ASCII locale")
def test_names_need_not_be_in_the_locales_alphabet(tmp_path):
    save(tmp_path, {"w.toml": SHEET, "r.csv": "id,name\n1,Zoë\n"})
    command = [sys.executable, "-m", "mlecourse", "assign", "w.toml", "out", "--roster", "r.csv"]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run(command, cwd=tmp_path, env=os.environ | locale, check=True, capture_output=True)
    assert (tmp_path / "out" / "w-Zoë-1.ipynb").is_file()
