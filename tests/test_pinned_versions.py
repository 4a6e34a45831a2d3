"""A student's version is stored as a number, so every release must make the same one from it.

Otherwise a sheet that was set before an upgrade, or done with other libraries, would be mismarked.
Add to the fixture when the bank or the data sets grow, and never change what is in it.
The bank's part of it is tried in derivations/test_bank.py, which makes those versions anyway.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import mlecourse as mle

VERSION = 2_718_281_828
FIXTURE = Path(__file__).parent / "fixtures" / "versions.json"
PINNED = json.loads(FIXTURE.read_text(encoding="utf-8"))


def checksum(name):
    """A total that changes with any number, and with the order of the rows."""
    numbers = mle.datasets.load(name, version=VERSION).select_dtypes("number")
    return float(np.arange(1, len(numbers) + 1) @ numbers.fillna(0).sum(axis=1))


@pytest.mark.parametrize("name", mle.datasets.names())
def test_a_version_of_a_data_set_is_as_it_was(name):
    assert checksum(name) == pytest.approx(PINNED["data"][name], rel=1e-12)


@pytest.mark.parametrize("id", PINNED["derivations"])
def test_a_version_of_a_chapters_derivation_is_as_it_was(id):
    exercise = mle.exercises.get(id, PINNED["derivations"][id]["version"])
    answers = PINNED["derivations"][id]["answers"]
    assert list(exercise.steps) == list(answers)
    assert exercise.check(answers)


@pytest.mark.parametrize("topic", PINNED["topics"])
def test_a_topic_and_a_seed_draw_the_problem_that_they_did(topic):
    assert mle.practice(topic or None, VERSION).name == PINNED["topics"][topic]
