import json
import math
import random
import re
from pathlib import Path

import pytest
import yaml
from robot_mappings import REMOVED, ROVER, message, rover

from prsrl_ros.errors import InputError
from prsrl_ros.robot import RobotConfig
from prsrl_ros.spec import Spec

INF = math.inf
NO_LIMITS = {
    f"state.{entry}.{key}": REMOVED
    for entry in ("x_error", "elbow")
    for key in ("limits", "soft_limits")
}


def test_the_spec_and_the_limits_are_in_the_written_order():
    config = rover()
    assert config.spec == Spec(
        state_names=("x_error", "heading_error", "elbow"),
        state_units=("m", "rad", ""),
        action_names=("speed", "turn"),
        action_units=("m/s", ""),
        action_low=(-0.5, -2.0),
        action_high=(1.0, 2.0),
        period_sec=0.1,
    )
    assert config.task_settings == {
        "scales": None,
        "limits_low": (-3, -INF, -INF),
        "limits_high": (3, INF, 2),
        "soft_low": (-1, -INF, -INF),
        "soft_high": (2, INF, 1.5),
    }
    assert (config.stop_command, config.rate_limits) == ((0, 0), (2, INF))
    scaled = rover({f"state.{name}.scale": "5e-1" for name in config.spec.state_names})
    assert scaled.task_settings["scales"] == (0.5, 0.5, 0.5)


def test_every_input_has_a_maximum_age_and_nothing_resets_unasked():
    config = rover()
    assert [source.max_age_sec for source in config.inputs.values()] == [0.3, 0.5, INF]
    assert (config.teacher.max_age_sec, config.reset_service) == (0.3, None)
    assert config.inputs["odom"].type == "nav_msgs/msg/Odometry"


def test_a_deadman_button_that_does_not_exist_is_not_held():
    deadman = rover({"deadman": {"topic": "joy", "button": 1}}).deadman
    held = [deadman.is_held(message(buttons=b)) for b in ([0, 1], [1, 0], [1], [])]
    assert held == [True, False, False, False]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"rate": 10}, "robot: unknown key 'rate'; did you mean 'rate_hz'"),
        ({"rate_hz": REMOVED}, "robot.rate_hz is required"),
        ({"rate_hz": 0}, "above 0"),
        ({"rate_hz": 5000}, "at most 1000"),
        ({"rate_hz": "12,5"}, "decimals with a point"),
        ({"state": [{"field": "odom.x"}]}, "robot.state must be a section"),
        ({"state": {}}, "1 to 256 entries"),
        ({"state.my angle": {"field": "odom.x"}}, "letters, digits"),
        ({"state.elbow.soft_limit": 1}, "state.elbow: unknown key 'soft_limit'; did you mean"),
        ({"state.elbow.weight": None}, "robot.state.elbow.weight has no value"),
        ({"state.elbow.field": "joint.position[0]"}, "did you mean 'joints'"),
        ({"state.elbow.field": "joints"}, "must name a field"),
        ({"state.elbow.field": "joints.position[0"}, "robot.state.elbow.field: cannot read"),
        ({"state.elbow.field": "jaw(odom.pose)"}, "did you mean 'yaw'"),
        ({"state.elbow.soft_limits": REMOVED}, "soft_limits is required with limits"),
        ({"state.elbow.soft_limits": [-INF, 2]}, "strictly inside"),
        ({"state.x_error.soft_limits": [-INF, 2]}, "strictly inside"),
        ({"state.x_error.limits": [3, -3]}, "low < high"),
        ({"state.x_error.limits": [3]}, "low < high"),
        ({"state.x_error.limits": "2,5"}, "decimals with a point"),
        ({"state.x_error.limits": math.nan}, "must be a number"),
        (NO_LIMITS, "at least one entry needs soft_limits"),
        ({"state.heading_error.soft_limits": 45}, "cannot reach its limits"),
        ({"state.heading_error.unit": "deg"}, "must be rad"),
        ({"state.elbow.scale": 1}, "missing in x_error, heading_error"),
        ({"state.elbow.weight": -1}, "at least 0"),
        ({"state.elbow.weight": REMOVED}, "target has no effect without a weight"),
        ({"state.elbow.target": 5}, "outside"),
        ({"state.elbow.weight": 0, "state.x_error.weight": 0}, "no reward"),
        ({"reward": "joints.effort[0]"}, "x_error cannot have a weight"),
        ({"inputs.odom.max_age_sec": INF}, "only setpoints may go silent"),
        ({"inputs.odom.type": "Odometry"}, "must be a type such as"),
        ({"inputs.odom.topic": "my odom"}, "must be a ROS name"),
        ({"inputs.x": {"topic": "x", "type": "a/B", "frozen_after_sec": 1}}, "no field of it"),
        ({"action.speed.stop": REMOVED}, "every action a stop, or none; missing in speed"),
        ({"action.speed.kind": "sped"}, "did you mean 'speed'"),
        ({"action.speed.max_correction": 0}, "max_correction must be above 0"),
        ({"applied": {"topic": "pid/cmd_vel"}}, "robot.applied must come after us"),
        ({"reset_timeout_sec": 3}, "no effect without a reset_service"),
        ({"action.speed.stop": 2}, "stop must be within"),
        ({"action.speed.bounds": [0, INF]}, "must be finite"),
        ({"action.speed.field": "angular.z"}, "speed and turn both write"),
        ({"command.constants": {"linear": {"x": 0}}}, "speed and a constant both write linear.x"),
        ({"command.constants": {"a b": 0}}, "a key of robot.command.constants must be a path"),
        ({"teacher.topic": "cmd_vel"}, "robot.command and robot.teacher are both on cmd_vel"),
        ({"human": {"topic": "pid/cmd_vel"}}, "robot.teacher and robot.human"),
        ({"deadman": {"topic": "joy", "button": -1}}, "counts from 0"),
    ],
)
def test_a_mistake_is_refused_by_name(changes, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        rover(changes)


def test_topics_that_meet_after_resolution_are_refused():
    with pytest.raises(InputError, match="both on /cmd_vel"):
        rover({"teacher.topic": "/cmd_vel"}).check_topics(lambda name: "/" + name.lstrip("/"))


def test_any_value_in_any_place_is_accepted_or_refused_with_a_message():
    def paths(section, prefix=""):
        for key, value in section.items():
            yield prefix + key
            if isinstance(value, dict):
                yield from paths(value, f"{prefix}{key}.")

    junk = [None, True, -1, 0, 1e400, 10**400, math.nan, "", "a", "[", [], [[1]], {}, {1: 2}]
    refused = 0
    for path in paths(yaml.safe_load(ROVER)):
        for value in [REMOVED, *random.Random(path).sample(junk, 5)]:
            try:
                rover({path: value})
            except InputError as error:
                refused += "robot" in str(error)
    assert refused > 200


@pytest.mark.parametrize(
    ("changes", "differences"),
    [
        ({"state.elbow.field": "joints.position[wrist]"}, {"state.elbow"}),
        ({"inputs.goal.topic": "other"}, {"state.x_error", "state.heading_error"}),
        ({"state.heading_error.wrap": False}, {"state.heading_error"}),
        ({"action.turn.field": "linear.y"}, {"action.turn"}),
        ({"state.elbow.target": 0.5}, {"reward"}),
        ({"inputs.odom.max_age_sec": 1, "inputs.odom.type": "nav_msgs/msg/Odometry"}, set()),
    ],
)
def test_the_signature_differs_where_the_meaning_does(changes, differences):
    saved, new = json.loads(json.dumps(rover().signature)), rover(changes).signature
    assert {key for key in saved if saved[key] != new[key]} == differences


def test_the_example_in_the_manual_is_valid():
    page = (Path(__file__).resolve().parents[2] / "docs" / "robot-config.md").read_text()
    document = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    config = RobotConfig.parse(document["/**"]["ros__parameters"]["robot"])
    assert config.spec.action_names == ("speed", "turn")
