"""How continuous operation is cut into episodes, and what the log says of them."""

import math

import numpy as np

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot import Sample
from prsrl_ros.robot.slices import Slices
from prsrl_ros.runs.episode_log import Row, append_row, read_notes, read_rows, write_rows
from prsrl_ros.runs.summary import comparison, summarise
from prsrl_ros.settings import Settings


def sample(code):
    problem = "odom is stale" if code == "?" else ""
    return Sample(state=np.zeros(1), reward=-1.0, failed=code == "x", problem=problem)


def step(slices, code):
    return slices.step(sample(code), np.zeros(1), Source.TEACHER, armed=True)


def test_one_stay_beyond_the_limits_is_one_failure_and_is_not_learned_from():
    slices = Slices(steps=3, period_sec=0.1)
    slices.start(1, sample("."))
    story = []
    for code in ".xx?x.x":
        observation = step(slices, code)
        story.append((observation.episode, observation.ending.name[0], observation.valid))
        if observation.ending:
            slices.go_on(observation)
    assert story == [
        (1, "R", True),
        (1, "F", True),
        (2, "R", False),
        (2, "R", False),
        (2, "T", False),
        (3, "R", False),
        (3, "F", True),
    ]


def test_a_reset_that_leaves_the_robot_failed_counts_unless_it_had_failed_before():
    slices = Slices(steps=1, period_sec=0.1)
    slices.start(1, sample("."))
    endings = []
    for code in ".xx":
        slices.restart(sample(code))
        endings.append((last := step(slices, code)).ending.name)
        slices.go_on(last)
    assert endings == ["TIME_LIMIT", "FAILURE", "TIME_LIMIT"]


def test_an_episode_with_missing_data_has_no_return_and_the_log_keeps_the_reason(tmp_path):
    slices, log = Slices(steps=3, period_sec=0.1), tmp_path / "episodes.csv"
    slices.start(1, sample("."))
    write_rows(log, [])
    for codes in ("...", ".??"):
        last = [step(slices, code) for code in codes][-1]
        append_row(log, Row.of(slices.result(), 0), slices.result().note)
        slices.go_on(last)
    write_rows(log, rows := read_rows(log))  # as a resumed run does
    assert rows[0].total_reward == -3 and math.isnan(rows[1].total_reward)
    assert read_notes(log) == {2: "no data in 2 steps: odom is stale"}
    assert "last 1: mean return -3," in summarise(Settings(), rows)


def test_a_fading_correction_leaves_an_episode_the_teachers_and_a_person_does_not():
    shares = [(0.99, 0.01), (0.0, 1.0), (0.99, 0.0), (0.0, 1.0)]
    rows = [Row(n, -1.0, 100, 0, its, 0, ours, 1.0) for n, (its, ours) in enumerate(shares, 1)]
    assert {name: x.samples for name, x in comparison(rows).items()} == {
        "teacher": 1,
        "policy": 2,
        "gain": 1,
    }
