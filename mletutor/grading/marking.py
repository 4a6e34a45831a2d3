"""Fill in one student's row from what came of running their notebooks."""

from dataclasses import dataclass, field, replace

from mletutor.grading import causes
from mletutor.grading.homework import Homework, has_exercise
from mletutor.grading.notebooks import Notebook
from mletutor.grading.records import Row
from mletutor.grading.running.jobs import Execution
from mletutor.sheets import Item

# Each number of a copy follows from the one before, but not from a slip of the student's own.
_NOT_YOUR_VERSION = "This is not the answer for your version of the question."


@dataclass
class Coursework:
    """One student's notebooks on their way to a row, with what was `assigned` in each part."""

    row: Row
    notebooks: list[Notebook] = field(default_factory=list)
    assigned: dict[str, list[Item]] = field(default_factory=dict)
    versions: dict[str, int | None] = field(default_factory=dict)
    is_copy: bool = False


def mark_coursework(
    work: Coursework,
    parts: dict[str, list[Item]],
    executions: dict[Notebook, Execution],
    homework: Homework,
) -> None:
    row = work.row
    held = {notebook: homework.parts_of(notebook) for notebook in work.notebooks}
    problems = [n.problem for n in held if n.problem and (held[n] & parts.keys() or not held[n])]
    row.notes += problems
    row.readable = not problems
    missing, newer = [], []
    for part, items in work.assigned.items():
        row.points |= {item.id: item.points for item in items}
        newer += [item.id for item in parts[part] if item not in items]
        copies = [notebook for notebook in held if part in held[notebook]]
        if ran := {notebook: executions[notebook] for notebook in copies if notebook in executions}:
            _mark_part(work, part, ran)
        elif copies:
            row.unreadable |= {item.id for item in items}
        elif items:
            row.missing |= {item.id for item in items}
            missing.append(part)
    if missing and held:
        kind = "notebook" if row.readable else "readable notebook"
        row.notes.append(f"no {kind} for {', '.join(missing)}")
    unknown = [n.name for n in held if not held[n] and not n.problem]
    if unknown and (missing or not parts):
        row.notes.append(f"no exercise that was set was found in {', '.join(unknown)}")
    if newer:
        some = ", ".join(newer) if len(newer) <= 3 else f"{len(newer)} exercises"
        row.notes.append(f"newer than this work, and so not counted: {some}")


def _mark_part(work: Coursework, part: str, ran: dict[Notebook, Execution]) -> None:
    """Take the best copy, and from other notebooks the exercises that it does not answer."""
    row, items = work.row, [item for item in work.assigned[part] if not item.is_written]
    starters = {item.id: item.starter_in(work.versions.get(item.id)) for item in items}
    results = {
        notebook: {i.id: causes.explain(i, starters[i.id], notebook, execution) for i in items}
        for notebook, execution in ran.items()
    }

    def merit(notebook: Notebook) -> tuple[float, int]:
        marks = results[notebook].values()
        attempted = sum(mark.status != "blank" for mark in marks)
        return sum(row.points[mark.id] * mark.credit for mark in marks), attempted

    ranked = sorted(ran, key=merit)[::-1]  # the later of equals comes first
    used = {ranked[0]: None}
    for item in items:
        answered = [n for n in ranked if (r := results[n][item.id]).passed or r.answer]
        notebook = (answered or [n for n in ranked if has_exercise(n, item.id)] or ranked)[0]
        used[notebook] = None
        result = results[notebook][item.id]
        if result.follows and work.is_copy and _has_other_versions(notebook, work.versions):
            result = replace(result, explanation=_NOT_YOUR_VERSION, follows=False, credit=0)
        row.results[item.id] = result
    for notebook in reversed(ranked):
        row.written |= {id: text for id, text in notebook.written.items() if text}
    if len(used) < len(ran):
        row.notes.append(f"{len(ran)} notebooks hold {part}; the best, {ranked[0].name}, counts")
        if not row.upload and not row.listed:
            row.private.append("if they belong to different students, name each one separately")
    for notebook in used:
        notes = causes.cell_notes(notebook, ran[notebook], list(starters.values()))
        row.notes += [note for note in notes if note not in row.notes]
    if not work.is_copy and any(_has_other_versions(n, work.versions) for n in used):
        row.private.append("the notebook is from another seed or student, so its version differs")


def _has_other_versions(notebook: Notebook, versions: dict[str, int | None]) -> bool:
    asked = notebook.versions
    return bool(asked) and any(versions.values()) and asked.isdisjoint(versions.values())
