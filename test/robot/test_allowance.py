"""How far a correction may go, for each kind of action."""

import pytest
from arbiter_rig import NO_RATE_LIMIT, Rig, each_backing, twist
from robot_mappings import rover

from prsrl_ros.learning.experience import Source


def test_the_rate_limit_binds_the_correction_and_never_the_controller():
    rig = Rig({"action.speed.rate_limit": 1, "action.speed.kind": "effort"}).driving()
    assert rig.period(twist(0.5), [0.3, 0])[0] == [0.7, 0.1]
    assert rig.period(twist(-0.5), [0.3, 0])[0] == [-0.2, 0.1]
    assert rig.period(twist(0.5), "gate") == ([0.7, 0.1], Source.LEARNER, "sigmoid")
    rig.arbiter.disarm("disarmed")
    rig.follow()
    assert rig.got[-1] == twist(0.5)


def test_advice_beyond_the_bounds_is_not_pulled_back():
    rig = Rig().driving()
    assert rig.period(twist(1.8), [0.1, 0.2])[0] == [1.8, 0.3]
    assert rig.period(twist(1.8), [-0.8, 0.2])[0] == [1.8, 0.3]  # as a learner clips it


def test_the_robot_slows_down_with_the_controller_and_still_steers():
    rig = Rig().driving()
    assert rig.period(twist(0.8, 0.0), [9, 9])[0] == [1.0, 0.8]
    assert rig.period(twist(0.1, 0.0), [9, 9])[0] == [0.1375, 0.1]
    assert rig.period(twist(0.1, 0.0), [-9, 0])[0] == [0.0625, 0.0]
    assert rig.period(twist(0.0, 1.0), [9, 9])[0] == [0.0, 1.5]  # turning on the spot


def test_an_effort_keeps_its_correction_through_zero_but_not_at_the_stop():
    rig = Rig(NO_RATE_LIMIT | {"action.speed.unit": "N", "action.turn.unit": "Nm"}).driving()
    assert rig.period(twist(0.0, 1e-9), [0.3, -9])[0] == [0.3, -1.0]
    assert rig.period(twist(0.0, 0.0)) == ([0.0, 0.0], Source.TEACHER, "teacher_stops")


@each_backing
def test_a_position_stays_still_while_the_controller_holds_it(backing):
    keys = {"kind": "position", "stop": "hold", "max_correction": 0.2}
    changes = {f"action.{name}.{k}": x for name in ("speed", "turn") for k, x in keys.items()}
    rig = Rig(NO_RATE_LIMIT | changes, backing).driving()
    assert rig.period(twist(0.0, 0.0), [0.1, 0.5])[0] == [0.1, 0.2]
    assert rig.period(twist(0.0, 0.0), [-0.1, 0.0])[0] == [0.1, 0.2]
    assert [rig.period(None) for _ in range(5)][-1] == ([0.0, 0.0], Source.TEACHER, "idle")
    assert rig.arbiter.armed
    assert [rig.period(twist(0.0, 0.0)) for _ in range(3)][-1][1:] == (
        Source.TEACHER,
        "teacher_holds",
    )


@pytest.mark.parametrize(
    ("action", "kind", "most"),
    [
        ({"field": "twist.linear.x"}, "speed", 1.0),
        ({"field": "data"}, "speed", 1.0),
        ({"field": "data", "unit": "rad/s"}, "speed", 1.0),
        ({"field": "velocity[force_joint]"}, "speed", 1.0),
        ({"field": "drive.steering_angle"}, "position", 0.08),
        ({"field": "data", "stop": "hold"}, "position", 0.08),
        ({"field": "data", "stop": "hold", "unit": "N m"}, "effort", 1.0),
        ({"field": "data", "stop": 0.5}, "effort", 1.0),
        ({"field": "yawspeed"}, "steering", 1.0),
    ],
)
def test_an_actions_kind_follows_from_its_field_unit_or_stop(action, kind, most):
    (entry,) = rover({"action": {"only": {"bounds": 2, **action}}}).action
    assert (entry.kind.value, entry.max_correction) == (kind, most)
