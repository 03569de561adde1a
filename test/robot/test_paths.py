"""A robot's place on a planned path."""

import math

import numpy as np
import pytest
from poses import AGELESS, header, posed, reading, transform, xyzw
from robot_mappings import config_reading, message
from scipy.spatial.transform import Rotation

from prsrl_ros.robot import Sampler
from prsrl_ros.robot.paths import Path, unpacked_path


def path(points, frame="map"):
    return message(header=header(frame), poses=[posed("", (p.real, p.imag)) for p in points])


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
