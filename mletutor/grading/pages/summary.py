"""A summary of how the class did, which names no one."""

import statistics
from collections import Counter
from typing import Any

from mletutor.checking.feedback import mark_code
from mletutor.grading.pages.markup import page, text

_MOST_MISTAKES = 4


def summary(record: dict[str, Any]) -> str:
    """Draw on the record that `Pages` keeps of each student's share of the marks and results."""
    students = list(record["students"].values())
    results = {
        id: [student["results"][id] for student in students if id in student["results"]]
        for id in record["exercises"]
    }
    results = {id: found for id, found in results.items() if found}
    rates = {id: statistics.mean(s == "passed" for s, _ in found) for id, found in results.items()}
    shares = [student["share"] for student in students]
    unmarked = sum(student.get("is_unmarked", False) for student in students)
    body = [
        f"<h1>{text(record['title'])}: how the class did</h1>",
        f'<p class="mark">{len(students)} handed in. The median mark is '
        f"<strong>{statistics.median(shares):.0%}</strong>, "
        f"and {shares.count(1)} had full marks.</p>",
    ]
    if unmarked:
        body.append(f"<p>The marks of {unmarked} of them do not yet count written answers.</p>")
    body += [
        "<h2>Pass rates</h2>",
        '<p class="key"><span class="right">right</span> <span class="missed">wrong</span> '
        '<span class="none">not attempted</span></p>',
        '<table class="chart">',
        *(_bar(record["exercises"][id][0], results[id], rates[id]) for id in results),
        "</table>",
    ]
    if weak := sorted((id for id in rates if rates[id] < 1), key=rates.__getitem__):
        body.append("<h2>What to teach again, the hardest first</h2>")
        body += [_mistakes(record["exercises"][id], results[id], rates[id]) for id in weak]
    return page(f"{record['title']}: the class", body)


def _bar(title: str, results: list[list[Any]], rate: float) -> str:
    statuses = Counter(status for status, _ in results)
    right, blank = statuses["passed"], statuses["blank"]
    counts = {"right": right, "missed": len(results) - right - blank, "none": blank}
    spans = "".join(f'<span class="{k}" style="flex:{n}"></span>' for k, n in counts.items() if n)
    words = f"{right} right, {counts['missed']} wrong, {blank} not attempted"
    return (
        f'<tr><th scope="row">{text(title)}</th><td><div class="bar" role="img" '
        f'aria-label="{words}" title="{words}">{spans}</div></td>'
        f'<td class="count">{rate:.0%}</td></tr>'
    )


def _mistakes(exercise: list[str], results: list[list[Any]], rate: float) -> str:
    title, place = exercise
    wrong = [mistake for status, mistake in results if status in ("wrong", "error")]
    counts = Counter(filter(None, wrong)).most_common(_MOST_MISTAKES)
    counts += [
        (
            "Other wrong answers." if counts else "Wrong, with no mistake named.",
            len(wrong) - sum(n for _, n in counts),
        ),
        ("Not attempted.", sum(status == "blank" for status, _ in results)),
    ]
    lines = "".join(
        f'<tr><td class="count">{count}</td><td>{mark_code(text(_sentence(mistake)))}</td></tr>'
        for mistake, count in counts
        if count
    )
    return (
        f'<section class="wrong"><header><h3>{text(title)}</h3><span>{rate:.0%} right</span>'
        f'</header><p class="quiet">{mark_code(text(place))}</p>'
        f'<table class="mistakes">{lines}</table></section>'
    )


def _sentence(words: str) -> str:
    ending = "" if words[-1] in ".?" else "."
    return f"{words[0].upper()}{words[1:]}{ending}"
