import math
import re

import numpy as np
import pytest
from robot_mappings import config_reading, message, sampled
from scipy.spatial.transform import Rotation

from prsrl_ros.errors import InputError
from prsrl_ros.robot import Sampler
from prsrl_ros.robot.paths import Path, unpacked_path

AGELESS = {"a": {"topic": "a", "type": "p/A", "max_age_sec": math.inf}}


def xyz(point):
    return dict(zip("xyz", [*map(float, point), 0.0], strict=False))


def xyzw(rotation):
    turn = rotation if isinstance(rotation, Rotation) else Rotation.from_euler("z", rotation)
    return dict(zip("xyzw", turn.as_quat().tolist(), strict=True))


def header(frame, sec=0):
    return {"frame_id": frame, "stamp": {"sec": sec, "nanosec": 0}}


def posed(frame, point, rotation=0.0):
    pose = {"position": xyz(point), "orientation": xyzw(rotation)}
    return message(header=header(frame), pose=pose)


def transform(parent, child, point, rotation=0.0, sec=0):
    moved = {"translation": xyz(point), "rotation": xyzw(rotation)}
    stamped = message(header=header(parent, sec), child_frame_id=child, transform=moved)
    return message(transforms=[stamped])


def path(points, frame="map"):
    return message(header=header(frame), poses=[posed("", (p.real, p.imag)) for p in points])


def reading(*fields, **changes):
    *others, last = fields
    state = {f"s{i}": {"field": field} for i, field in enumerate(others)}
    return config_reading(last, state=state, **changes)


def follow(points, robots, *fields):
    """The states of a robot that takes each of the poses `robots` in turn."""
    sampler = Sampler(reading(*fields, inputs=AGELESS))
    sampler.receive("a", path(points), 0.0)
    states = []
    for tick, (point, heading) in enumerate(robots):
        sampler.receive("b", posed("map", (point.real, point.imag), heading), tick / 10)
        state, _, _, problem = sampler.sample(tick / 10)
        assert problem is None
        states.append(state)
    return np.array(states)


def test_poses_and_vectors_in_other_frames_agree_with_matrices():
    rng = np.random.default_rng(0)
    parents = {"odom": "map", "base": "odom", "camera": "base", "dock": "map", "marker": "dock"}
    for _ in range(30):
        source, target = rng.choice(["map", *parents], 2).tolist()
        fields = [f"pose_in(a, '/{target}').{axis}" for axis in "xyz"]
        fields += [f"{angle}(pose_in(a, '{target}'))" for angle in ("roll", "pitch", "yaw")]
        fields += [f"vector_in(b, '{target}').{axis}" for axis in "xyz"]
        sampler, world = Sampler(reading(*fields)), {"map": np.eye(4)}
        for child, parent in {**parents, "a": source}.items():
            matrix, turn = np.eye(4), Rotation.random(random_state=rng)
            matrix[:3, :3], matrix[:3, 3] = turn.as_matrix(), rng.normal(size=3)
            world[child] = world[parent] @ matrix
            sampler.receive_transforms(transform(parent, child, matrix[:3, 3], turn), 0.0)
        vector = rng.normal(size=3)
        sampler.receive("a", posed(source, matrix[:3, 3], turn), 0.0)
        sampler.receive("b", message(header=header(source), vector=xyz(vector)), 0.0)
        seen, axes = (np.linalg.inv(world[target]) @ world[name] for name in ("a", source))
        angles = Rotation.from_matrix(seen[:3, :3]).as_euler("xyz")
        expected = [*seen[:3, 3], *angles, *axes[:3, :3] @ vector]
        assert sampler.sample(0.0).state == pytest.approx(expected)


def test_a_goal_is_seen_from_the_robot_with_no_transform_if_they_share_a_frame():
    fields = ("pose_in(a, b).x", "pose_in(a, b).y", "distance(a, b)", "bearing(a, b)")
    config = reading(*fields, "yaw(pose_in(a, b))", inputs=AGELESS)
    sample = sampled(config, a=posed("map", (0, 6), 3.0), b=posed("/map", (3, 2), math.pi / 2))
    assert sample.state == pytest.approx([4, 3, 5, math.atan2(3, 4), 3 - math.pi / 2])
    assert config.setpoint_inputs == {"a"} and not config.names_frames


def test_px4s_arrays_are_vectors_and_quaternions_with_w_first():
    east = np.array([math.sqrt(0.5), 0, 0, math.sqrt(0.5)], np.float32)
    odometry = message(q=east, velocity=np.array([0, 2, 1], np.float32))
    config = reading("yaw(a.q)", "vector_in(a.velocity, a.q).x", "norm(vector_in(a.velocity, a.q))")
    assert sampled(config, a=odometry, b=odometry).state == pytest.approx([math.pi / 2, 2, 5**0.5])


def test_an_odometrys_twist_is_in_its_child_frame():
    sampler = Sampler(config_reading("vector_in(a.twist.twist.linear, 'odom').y"))
    twist = {"twist": {"linear": xyz((2, 0))}}
    for name in "ab":
        sampler.receive(name, message(header=header("odom"), child_frame_id="base", twist=twist), 0)
    sampler.receive_transforms(transform("odom", "base", (5, 5), math.pi / 2), 0)
    assert sampler.sample(0).state == pytest.approx([2])


def test_a_transform_that_is_missing_stale_frozen_or_broken_is_named():
    sampler = Sampler(config_reading("pose_in('laser', 'map').x"))

    def problem(now_sec, *transforms):
        for name in "ab":
            sampler.receive(name, message(), now_sec)
        for each in transforms:
            sampler.receive_transforms(each, now_sec)
        return sampler.sample(now_sec).problem

    assert "no transform links laser to map on /tf and /tf_static" in problem(0)
    sampler.receive_transforms(transform("base", "laser", (1, 0)), 0, static=True)
    assert "which have base, laser" in problem(0)
    assert problem(9, transform("map", "base", (2, 0), sec=9)) is None
    assert "from map to base is stale" in problem(10)
    assert "from map to base is stale" in problem(10, transform("map", "base", (2, 0), sec=9))
    assert "map to base is not usable" in problem(10, transform("map", "base", (math.nan, 0)))
    sampler.forget()
    assert problem(11, transform("map", "base", (3, 0))) is None
    assert sampler.sample(11).state == [4]
    assert "form a loop" in problem(11, transform("laser", "map", (0, 0)))


def test_a_pose_without_a_frame_cannot_be_put_in_a_named_one():
    sample = sampled(config_reading("pose_in(a, 'map').x"), a=posed("", (1, 1)), b=message())
    assert "names no frame" in sample.problem


def test_a_field_and_its_setpoint_in_different_frames_are_found():
    sampler = Sampler(config_reading("a.pose.position.x", entry={"setpoint": "b.pose.position.x"}))
    found = []
    for frame in ("odom", "", "map"):
        sampler.receive("a", posed("odom", (0, 0)), 0)
        sampler.receive("b", posed(frame, (0, 0)), 0)
        sampler.sample(0)
        found.append(sampler.frame_mismatches())
    assert found[:2] == [[], []] and "in odom and the setpoint in map" in found[2][0]


@pytest.mark.parametrize("side", [1, -1])
def test_errors_and_curvature_on_a_circle(side):
    def on_circle(angle, radius=2.0):
        return radius * np.exp(1j * side * angle)

    robots = [(on_circle(a, 1.9), side * (a + math.pi / 2) + 0.2) for a in np.arange(0.2, 5, 0.05)]
    fields = ("cross_track(a, b)", "heading_error(a, b)", "curvature(a, b, 0.2, 1)")
    states = follow(on_circle(np.linspace(0, 6, 600)), robots, *fields, "remaining(a, b)")
    assert np.abs(states[:, :3] - [0.1 * side, 0.2, 0.5 * side]).max() < 2e-3
    assert states[:, 3] == pytest.approx(2 * (6 - np.arange(0.2, 5, 0.05)), abs=2e-3)


def test_curvature_is_seen_ahead_and_the_path_runs_straight_past_its_ends():
    corner = np.r_[np.linspace(0, 2, 3), 2 + 1j * np.linspace(0, 2, 3)]
    fields = ("curvature(a, b, 0, 0.5)", "curvature(a, b, 0.5, 1.5)", "cross_track(a, b)")
    robots = [(-1 + 0.2j, 0), (1 - 0.1j, 0), (2.3 - 0.4j, 0), (1.8 + 3j, 0)]
    states = follow(corner, robots, *fields)
    assert states[1, :2] == pytest.approx([0, math.pi / 2])
    assert states[:, 2] == pytest.approx([0.2, -0.1, -0.5, 0.2])
    assert states[3, :2] == pytest.approx([0, 0])


def test_a_robot_keeps_to_its_own_pass_where_a_path_crosses_itself_and_closes():
    times = np.linspace(0, math.tau, 400)
    eight = 3 * np.sin(times) + 1.5j * np.sin(2 * times)
    headings = np.angle(np.gradient(eight))
    robots = zip(eight + 0.08j * np.exp(1j * headings), headings, strict=True)
    states = follow(eight, robots, "heading_error(a, b)", "cross_track(a, b)", "remaining(a, b)")
    assert np.abs(states[:, :2] - [0, 0.08]).max() < 0.03
    assert (np.diff(states[:, 2]) < 0).all()


def test_a_grid_planners_zigzag_has_the_heading_of_its_course():
    stairs = np.cumsum(np.tile([0.05, 0.05 + 0.05j], 100))
    course = math.atan(0.5)
    robots = [(along * np.exp(1j * course), course) for along in np.arange(1, 9, 0.037)]
    errors = follow(stairs, robots, "heading_error(a, b)")
    assert np.abs(errors).max() < course / 4  # each stair is off by about the course itself


def test_the_place_is_the_nearest_point_of_any_path_that_does_not_turn_back():
    rng = np.random.default_rng(1)
    for _ in range(20):
        points = np.cumsum(rng.uniform(0.02, 1.5) * np.exp(1j * rng.normal(0, 0.1, 60)))
        dense = np.linspace(points[:-1], points[1:], 400).ravel()
        robots = rng.choice(points[15:-15], 10) + rng.normal(0, 0.05, 10) * 1j
        found = follow(points, [(robot, 0) for robot in robots], "abs(cross_track(a, b))")
        assert found[:, 0] == pytest.approx([abs(dense - r).min() for r in robots], abs=2e-3)


def test_a_path_in_the_map_meets_odometry_through_the_transforms():
    sampler = Sampler(config_reading("cross_track(a, b)", inputs=AGELESS))
    sampler.receive("b", posed("odom", (1, 0.5)), 0)
    sampler.receive_transforms(transform("map", "odom", (0, -0.2)), 0)
    problems = []
    for points in ([], [0, math.nan], [3], [0, 0, 3]):
        sampler.receive("a", path(np.array(points, complex)), 0)
        state, _, _, problem = sampler.sample(0)
        problems.append(problem)
    assert "it has 0 poses" in problems[0] and "not a believable number" in problems[1]
    assert problems[2:] == [None, None] and state == pytest.approx([0.3])


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        ("cross_track(b, b)", "robot.inputs.b: the message must be a path"),
        ("nearest(a)", "must be a laser scan"),
        ("distance(b.header, b)", "header must be a pose"),
        ("vector_in(b.pose.pose.orientation, b).x", "must be a vector"),
        ("max(b.pose)", "must be a number, a vector or an array"),
    ],
)
def test_the_types_are_checked_before_any_message(field, complaint):
    nav_msgs = pytest.importorskip("nav_msgs.msg")
    from std_msgs.msg import Float64

    def new(name):
        return {"p/msg/A": nav_msgs.Path, "p/msg/B": nav_msgs.Odometry}.get(name, Float64)()

    reading("cross_track(a, b)", "norm(b.twist.twist.linear)", "yaw(b)").check_fields(new)
    with pytest.raises(InputError, match=re.escape(complaint)):
        config_reading(field).check_fields(new)


def test_a_path_from_its_bytes_is_the_path_from_its_message():
    nav_msgs = pytest.importorskip("nav_msgs.msg")
    from geometry_msgs.msg import PoseStamped
    from rclpy.serialization import serialize_message

    rng = np.random.default_rng(0)
    for count in [1, 1, *rng.integers(2, 30, 30)]:
        sent = nav_msgs.Path(poses=[PoseStamped() for _ in range(count)])
        for part in (sent, *sent.poses):
            part.header.frame_id = "map_of_floor"[: rng.integers(13)]
        for position, turn in ((each.pose.position, each.pose.orientation) for each in sent.poses):
            position.x, position.y, position.z = rng.normal(size=3).tolist()
            turn.x, turn.y, turn.z, turn.w = xyzw(Rotation.random(random_state=rng)).values()
        unpacked = unpacked_path(serialize_message(sent))
        assert unpacked.header.frame_id == sent.header.frame_id
        assert Path.of(unpacked, "") == Path.of(sent, "")
    assert len(unpacked_path(serialize_message(nav_msgs.Path())).poses) == 0
