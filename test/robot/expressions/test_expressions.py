"""What an expression means, and what is said of a wrong one."""

import math
import pickle
import random
import re
from array import array

import numpy as np
import pytest
from robot_mappings import JOINTS, config_reading, message, rover, sampled

from prsrl_ros.errors import InputError
from prsrl_ros.robot import Sampler


def value(text, **changes):
    sample = sampled(config_reading(text, **changes), a=JOINTS, b=message(data=2.0))
    assert sample.problem is None
    return sample.state[-1]


def scan(ranges, start=-math.pi):
    step = math.tau / len(ranges)
    return message(
        ranges=array("f", ranges), angle_min=start, angle_increment=step, range_min=0.1, range_max=8
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.position[elbow] - 2 * b.data ** 2 / 4", -0.5),
        ("-a.position[arm/joint.2] % 1.5 + a.position['hip'] + a.position[-1]", 2.5),
        ("atan2(b.data, -b.data) / pi + sqrt(abs(a.velocity[1])) + 1e-1", 2.85),
        (
            "clip(b.data, 0, 1) + hypot(a.velocity[0], a.velocity[1]) + degrees(wrap(b.data * pi))",
            6,
        ),
        ("(b.data > 1) + (1 < b.data <= 1.5) + (b.data == 2 and not b.data < 0)", 2),
        ("(0 or b.data) - (b.data and false)", 1),
        ("1 / a.velocity[elbow] if a.velocity[elbow] else -1", -1),
        ("a.velocity[elbow] != 0 and 1 / a.velocity[elbow] > 2", 0),
        ("max(abs(a.velocity)) + min(a.position[1:]) + mean(a.position[:-1])", 1.25),
        ("norm(a.velocity) + sum(a.position * a.velocity) + sum(a.position > 0)", 16.5),
        ("min(b.data, 3, a.position[hip]) + norm(b.data, b.data, 1) + mean(b.data, 4)", 6.5),
        ("max(a.position if b.data > 1 else a.velocity)\n  + 1", 2.5),
    ],
)
def test_an_expression_has_its_value(text, expected):
    assert value(text) == pytest.approx(expected)


def test_constants_and_earlier_entries_have_names():
    constants = {"radius": "5e-2", "track": "8 * radius"}
    first = {"field": "a.velocity[hip] * radius", "setpoint": 0.05, "soft_limits": 9}
    assert value("first / track", constants=constants, state={"first": first}) == pytest.approx(
        0.25
    )


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a.data +", "cannot read 'a.data +'"),
        ("a.data ^ 2", "a ** b"),
        ("a.data − 1", "the character '−'"),
        ("a.data # note", "the character '#'"),
        ("sqr(a.data)", "did you mean 'sqrt'"),
        ("c.data + 1", "unknown input 'c'"),
        ("a.data * radius", "unknown name 'radius'"),
        ("a.data + x", "unknown name 'x'"),
        ("hypot(a.data)", "hypot takes a number, a number"),
        ("a.ranges[1:3]", "must be inside min, max, sum, mean or norm"),
        ("max(3) + a.data", "takes an input's array"),
        ("a.data + 1 / 0", "division by zero"),
        ("a.data + 9 ** 9 ** 9", "overflow"),
        ("a.data + 1e999", "too large"),
        ("2 * pi", "must read an input"),
        ("pose_in(a, b)", "add .x, .y or .z"),
        ("cross_track(a, 3)", "3 stands where a pose is needed"),
        ("rate(a.data, b.data)", "the seconds to smooth it over"),
        ("a.data + 'text'", "not something that an expression can hold"),
        ("__import__('os')", "unknown function '__import__'"),
        ("(lambda: a.data)()", "not something that an expression can hold"),
        ("abs(a.data).__class__", "not something that an expression can hold"),
        ("a.data" + "+1" * 1000, "at most 2,000 characters"),
        ("a.data" + "+1" * 100, "at most 64 operations"),
    ],
)
def test_a_mistake_names_the_entry_and_the_cause(text, complaint):
    with pytest.raises(InputError, match=rf"robot\.state\.x\.field.*{re.escape(complaint)}"):
        config_reading(text)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1 / a.velocity[elbow]", "robot.state.x: (1.0 / a.velocity[elbow]) has no value"),
        ("sqrt(-b.data) > 0", "sqrt((-b.data)) has no value"),
        ("(-b.data) ** 0.5", "has no value"),
        ("b.data * 1e12", "robot.state.x: its value is 2e+12"),
        ("max(a.position[0:7])", "too short, with 3 entries"),
        ("sum(a.position[1:] + a.velocity)", "has no value"),
        ("max(a.name)", "must be a number, a vector or an array"),
        ("abs(a.position)", "position must be a number"),
    ],
)
def test_what_has_no_value_is_a_problem_and_no_failure(text, complaint):
    sample = sampled(config_reading(text), a=JOINTS, b=message(data=2.0))
    assert complaint in sample.problem
    assert (sample.state.tolist(), sample.reward, sample.failed) == ([0], 0, False)


def test_the_nearest_range_in_a_sector_follows_rep_117():
    def nearest(text, ranges, start=-math.pi):
        return sampled(config_reading(text), a=scan(ranges, start), b=JOINTS)

    around = [0.5, math.inf, math.nan, 3.0, math.inf, 0.0, 2.0, 9.0]  # from behind, anticlockwise
    assert nearest("nearest(a)", around).state[0] == 0.5
    assert nearest("nearest(a, -pi / 2, pi / 2)", around).state[0] == 2.0
    assert nearest("nearest(a, -0.1, 1)", around).state[0] == 8.0
    assert nearest("nearest(a, 2, -2)", around).state[0] == 0.5
    assert nearest("nearest(a, -1.6, -0.1)", around, start=0.0).state[0] == 2.0
    assert nearest("min(a.ranges[1:6]) + a.ranges[1]", around).state[0] == 11.0
    assert nearest("nearest(a)", [-math.inf, 1.0]).state[0] == 0.1
    assert "every beam is NaN" in nearest("nearest(a)", [math.nan] * 4).problem
    assert "no beam in that sector" in nearest("nearest(a, 0.1, 0.2)", around).problem
    assert "in radians" in nearest("nearest(a, -30, 30)", around).problem


def test_a_rate_goes_by_the_stamps_of_a_slow_sensor_and_the_short_way_round():
    state = {"speed": {"field": "rate(a.x)", "soft_limits": 9}}
    sampler, rng = Sampler(config_reading("rate(yaw(a.q))", state=state)), random.Random(0)
    samples = []
    for tick in range(40):
        sampler.receive("b", JOINTS, tick / 10)
        if tick % 2 == 0:
            turned = [math.cos(tick / 10), 0, 0, math.sin(tick / 10)]
            header = {"stamp": {"sec": 50 + tick // 10, "nanosec": tick % 10 * 10**8}}
            reading = message(header=header, x=0.3 * tick, q=turned)
            sampler.receive("a", reading, tick / 10 - rng.uniform(0, 0.05))
        samples.append(sampler.sample(tick / 10))
    assert all("second reading" in sample.problem for sample in samples[:2])
    assert np.array([sample.state for sample in samples[2:]]) == pytest.approx(
        np.tile([3, 2], (38, 1))
    )
    sampler.forget()
    sampler.receive("a", message(x=-70.0, q=turned), 4.0)
    assert "second reading" in sampler.sample(4.0).problem


def test_a_smoothed_rate_has_its_time_constant():
    sampler = Sampler(config_reading("rate(a.data, 2)"))
    for tick in range(22):
        for name in "ab":
            sampler.receive(name, message(data=max(tick - 1, 0) / 10), tick / 10)
        rate = sampler.sample(tick / 10).state[0]
    assert rate == pytest.approx(1 - math.exp(-1), abs=0.02)


def test_a_computed_value_may_not_jump_but_for_a_new_goal():
    goal = {"topic": "b", "type": "p/B", "max_age_sec": math.inf}
    config = config_reading("a.data - b.data", entry={"max_jump": 0.5}, inputs={"b": goal})
    sampler, problems = Sampler(config), []
    for tick, (x, target) in enumerate([(0, 0), (0.1, None), (0.2, 5), (3, None), (3, None)]):
        sampler.receive("a", message(data=x), tick / 10)
        if target is not None:
            sampler.receive("b", message(data=target), tick / 10)
        problems.append(sampler.sample(tick / 10).problem)
    assert [bool(problem) for problem in problems] == [False, False, False, True, False]
    assert "robot.state.x: jumped" in problems[3]


def test_each_failure_is_named():
    rules = {"bumped": "b.data > 5", "racing": "x * b.data > 3"}
    sampler = Sampler(config_reading("a.data", entry={"limits": 200, "unit": "m"}, failure=rules))
    causes = []
    for tick, (x, flags) in enumerate([(1, [0]), (0, [6, 0]), (2, [2]), (-300, [0])]):
        sampler.receive("a", message(data=x), tick / 10)
        for flag in flags:
            sampler.receive("b", message(data=flag), tick / 10)
        assert sampler.sample(tick / 10).failed == (tick > 0)
        causes.append(sampler.cause)
    assert causes == [
        "",
        "robot.failure.bumped is true: (b.data > 5.0)",
        "robot.failure.racing is true: ((x * b.data) > 3.0)",
        "x is -300 m, below its limit of -200",
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"entry": {"weight": 2, "target": 0.5}},
        {"reward": "-abs(x) - 0.1 * u ** 2 + (sqrt(x) if x > 0 and u < 0.5 else min(x, u, -1))"},
    ],
)
def test_a_stated_reward_is_the_same_live_and_for_many_steps_at_once(changes):
    config, rng = config_reading("a.data", **changes), np.random.default_rng(0)
    states, actions = rng.uniform(-2, 2, (50, 1)), rng.uniform(-1, 1, (50, 1))
    live = [
        sampled(config, action, a=message(data=float(x)), b=JOINTS).reward
        for (x,), action in zip(states, actions, strict=True)
    ]
    assert config.reward.is_stated and np.ptp(live) > 1
    assert pickle.loads(pickle.dumps(config.reward))(states, actions) == pytest.approx(live)


@pytest.mark.parametrize("reward", ["b.data - x", "-abs(rate(x))"])
def test_a_reward_that_needs_more_than_one_step_is_not_stated(reward):
    assert not config_reading("a.data", reward=reward).reward.is_stated


def test_the_signature_follows_the_meaning_and_not_the_spelling():
    def signature(text, **changes):
        return config_reading(text, **changes).signature["state.x"]

    plain = signature("2*a.position[hip]")
    assert signature("( k ) * a.position[ 'hip' ]", constants={"k": "4 / 2"}) == plain
    assert signature("k * a.position[hip]", constants={"k": 3}) != plain


def test_plain_fields_keep_the_signature_that_saved_runs_have():
    assert rover().signature == {
        "state.x_error": "pose.pose.position.x of odom (nav_msgs/msg/Odometry) minus "
        "pose.position.x of goal (geometry_msgs/msg/PoseStamped)",
        "state.heading_error": "yaw(pose.pose.orientation) of odom (nav_msgs/msg/Odometry) minus "
        "yaw(pose.orientation) of goal (geometry_msgs/msg/PoseStamped), wrapped",
        "state.elbow": "position[elbow] of /arm/joint_states (sensor_msgs/msg/JointState)",
        "action.speed": "linear.x of geometry_msgs/msg/Twist",
        "action.turn": "angular.z of geometry_msgs/msg/Twist",
        "reward": "-2.0 (x_error - 0.0)^2 - 0.1 (elbow - 1.0)^2 - 0.5 (speed - 0.0)^2",
    }
