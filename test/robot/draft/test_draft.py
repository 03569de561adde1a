"""`prsrl init` on bags of the usual kinds of robot."""

import math

import numpy as np
import pytest
from graph_harness import words
from robot_mappings import message

from prsrl_ros.cli import main
from prsrl_ros.errors import InputError
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.robot.draft import Survey, draft
from prsrl_ros.runs.bags import folder
from prsrl_ros.runs.bags.layout import Channel, Message
from prsrl_ros.runs.recordings import read_recordings
from prsrl_ros.settings.resolve import resolve

pytest.importorskip("mcap")
pytest.importorskip("rosbags")
geometry = pytest.importorskip("geometry_msgs.msg")

from nav_msgs.msg import Odometry, Path  # noqa: E402
from rclpy.serialization import serialize_message  # noqa: E402
from sensor_msgs.msg import JointState, LaserScan  # noqa: E402
from std_msgs.msg import Float64  # noqa: E402

from prsrl_ros.nodes.definitions import definition, type_name  # noqa: E402


def write_bag(path, streams):
    """12 s of each topic's `(rate_hz, message at a time)`. A message that is None is not sent."""
    messages = []
    for order, (topic, (rate_hz, make)) in enumerate(streams.items()):
        for sec in np.arange(0, 12, 1 / rate_hz).tolist():
            if (sent := make(sec)) is not None:
                kind = type_name(type(sent))
                time_ns = 17 * 10**17 + round(1e9 * sec) + 1000 * order
                channel = Channel(topic, kind, definition(kind))
                messages.append(Message(channel, time_ns, serialize_message(sent)))
    odd = Message(Channel("/odd", "own_msgs/msg/Odd", b"", ""), 17 * 10**17, b"\0\1\0\0")
    folder.rewrite(path, [odd, *sorted(messages, key=lambda each: each.time_ns)])
    return path


def drafted(folder, streams, *options, **settings):
    """The draft's text and config, and the first episode that it reads from the same bag."""
    bag, out = write_bag(folder / "robot.mcap", streams), folder / "robot.yaml"
    assert main(["init", str(bag), *options, *words(out=out, **settings)]) == 0
    problem = make_problem(resolve({"plant": "hardware", "config": out, "recordings": bag}))
    return out.read_text(), problem.robot, read_recordings(problem)[0]


def odometry(sec, frame="map"):
    sent = Odometry()
    sent.header.frame_id = frame
    sent.pose.pose.position.x, sent.pose.pose.position.y = 0.4 * sec, 0.1 * math.sin(sec)
    sent.twist.twist.linear.x, sent.twist.twist.angular.z = 0.4 + math.sin(sec) / 99, math.cos(sec)
    return sent


def plan(sec):
    poses = [geometry.PoseStamped() for _ in range(20)]
    for index, stamped in enumerate(poses):
        stamped.pose.position.x = float(index)
    sent = Path(poses=poses)
    sent.header.frame_id = "map"
    return sent


def twist(sec):
    sent = geometry.Twist()
    sent.linear.x, sent.angular.z = min(sec / 10, 0.4), 0.8 * math.sin(sec)
    return sent if sec > 2 else None


def scan(sec):
    return LaserScan(ranges=[2 + sec / 9, math.inf], angle_increment=3.0, range_max=8.0)


BASE = {"odom": (50, odometry), "plan": (0.01, plan), "scan": (5, scan)}
BASE |= {"cmd_vel": (20, twist), "cmd_vel_smoothed": (20, twist), "cmd_vel_nav": (20, twist)}


def test_a_base_follows_its_plan_and_is_taught_from_before_the_smoother(tmp_path):
    streams = {f"/one/{topic}": stream for topic, stream in BASE.items()}
    text, robot, episode = drafted(
        tmp_path, streams | {"/two/odom": (99, odometry)}, namespace="one"
    )
    assert (robot.rate_hz, robot.teacher.topic) == (20, "cmd_vel_nav")
    assert {name: source.max_age_sec for name, source in robot.inputs.items()} == {
        "plan": math.inf,
        "odom": 0.15,
    }
    curvatures = [f"curvature_{index}" for index in range(4)]
    names = ("cross_track", "heading_error", *curvatures, "odom_speed_x", "odom_turn_z")
    assert robot.spec.state_names == names
    assert robot.state[0].soft_limits == pytest.approx((-0.2, 0.2), abs=0.011)
    assert [str(action.field) for action in robot.action] == ["linear.x", "angular.z"]
    assert np.ravel([a.bounds for a in robot.action]) == pytest.approx([0, 0.5, -1, 1], abs=0.011)
    assert episode.rewards[episode.valid].mean() == pytest.approx(-1, abs=0.1)
    assert '# scan_ahead: {field: "nearest(scan, -0.5, 0.5)", unit: m}  # was 2.2' in text


def test_an_entry_that_lacks_its_transform_is_left_out_with_the_cause(tmp_path):
    streams = {f"/{topic}": stream for topic, stream in BASE.items()}
    text, robot, _ = drafted(tmp_path, streams | {"/odom": (50, lambda sec: odometry(sec, "odom"))})
    assert "cross_track" not in robot.spec.state_names and "no transform links odom to map" in text
    assert "# /odd was not read: the bag holds no definition of own_msgs/msg/Odd" in text


def test_an_arms_joints_are_paired_with_their_commands_by_name(tmp_path):
    def joints(names, lag):
        def make(sec):
            angles = [math.sin(sec - lag) * len(name) / 9 for name in names]
            return JointState(name=names, position=angles, velocity=angles if lag else [])

        return make

    names = ["hip", "left-knee", 'odd"]: {x}\n']
    streams = {
        "/joint_states": (100, joints(names, 0.1)),
        "/arm/command": (50, joints(names[::-1], 0)),
    }
    _, robot, episode = drafted(tmp_path, streams)
    assert robot.spec.state_names[:2] == ("position_left_knee_error", "position_hip_error")
    assert [str(action.field) for action in robot.action] == [
        "position[left-knee]",
        "position[hip]",
    ]
    assert abs(episode.states[:, :2]).max(axis=0) == pytest.approx([0.1, 0.033], abs=0.01)


def test_plain_numbers_with_a_goal_that_is_sent_once_or_with_none(tmp_path, capsys):
    streams = {
        "/temperature": (2, lambda sec: Float64(data=50 + math.sin(sec))),
        "/heater": (2, lambda sec: Float64(data=30 - 9 * math.sin(sec))),
    }
    assert main(["init", str(write_bag(tmp_path / "a.mcap", streams)), f"out:={tmp_path}/a"]) == 2
    assert "only /heater, /temperature: have it drive" in capsys.readouterr().err
    text, robot, _ = drafted(tmp_path, streams, "--teacher", "heater")
    assert "No goal was heard" in text and robot.state[0].target == pytest.approx(50, abs=0.1)
    assert main(["init", str(tmp_path / "robot.mcap"), f"out:={tmp_path}/robot.yaml"]) == 2
    assert (tmp_path / "robot.yaml").read_text() == text

    (tmp_path / "robot.yaml").unlink()
    streams["/target"] = (0.01, lambda _: Float64(data=52.0))
    _, robot, episode = drafted(tmp_path, streams, "--teacher", "/heater")
    assert robot.setpoint_inputs == {"target"} and episode.states.mean() == pytest.approx(-2, 0.1)


def test_whatever_a_robot_sends_the_draft_is_valid_or_refused_with_a_message():
    rng, drafts = np.random.default_rng(0), 0
    names = ["odom", "goal", "a/goal", "b/goal", "cmd", "on", "pi", "if", "x/cmd", "target_1"]
    shapes = [
        lambda x: message(data=x),
        lambda x: message(position=np.array([x, -x, math.nan]), q=np.array([1, 0, 0, x / 99])),
        lambda x: message(name=["a b", "1", "é"], position=[x] * 3, velocity=[x]),
        lambda x: message(linear={"x": x, "y": 0.0}, angular={"z": 1e12 * x}),
    ]
    for _ in range(150):
        survey = Survey(9)
        topics = {
            f"/{name}": (rng.choice(shapes), rng.choice([0, 1e-7, 1, 1e5]), rng.choice([1, 5, 99]))
            for name in rng.choice(names, 5)
        }
        for tick in range(30):
            for topic, (shape, size, every) in topics.items():
                if tick % every == 0:
                    sent = shape(float(size * rng.normal(1, 0.5)))
                    survey.add(topic, "std_msgs/msg/Float64", sent, tick / 10)
        try:
            drafts += bool(draft(survey))
        except InputError as error:
            assert not str(error).startswith("robot"), error  # noqa: PT017
    assert drafts > 20


def test_the_age_of_a_shared_topic_is_that_of_its_slowest_driver(tmp_path):
    def joints(sec):
        return JointState(name=["hand" if round(100 * sec) % 40 == 0 else "arm"], position=[sec])

    streams = {"/joint_states": (100, joints), "/pid": (50, lambda sec: Float64(data=sec))}
    assert drafted(tmp_path, streams)[1].inputs["joint_states"].max_age_sec == 1.0
