"""Commands as robots take them: constants, some of the joints, trajectories and PX4's setpoints."""

import math
import re
from copy import deepcopy

import numpy as np
import pytest
from robot_mappings import message, rover
from scipy.spatial.transform import Rotation

from prsrl_ros.errors import InputError
from prsrl_ros.robot.stamps import advance_stamp, set_stamp

pytest.importorskip("trajectory_msgs")
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint


def command(*fields, stop=0.0, **keys):
    action = {f"a{n}": {"field": f, "bounds": 2, "stop": stop} for n, f in enumerate(fields)}
    return rover({"action": action, "command": {"topic": "cmd", "type": "a/B", **keys}}).command


def over_the_wire(sent):
    return deserialize_message(serialize_message(sent), type(sent))


def test_constants_of_any_type_go_into_a_message_that_we_make():
    constants = {
        "child_frame_id": "base_link",
        "pose": {"pose": {"position": {"x": math.nan, "y": "NaN", "z": "1e-1"}}},
        "twist": {"covariance": [1, 2]},
    }
    command("twist.twist.linear.x", constants=constants).write(sent := Odometry(), [0.5])
    got = over_the_wire(sent)
    assert math.isnan(got.pose.pose.position.x) and math.isnan(got.pose.pose.position.y)
    assert (got.pose.pose.position.z, got.child_frame_id) == (0.1, "base_link")
    assert (*got.twist.covariance[:3], got.twist.twist.linear.x) == (1, 2, 0, 0.5)


@pytest.mark.parametrize(
    ("constants", "complaint"),
    [
        ({"pose": {"pose": {"positon": {"x": 1}}}}, "did you mean 'position'"),
        ({"pose": {"pose": {"position": {"x": "far"}}}}, "must be a number"),
        ({"pose": 1}, "must be a number"),
        ({"header": {"stamp": {"sec": math.nan}}}, "header.stamp.sec cannot be nan"),
        ({"pose": {"covariance[36]": 1}}, "too short"),
        ({"pose": {"covariance[999999999]": 1}}, "an index must be below"),
    ],
)
def test_a_constant_that_does_not_fit_is_named(constants, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        command("twist.twist.linear.x", constants=constants).write(Odometry(), [0.5])


def test_some_of_a_controllers_joints_are_corrected_and_stopped_and_the_rest_pass():
    two, six = command("data[1]", "data[4]"), Float64MultiArray(data=[1.0, 1.0, 3.0, 4.0, 1.0, 6.0])
    two.correct(six, np.array([1.5, 0.5]))
    assert list(six.data) == [1, 1.5, 3, 4, 0.5, 6]
    two.stop(six)
    assert list(six.data) == [1, 0, 3, 4, 0, 6]


def test_a_message_that_we_make_must_have_no_holes():
    with pytest.raises(InputError, match=re.escape("nothing writes data[1]")):
        command("data[0]", "data[2]").check_whole()
    with pytest.raises(InputError, match=re.escape("nothing writes effort[b]")):
        command("effort[a]", "velocity[b]").check_whole()
    filled = command("data[0]", "data[2]", constants={"data[1]": 7})
    filled.check_whole()
    filled.write(sent := Float64MultiArray(), [1, 2])
    assert list(sent.data) == [1, 7, 2]


def test_a_streamed_trajectory_moves_at_every_point_and_hold_leaves_it_as_it_is():
    points = [JointTrajectoryPoint(positions=[5.0, p], velocities=[0.1, 0.2]) for p in (1.0, 1.9)]
    sent = JointTrajectory(joint_names=["wrist", "elbow"], points=points)
    elbow, original = command("points[0].positions[elbow]", stop="hold"), deepcopy(sent)
    elbow.stop(sent)
    advance_stamp(sent, 3.0)
    assert sent == original
    elbow.correct(sent, np.array([1.25]))
    assert [list(point.positions) for point in sent.points] == [[5, 1.25], [5, 2]]
    assert list(sent.points[1].velocities) == [0.1, 0.2]


def test_a_trajectory_that_we_make_begins_at_once_and_takes_one_period():
    joints = command("points[0].positions[elbow]", "points[0].positions[wrist]")
    joints.write(sent := JointTrajectory(), [0.5, -1])
    set_stamp(sent, 10**18, period_sec=0.02)
    got = over_the_wire(sent)
    assert (got.joint_names, list(got.points[0].positions)) == (["elbow", "wrist"], [0.5, -1])
    assert (got.header.stamp.sec, got.points[0].time_from_start.nanosec) == (0, 20_000_000)


def test_px4s_attitude_setpoint_gets_its_quaternion_and_its_time_in_microseconds():
    attitude = command("roll(q_d)", "pitch(q_d)", "thrust_body[2]")
    sent = message(timestamp=0, q_d=np.zeros(4, np.float32), thrust_body=np.zeros(3, np.float32))
    attitude.write(sent, [0.1, -0.2, -0.5])
    set_stamp(sent, 7_000_000_500, period_sec=0.02)
    assert sent.timestamp == 7_000_000
    assert attitude.read(sent) == pytest.approx([0.1, -0.2, -0.5])

    sent.q_d[:] = np.roll(Rotation.from_euler("xyz", [0.1, -0.2, 2.5]).as_quat(), 1)
    attitude.correct(sent, np.array([0.3, -0.1, -0.5]))
    angles = Rotation.from_quat(np.roll(sent.q_d, -1)).as_euler("xyz")
    assert angles == pytest.approx([0.3, -0.1, 2.5], abs=1e-6)


def test_an_angle_is_written_into_a_quaternion_message():
    heading = command("yaw(pose.orientation)")
    heading.write(sent := PoseStamped(), [1.0])
    assert sent.pose.orientation.z == pytest.approx(math.sin(0.5))
    with pytest.raises(InputError, match="must be a unit quaternion"):
        command("yaw(pose.position)").write(sent, [1.0])
