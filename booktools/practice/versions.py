"""Make the versions of a problem that the site offers, with their prose as HTML."""

import json
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from mletutor.algebra import in_letters
from mletutor.algebra.key import Key
from mletutor.algebra.trials import Trials
from mletutor.exercises.problems import practice
from mletutor.mathjax import delimited

# A version's place in the list is its seed, under which readers' browsers keep their work.
COUNT = 8


MARKDOWN = MarkdownIt("commonmark", {"html": False}).use(dollarmath_plugin, renderer=delimited)


def _traces(key: Key) -> dict[str, list[list[float]]]:
    trials = Trials(key)
    return {step["name"]: trials.mistakes(step) for step in key["steps"]}


def versions(name: str, cache: str) -> list[Any]:
    """The problem's keys. SymPy's work is kept in `cache`, which lasts as long as the package."""
    file = Path(cache) / "practice" / f"{name}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        problems = [practice(name, seed) for seed in range(COUNT)]
        keys = [
            {**a.key, "is_fit": a.is_fit(), "usual": a.usual_steps, "traces": _traces(a.key)}
            for a in problems
        ]
        file.write_text(json.dumps(keys))
    keys = json.loads(file.read_text())
    for key in keys:
        key["question"] = MARKDOWN.render(key["question"])
        names = [*key["parameters"], *key["points"][0]["values"]]
        key["letters"] = [
            s for s in dict.fromkeys(in_letters(n)[0] for n in names) if not s.isascii()
        ]
        for step in key["steps"]:
            step.update(
                {part: MARKDOWN.render(step[part]) for part in ("prompt", "hint", "solution")}
            )
    return keys


def seeds_on_offer(keys: list[Any]) -> list[int]:
    """The seeds that are fit to set, in an order in which no question comes twice running.

    A version whose question cannot be kept apart from its like is left out, unless the problem has
    only one question, and its versions differ in their samples.
    """
    waiting = [key for key in keys if key["is_fit"]] or keys[:1]
    if len({key["question"] for key in waiting}) == 1:
        return [key["seed"] for key in waiting]
    # The first is in the chapter's own letters, as seed 0 is.
    waiting.sort(key=lambda key: key["parameters"] != keys[0]["parameters"])
    order = [waiting.pop(0)]
    while others := [key for key in waiting if key["question"] != order[-1]["question"]]:
        shown = [key["question"] for key in order]
        order.append(min(others, key=lambda key: shown.count(key["question"])))
        waiting.remove(order[-1])
    if order[-1]["question"] == order[0]["question"]:
        order.pop()  # the last is followed by the first
    return [key["seed"] for key in order]
