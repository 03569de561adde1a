"""What the robot receives when the controller falls silent, or we do."""

import math

import pytest
from arbiter_rig import NO_RATE_LIMIT, NO_STOP, PERIOD, Rig, each_backing, twist

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot.outlet import Backing


def test_behind_another_multiplexer_an_unarmed_run_is_silent():
    assert Rig(backing=Backing.OTHER).period(twist(0.8)) == (None, Source.TEACHER, "shadow")


@pytest.mark.parametrize("changes", [{}, NO_STOP])
@each_backing
def test_a_controller_that_stops_and_falls_silent_is_idle(backing, changes):
    rig = Rig(NO_RATE_LIMIT | changes, backing).driving()
    rig.period(twist(0.0, 0.0))
    count = len(rig.got)
    assert [rig.period(None) for _ in range(20)][-1] == ([0, 0], Source.TEACHER, "idle")
    assert len(rig.got) == count
    assert [rig.period(twist(0.8))[1] for _ in range(2)] == [Source.TEACHER, Source.LEARNER]


@pytest.mark.parametrize(("stop", "sent"), [(0.25, 0.25), ("hold", 0.8)])
@each_backing
def test_a_controller_that_dies_under_us_gets_the_stop_in_its_own_last_message(backing, stop, sent):
    last = twist(0.8, number=7)
    last.timestamp = 5_000_000
    rig = Rig(NO_RATE_LIMIT | {"action.speed.stop": stop}, backing).driving(last)
    story = [rig.period(None) for _ in range(6)]
    assert story[-1] == ([sent, 0.0], Source.FALLBACK, "teacher_missing")
    assert (rig.got[-1].linear.y, rig.got[-1].number) == (math.inf, "7")
    assert rig.got[-1].timestamp == 5_600_000
    count = len(rig.got)
    rig.wait(10 * PERIOD)  # we die too, and the dead controller's command must not come back
    assert len(rig.got) == count
    assert rig.period(twist(0.6)) == ([0.6, 0.1], Source.TEACHER, "teacher_missing")


@each_backing
def test_a_stop_that_leaves_something_else_moving_is_sent_only_once(backing):
    last = twist(0.8)
    last.linear.y = 0.5
    rig = Rig(backing=backing).driving(last)
    for _ in range(10):
        rig.period(None)
    assert [(got.linear.x, got.linear.y) for got in rig.got if got.linear.x < 0.5] == [(0, 0.5)]


@each_backing
def test_without_a_stop_the_robot_is_left_with_the_controllers_last_message(backing):
    rig = Rig(NO_RATE_LIMIT | NO_STOP, backing).driving()
    assert [rig.period(None) for _ in range(6)][-1] == ([0.8, 0.1], Source.NONE, "teacher_missing")


@each_backing
def test_a_stall_of_ours_is_not_the_controllers_silence(backing):
    rig = Rig(backing=backing).driving()
    rig.wait(15 * PERIOD)
    count = len(rig.got)
    assert rig.decide(None).reason == "teacher_late"
    assert len(rig.got) == count
    assert rig.period(twist(0.8))[1] is Source.LEARNER


def test_a_teacher_that_answers_us_always_gets_its_stop():
    rig = Rig(streams=False)
    assert rig.period(twist(0.8)) == ([0.8, 0.1], Source.TEACHER, "shadow")
    assert [rig.period(None) for _ in range(4)][-1] == ([0, 0], Source.FALLBACK, "teacher_missing")


def test_the_multiplexer_takes_the_robot_back_from_a_dead_run():
    rig = Rig(backing=Backing.OURS).driving()
    rig.wait(2.6 * PERIOD)
    assert rig.got[-1] == twist(0.8)
    rig.driving().controller_sends(twist(0.0, 0.0), heard=False)
    rig.wait(PERIOD)
    assert rig.got[-1] == twist(0.0, 0.0)
