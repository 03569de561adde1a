"""Poses and vectors, seen from other frames."""

import math
import re

import numpy as np
import pytest
from poses import AGELESS, header, posed, reading, transform, xyz
from robot_mappings import config_reading, message, sampled
from scipy.spatial.transform import Rotation

from prsrl_ros.errors import InputError
from prsrl_ros.robot import Sampler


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
