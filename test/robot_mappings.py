"""A robot's configuration for tests, and messages that are plain objects."""

from array import array
from types import SimpleNamespace

import yaml

from prsrl_ros.robot import RobotConfig, Sampler

ROVER = """
rate_hz: 10
inputs:
  odom: {topic: odom, type: nav_msgs/Odometry}
  joints: {topic: /arm/joint_states, type: sensor_msgs/msg/JointState, max_age_sec: 5e-1}
  goal: {topic: goal, type: geometry_msgs/msg/PoseStamped, max_age_sec: .inf}
state:
  x_error:
    field: odom.pose.pose.position.x
    setpoint: goal.pose.position.x
    unit: m
    max_jump: 0.5
    limits: 3
    soft_limits: [-1.0, 2.0]
    weight: 2
  heading_error:
    field: yaw(odom.pose.pose.orientation)
    setpoint: yaw(goal.pose.orientation)
    max_jump: 0.5
  elbow:
    field: joints.position[elbow]
    limits: [-.inf, 2.0]
    soft_limits: [-.inf, 1.5]
    target: 1
    weight: 1e-1
action:
  speed: {field: linear.x, bounds: [-0.5, 1.0], stop: 0.0, rate_limit: 2, unit: m/s, weight: 0.5}
  turn: {field: angular.z, bounds: 2, stop: 0.0}
command: {topic: cmd_vel, type: geometry_msgs/msg/Twist}
teacher: {topic: pid/cmd_vel}
"""
REMOVED = object()


def rover(changes=None):
    """The rover's configuration, with changes such as `{"state.elbow.weight": 2}`."""
    values = yaml.safe_load(ROVER)
    for path, value in (changes or {}).items():
        *parents, key = path.split(".")
        section = values
        for parent in parents:
            section = section[parent]
        if value is REMOVED:
            del section[key]
        else:
            section[key] = value
    return RobotConfig.parse(values)


def message(**fields):
    """An object with these attributes; dictionaries become nested objects."""
    return SimpleNamespace(
        **{name: message(**v) if isinstance(v, dict) else v for name, v in fields.items()}
    )


JOINTS = message(
    name=["hip", "arm/joint.2", "elbow"],
    position=array("d", [0.5, -2.0, 1.5]),
    velocity=array("d", [3.0, -4.0, 0.0]),
)


def config_reading(field, *, entry=(), state=(), inputs=(), **others):
    """A robot at 10 Hz with inputs `a` and `b` and an action `u`, whose last state is `x`."""
    weight = {} if "reward" in others else {"weight": 1}
    sources = {name: {"topic": name, "type": f"p/{name.upper()}"} for name in "ab"}
    values = {
        "rate_hz": 10,
        "inputs": sources | dict(inputs),
        "state": {**dict(state), "x": {"field": field, **weight, "soft_limits": 3, **dict(entry)}},
        "action": {"u": {"field": "data", "bounds": 1, "stop": 0}},
        "command": {"topic": "u", "type": "std_msgs/Float64"},
    }
    return RobotConfig.parse(values | others)


def sampled(config, applied=None, **messages):
    sampler = Sampler(config)
    for name, each in messages.items():
        sampler.receive(name, each, 0.0)
    return sampler.sample(0.0, applied)
