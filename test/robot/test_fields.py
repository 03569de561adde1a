"""Fields of real messages: rclpy's classes, and what `rosbags` decodes from their bytes."""

import importlib
import math
import re

import numpy as np
import pytest
from robot_mappings import REMOVED, rover
from scipy.spatial.transform import Rotation

from prsrl_ros.errors import InputError
from prsrl_ros.robot.fields import Field

pytest.importorskip("rclpy")


def new(type_name, **fields):
    package, name = type_name.replace("/msg/", "/").split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)(**fields)


def from_bag(message):
    from rclpy.serialization import serialize_message

    typesys = pytest.importorskip("rosbags.typesys")
    kind = type(message)
    name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
    store = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    # Not `deserialize_cdr`: it refuses the spare bytes that rclpy appends for empty arrays.
    definition, body = store.get_msgdef(name), serialize_message(message)[4:]
    return definition.deserialize_cdr_le(body, 0, definition.cls, store)[0]


def commanding(type_name, first, second, **command):
    fields = {"action.speed.field": first, "action.turn.field": second}
    return rover(fields | {"command": {"topic": "cmd", "type": type_name, **command}})


def read(path, message):
    return Field.parse("field", path).read(message)


@pytest.fixture(params=[lambda message: message, from_bag], ids=["live", "from a bag"])
def received(request):
    return request.param


def test_numbers_are_read_from_any_message(received):
    odometry = new("nav_msgs/Odometry")
    odometry.twist.twist.angular.z, odometry.pose.covariance[7] = 0.25, 0.5
    joints = new("sensor_msgs/JointState", name=["a", "arm/joint.2"], velocity=[1.0, 2.0])
    assert read("twist.twist.angular.z", received(odometry)) == 0.25
    assert read("pose.covariance[7]", received(odometry)) == 0.5
    assert read("velocity[arm/joint.2]", received(joints)) == 2.0
    assert read("data[1]", received(new("std_msgs/Int16MultiArray", data=[3, -4]))) == -4.0
    assert read("data", received(new("std_msgs/Bool", data=True))) == 1.0


@pytest.mark.parametrize(
    ("path", "complaint"),
    [
        ("position[elbo]", "did you mean 'elbow'"),
        ("effort[elbow]", "'effort' is too short, with 0 entries"),
        ("positon[0]", "did you mean 'position'"),
        ("position", "must be a number"),
        ("name[0]", "must be a number"),
        ("header[0]", "not an array"),
        ("yaw(header)", "must be a unit quaternion"),
    ],
)
def test_what_cannot_be_read_is_named(received, path, complaint):
    joints = new("sensor_msgs/JointState", name=["elbow"], position=[1.0])
    with pytest.raises(InputError, match=complaint):
        read(path, received(joints))


def test_roll_pitch_and_yaw_agree_with_scipy():
    imu, rng = new("sensor_msgs/Imu"), np.random.default_rng(0)
    q = imu.orientation
    for angles in rng.uniform(-1, 1, (200, 3)) * [3.1, 1.5, 3.1]:
        quaternion = Rotation.from_euler("xyz", angles).as_quat() * rng.choice([-1, 1, 1.01])
        q.x, q.y, q.z, q.w = quaternion.tolist()
        found = [read(f"{angle}(orientation)", imu) for angle in ("roll", "pitch", "yaw")]
        assert found == pytest.approx(angles)
    for q.x, q.y, q.z, q.w in ([0.0] * 4, [math.nan, 0.0, 0.0, 1.0]):
        with pytest.raises(InputError, match="unit quaternion"):
            read("yaw(orientation)", imu)


@pytest.mark.parametrize(
    ("type_name", "first", "second", "expected"),
    [
        ("geometry_msgs/Twist", "linear.x", "angular.z", [0.75, -2]),
        ("geometry_msgs/TwistStamped", "twist.linear.x", "twist.angular.z", [0.75, -2]),
        ("std_msgs/Float64MultiArray", "data[1]", "data[0]", [0.75, -2]),
        ("std_msgs/Float32MultiArray", "data[0]", "data[1]", [0.75, -2]),
        ("std_msgs/Int16MultiArray", "data[0]", "data[1]", [1, -2]),
        ("sensor_msgs/JointState", "velocity[left]", "velocity[right]", [0.75, -2]),
    ],
)
def test_a_written_action_is_clipped_and_reads_back(received, type_name, first, second, expected):
    config, command = commanding(type_name, first, second), new(type_name)
    config.check_fields(new)
    config.write_action(command, [0, 0])
    config.write_action(command, np.array([0.75, -7]))
    assert config.read_action(received(command)).tolist() == expected
    assert config.command.unmapped(command, new(type_name)) == []


def test_a_stamped_command_gets_its_frame():
    type_name = "geometry_msgs/TwistStamped"
    config = commanding(type_name, "twist.linear.x", "twist.angular.z", frame_id="base_link")
    config.write_action(command := new(type_name), [1, 1])
    assert command.header.frame_id == "base_link"


def test_nothing_that_is_not_finite_is_written_or_read():
    command = new("geometry_msgs/Twist")
    with pytest.raises(InputError, match="'turn' in the action is nan"):
        rover().write_action(command, [1.0, math.nan])
    assert command == new("geometry_msgs/Twist")
    command.linear.x = 1e9
    with pytest.raises(InputError, match=r"linear.x is 1e\+09"):
        rover().read_action(command)


def test_parts_of_a_command_that_the_mapping_would_drop_are_found():
    twist = new("geometry_msgs/Twist")
    twist.linear.x, twist.linear.y = 1.0, 0.1
    assert rover().command.unmapped(twist, new("geometry_msgs/Twist")) == ["linear.y"]
    array = "std_msgs/Float64MultiArray"
    command = commanding(array, "data[0]", "data[1]").command
    assert command.unmapped(new(array, data=[1.0, 2.0, 0.0]), new(array)) == ["data[2]"]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"state.x_error.field": "odom.pose.position.x"}, "odom: pose.position.x: unknown field"),
        ({"state.x_error.field": "odom.pose.pose.position"}, "must be a number"),
        ({"state.x_error.field": "odom.pose.covariance[x]"}, "no list of joint names"),
        ({"state.elbow.field": "joints.header[0]"}, "not an array"),
        ({"state.heading_error.field": "yaw(odom.pose.pose.position)"}, "unit quaternion"),
        ({"command.type": "geometry_msgs/TwistStamped"}, "unknown field 'linear'"),
        ({"command.frame_id": "base_link"}, "has no header"),
        ({"action.speed.field": "linear"}, "must be a number"),
        ({"action.speed.field": "linear[0]", "action.turn": REMOVED}, "not an array"),
    ],
)
def test_paths_are_checked_against_the_types_before_any_message(changes, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        rover(changes).check_fields(new)
