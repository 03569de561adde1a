"""Who drives in a period, and for what reason."""

import math

import numpy as np
import pytest
from arbiter_rig import Rig, each_backing, twist

from prsrl_ros.learning.experience import Source


def test_the_learner_acts_only_once_it_is_armed():
    rig = Rig()
    assert rig.period(twist(0.8)) == ([0.8, 0.1], Source.TEACHER, "shadow")
    assert rig.driving().period(twist(0.8)) == ([0.9, 0.3], Source.LEARNER, "known")


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ({"correction": None}, "learner_late"),
        ({"correction": [math.nan, 0.0]}, "bad_command"),
        ({"correction": [0.1, 0.1, 0.1]}, "bad_command"),
        ({"correction": "gate"}, "sigmoid"),
        ({"state": 1.5}, "soft_limits"),
        ({"valid": False}, "invalid_observation"),
    ],
)
@each_backing
def test_the_teacher_takes_a_doubtful_period_and_the_learner_the_next(backing, trouble, reason):
    rig = Rig(backing=backing).driving()
    assert rig.period(twist(0.8), **trouble) == ([0.8, 0.1], Source.TEACHER, reason)
    assert rig.period(twist(0.8))[1] is Source.LEARNER


def test_letting_go_of_the_dead_man_button_latches():
    rig = Rig({"deadman": {"topic": "joy", "button": 0}})
    rig.arbiter.latch, sources = "", []
    for held in (False, True, False, True):
        rig.arbiter.hear_dead_man(held=held)
        sources.append(rig.period(twist(0.8))[1])
    assert sources == [Source.TEACHER, Source.LEARNER, Source.TEACHER, Source.TEACHER]


def test_a_person_needs_no_teacher_and_a_silent_person_leaves_it_to_the_teacher():
    rig = Rig()
    rig.arbiter.taken_over = True
    rig.arbiter.hear_person(np.array([-9.0, 0.0]), 0.0)
    verdict = rig.decide(None)
    assert (verdict.action.tolist(), verdict.source) == ([-9.0, 0.0], Source.HUMAN)
    assert [rig.period(twist(0.8)) for _ in range(6)][-1][:2] == ([0.8, 0.1], Source.TEACHER)
