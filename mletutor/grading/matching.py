"""Find the student whom each submission belongs to. In any doubt, find no one, and say why.

There are two kinds of evidence: who handed it in (an account's id and name, or a file's name), and
whom its notebook was issued to. The first decides where it is clear, so that a copy is marked on
its uploader's version. Otherwise the second does, unless something speaks against it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from mletutor.grading.collecting import Submission
from mletutor.sheets.addressee import ADDRESSEE, addressed_to
from mletutor.students import Student, id_key, name_words

_ALIKE = 0.5  # the least `_likeness` of two forms of one name
_GROUP = re.compile(r"(?i)\b(group|team)\b|(group|team)(\d+|[a-z])?$")


class Matcher:
    """A roster, indexed by its ids and names, and the `versions` issued to each student's key."""

    def __init__(
        self,
        roster: Sequence[Student],
        chapters: Sequence[str],
        versions: dict[str, set[int | None]],
    ) -> None:
        self._roster, self._chapters, self._versions = roster, chapters, versions
        self._by_id: dict[str, set[Student]] = defaultdict(set)
        self._by_name: dict[str, set[Student]] = defaultdict(set)
        self._by_account: dict[str, set[Student]] = defaultdict(set)
        self._by_addressee: dict[str, set[Student]] = defaultdict(set)
        self._by_key = {student.key: student for student in roster}
        for student in roster:
            for id in student.ids:
                self._by_id[id].add(student)
                self._by_id[id.partition("@")[0]].add(student)
            words = name_words(student.name)
            for start in range(len(words)):  # the family name may come first
                self._by_name["".join(words[start:] + words[:start])].add(student)
            for account in student.cells.get("account", "").split("|"):
                self._by_account[_squashed(account)].add(student)
            for name, _ in ADDRESSEE.findall(addressed_to(student)):
                self._by_addressee[name].add(student)
        self._by_id |= {key: {student} for key, student in self._by_key.items()}
        self._by_account.pop("", None)
        self.found: dict[Submission, Student] = {}
        self._free = set(roster)  # those whose work has not been found

    def match(self, submissions: Sequence[Submission], accounts: dict[str, str]) -> None:
        """Fill in `found`. Earlier work on this homework came from `accounts`, by student's key."""
        self._refuse_groups(submissions)
        self._neighbours = Counter(submission.place.parent for submission in submissions)
        self._people = Counter(submission.person for submission in submissions)
        present = {submission.account for submission in submissions}
        self._marked = {s for s in self._roster if accounts.get(s.key) not in (None, *present)}
        self._apply(self._declared, submissions)
        self._apply(self._by_upload_id, submissions)
        uploads = [submission for submission in submissions if submission.upload]
        # If the roster has this system's ids, a namesake with another id is someone else.
        self._ids_hold = sum(bool(self._by_upload_id(u)) for u in uploads) > len(uploads) / 2
        # Each rule leaves fewer students for the next to choose among.
        for rule in (self._agreed, self._by_name_alone, self._by_notebook, self._by_name_alone):
            self._apply(rule, submissions)

    def _apply(
        self, rule: Callable[[Submission], set[Student]], submissions: Sequence[Submission]
    ) -> None:
        """Settle what a rule leaves in no doubt. Only work named as theirs can join a student's."""
        choices = {s: rule(s) for s in submissions if s not in self.found}
        choices = {s: students for s, students in choices.items() if len(students) == 1}
        joining = {s for s in choices if self._declared(s) or choices[s] <= self._file_names(s)}
        claims = Counter(student for s, (student,) in choices.items() if s not in joining)
        for submission, (student,) in choices.items():
            if submission in joining or (claims[student] == 1 and student in self._free):
                self.found[submission] = student
        self._free -= set(self.found.values())

    def _declared(self, submission: Submission) -> set[Student]:
        """Go by the roster's `account` column, in which the instructor settles a doubt."""
        if not submission.upload:
            return set()
        by_name = self._by_account[_squashed(submission.person)]
        return self._by_account[_squashed(submission.account)] or by_name

    def _by_upload_id(self, submission: Submission) -> set[Student]:
        """The roster's ids may be another system's, so heed a name that speaks against one."""
        upload, name = submission.upload, submission.person
        if not upload:
            return set()
        students = self._by_id[upload.id]
        if upload.system == "moodle":
            listed = {s for s in self._roster if s.participant == upload.id}
            students = listed or (students if name else set())
        if exact := self._named(submission):
            return {s for s in students if s in exact or any(_extends(s, e) for e in exact)}
        alike = {s for s in students if not name or s.name == s.id or _is_like(name, s)}
        if alike or upload.system == "moodle":
            return alike
        return set() if any(_is_like(name, s) for s in self._roster) else students

    def _agreed(self, submission: Submission) -> set[Student]:
        named = self._named(submission) or self._file_names(submission)
        return named & self.addressees(submission)

    def _by_name_alone(self, submission: Submission) -> set[Student]:
        """A name is not enough while it may be a form of that of someone still unaccounted for."""
        named, issued = self._named(submission), self.addressees(submission)
        if not submission.upload and not named and not issued:
            return self._numbered(submission.place)
        if submission.upload and self._ids_hold:
            return set()
        others = self._free - self._marked - named
        if any(_is_like(n.name, s) for n in named for s in issued & others):
            return set()
        if not issued and any(_extends(s, n) for n in named for s in others):
            return set()
        return named & self._free if submission.upload else named

    def _by_notebook(self, submission: Submission) -> set[Student]:
        issued = self.addressees(submission)
        available = self._free - self._marked
        if len(issued) != 1 or not issued <= available:
            return set()
        (student,) = issued
        if not submission.upload and self._numbered(submission.place) - issued:
            return set()
        if submission.person and not _is_like(submission.person, student):
            return set()
        name = submission.person if submission.upload else submission.place.stem
        least = max(_likeness(name, student), _ALIKE)
        closer = {s for s in available if _likeness(name, s) > least}
        return set() if closer or self._named(submission) & available - issued else issued

    def addressees(self, submission: Submission) -> set[Student]:
        """Find whom a submission's notebooks were issued to."""
        students = set()
        for notebook in submission.notebooks:
            if notebook.issued_ids:
                students |= {self._by_key[k] for k in notebook.issued_ids & self._by_key.keys()}
            elif notebook.issued_name:
                students |= self._by_addressee[notebook.issued_name]
            elif asked := notebook.versions:  # the first cell has been deleted
                students |= {s for s in self._roster if asked <= self._versions.get(s.key, set())}
        return students

    def other_addressees(self, submission: Submission) -> list[str]:
        """Give the ids of others to whom a matched submission's notebooks were issued."""
        student, issued = self.found[submission], self.addressees(submission)
        keys = {key for notebook in submission.notebooks for key in notebook.issued_ids}
        if not keys and student not in issued:
            keys = {other.key for other in issued}
        return sorted(self._by_key[k].id if k in self._by_key else k for k in keys - {student.key})

    def is_under_another_name(self, submission: Submission) -> bool:
        """Tell whether a match rests on the notebook, against a name that differs."""
        by_account = (
            self._named(submission) | self._by_upload_id(submission) | self._declared(submission)
        )
        return bool(submission.person) and self.found[submission] not in by_account

    def _candidates(self, submission: Submission) -> set[Student]:
        """Find the students still without work to whom any evidence points."""
        alike = {s for s in self._free if submission.person and _is_like(submission.person, s)}
        pointed = self._named(submission) | self.addressees(submission)
        return self._free & pointed or alike

    def possible_owners(self, submission: Submission) -> set[Student]:
        """Work that came under no name may be from anyone who is still without any."""
        if submission.person or self._named(submission):
            return self._candidates(submission)
        return self._free

    def question(self, submission: Submission) -> str:
        """Say in one line why a submission was not marked, and how to settle it."""
        account = submission.account
        issued = self.addressees(submission)
        reason = "nothing shows whose it is"
        if issued:
            reason = f"its notebook was issued to {_listed(issued, 'and')}, but it may be a copy"
        if others := self._candidates(submission) - issued:
            names = _listed(others, "or")
            reason = f"{reason} by {names}" if issued else f"it may be from {names}"
        if not submission.upload:
            remedy = "Rename it after its student's id, and see that they are on the roster"
        else:
            # A name lasts from week to week, where Moodle's number does not.
            is_distinct = self._people[submission.person] == 1 and not self._named(submission)
            cell = submission.person if submission.person and is_distinct else account
            remedy = f'Add "{cell}" to its student\'s row of the roster, in a column "account"'
        return f"Not marked: {account}: {reason}. {remedy}. Then grade again, with --roster."

    def _named(self, submission: Submission) -> set[Student]:
        """Find those whose name, to the letter, an account, a file or its folder has."""
        if submission.upload:
            return self._by_name[_squashed(submission.person)]
        folder = submission.place.parent
        in_folder = self._by_id[id_key(folder.name)] or self._by_name[_squashed(folder.name)]
        # A folder that holds several students' work, or has a week's number, is no one's.
        if in_folder and self._neighbours[folder] == 1 and len(folder.name) > 2:
            return in_folder
        return self._in_name(submission.place) or in_folder

    def _file_names(self, submission: Submission) -> set[Student]:
        if submission.upload:
            return set()
        return self._named(submission) or self._numbered(submission.place)

    def of_place(self, place: Path) -> Student | None:
        """Go by a file's or folder's name: an id, a student's name, or either among other words."""
        students = self._in_name(place) or self._numbered(place)
        return next(iter(students)) if len(students) == 1 else None

    def _in_name(self, place: Path) -> set[Student]:
        name = self._stem(place)
        words = name_words(name)
        runs = ["".join(words[a:b]) for b in range(len(words) + 1) for a in range(b)]
        by_name = {s for run in runs if not run.isdigit() for s in self._by_name[run]}
        # `assign` ends a file's name with the student's name and then their id.
        ending = {s for s in by_name if s.key == id_key(words[-1])}
        by_id = {s for word in words for s in self._by_id[id_key(word)]}
        whole = self._by_id[id_key(name)] or self._by_name["".join(words)]
        return whole or ending or by_name & by_id or by_name

    def _numbered(self, place: Path) -> set[Student]:
        """An id among other words may be a course's number, and a short one the week's."""
        words = [word for word in name_words(self._stem(place)) if len(word) > 2]
        return {student for word in words for student in self._by_id[id_key(word)]}

    def _stem(self, place: Path) -> str:
        name = re.sub(r"\.(ipynb|zip)$", "", place.name)
        for chapter in self._chapters:  # its number is no one's id
            name = name.replace(chapter, "")
        return name

    def _refuse_groups(self, submissions: Sequence[Submission]) -> None:
        """Only their names show groups, for both systems give them a number as they do a person."""
        named = [s for s in submissions if s.person]
        unknown = [s.person for s in named if not self._named(s) and not self._declared(s)]
        groups = [name for name in unknown if _GROUP.search(name)]
        groups += [s.person for s in named if s.upload and not s.upload.id]
        people = [student for student in self._roster if student.name != student.id]
        are_few = 2 <= len(unknown) == len(named) <= len(people) / 2
        if are_few and not any(_is_like(name, s) for name in unknown for s in people):
            groups = unknown
        if groups:
            raise ValueError(
                f"These uploads are named after groups, such as {groups[0]!r}, and not students. "
                "Group submissions are not supported, so nothing was marked."
            )


@lru_cache(maxsize=4096)  # each name is compared with every other
def _squashed(name: str) -> str:
    return "".join(name_words(name))


def _extends(student: Student, other: Student) -> bool:
    """Tell whether a student's name is the other's with more words."""
    return set(name_words(student.name)) > set(name_words(other.name))


def _likeness(name: str, student: Student) -> float:
    """Give the share of the shorter name's pairs of letters that the other has too.

    >>> round(_likeness("muellerjonas", Student("1", "Jonas Müller")), 2)
    0.8
    """
    first, second = (set(pairwise(_squashed(text))) for text in (name, student.name))
    return len(first & second) / max(min(len(first), len(second)), 1)


def _is_like(name: str, student: Student) -> bool:
    return _likeness(name, student) >= _ALIKE


def _listed(students: Collection[Student], conjunction: str) -> str:
    return f" {conjunction} ".join(sorted(f"{s.name} ({s.id})" for s in students)[:3])
