import math

import numpy as np
import pytest
from robot_mappings import REMOVED, config_reading, message, rover, sampled

from prsrl_ros.robot import Sampler


def pose(x=0.0, yaw=0.0):
    orientation = {"x": 0.0, "y": 0.0, "z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    return {"position": {"x": x}, "orientation": orientation}


class Rig:
    """A sampler at 10 Hz whose sensors publish just before each sample, unless told otherwise."""

    def __init__(self, changes=None):
        self.sampler, self.now = Sampler(rover(changes)), 100.0
        self.send("goal", pose=pose())

    def send(self, name, /, **fields):
        self.sampler.receive(name, message(**fields), self.now)

    def tick(self, x=0.0, yaw=0.0, elbow=1.0, stamp=None, applied=None, silent=()):
        self.now += 0.1
        header = {"stamp": {"sec": round(self.now * 10) if stamp is None else stamp, "nanosec": 0}}
        if "odom" not in silent:
            self.send("odom", header=header, pose={"pose": pose(x, yaw)})
        if "joints" not in silent:
            self.send("joints", name=["wrist", "elbow"], position=[9.0, elbow])
        return self.sampler.sample(self.now + 0.001, applied)


def test_errors_are_taken_against_the_setpoint_and_angles_the_short_way_round():
    rig = Rig()
    rig.send("goal", pose=pose(1.0, -3.0))
    state, reward, failed, problem = rig.tick(1.5, 3.0, elbow=0.0, applied=np.array([0.4, 1.0]))
    assert state == pytest.approx([0.5, 6.0 - math.tau, 0.0])
    assert reward == pytest.approx(-2 * 0.5**2 - 0.1 * 1.0**2 - 0.5 * 0.4**2)
    assert (failed, problem) == (False, None)


def test_every_missing_input_is_named():
    sample = Rig().tick(silent=("odom", "joints"))
    assert "odom is missing" in sample.problem and "/arm/joint_states is missing" in sample.problem
    assert (sample.state.tolist(), sample.failed) == ([0, 0, 0], False)


def test_a_silent_sensor_goes_stale_and_recovers():
    rig = Rig()
    rig.tick(x=0.2)
    samples = [rig.tick(silent=["odom"]) for _ in range(3)]
    assert [sample.problem is None for sample in samples] == [True, True, False]
    assert samples[-1].problem.startswith("odom is stale")
    assert (samples[-1].state[0], samples[-1].reward) == (0.2, 0)
    assert rig.tick().problem is None


@pytest.mark.parametrize(
    ("changes", "stamp", "frozen"),
    [({}, 7, True), ({}, 0, False), ({"inputs.odom.check_stamp": False}, 7, False)],
)
def test_a_repeated_stamp_means_frozen(changes, stamp, frozen):
    rig = Rig(changes)
    problem = [rig.tick(stamp=stamp) for _ in range(5)][-1].problem
    assert problem.startswith("odom is frozen") if frozen else problem is None


def test_a_setpoint_may_repeat_its_stamp():
    rig = Rig({"inputs.goal.max_age_sec": 0.2})
    for goal in range(5):
        rig.send("goal", header={"stamp": {"sec": 7, "nanosec": 0}}, pose=pose(goal / 10))
        sample = rig.tick()
    assert (sample.state[0], sample.problem) == (-0.4, None)


def test_repeated_values_mean_frozen_if_asked():
    rig = Rig({"inputs.joints.frozen_after_sec": 0.25})
    problems = [rig.tick(elbow=elbow).problem for elbow in (1.0, 1.1, 1.1, 1.1, 1.1, 1.2)]
    assert [bool(problem) for problem in problems] == [False] * 4 + [True, False]
    assert "/arm/joint_states is frozen" in problems[4]


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e9, -1e300, "3", None])
def test_a_bad_reading_is_named_and_is_no_failure(value):
    rig = Rig()
    rig.tick(elbow=0.7)
    sample = rig.tick(elbow=value)
    assert "/arm/joint_states" in sample.problem and "position[elbow]" in sample.problem
    assert (sample.state[2], sample.reward, sample.failed) == (0.7, 0, False)
    assert rig.tick().problem is None


def test_a_good_reading_beyond_its_limit_is_a_failure_whatever_the_other_inputs_do():
    assert [Rig().tick(elbow=elbow).failed for elbow in (-50, 2.0, 2.01)] == [False, False, True]
    assert Rig().tick(x=math.nan, elbow=2.5).failed


def test_a_spike_is_no_failure_however_long_it_is_the_latest_message():
    rig = Rig()
    rig.tick(x=0.1)
    samples = [rig.tick(x=40.0, yaw=0.2), rig.tick(silent=["odom"]), rig.tick(x=0.1)]
    for sample in samples:
        assert "odom jumped: pose.pose.position.x" in sample.problem
        assert (sample.state[:2].tolist(), sample.failed) == ([0.1, 0.0], False)
    assert rig.tick(x=0.1).problem is None


def test_a_jump_that_lasts_is_believed():
    rig = Rig()
    samples = [rig.tick(x) for x in (0.0, 1.0, 1.0)]
    assert [(bool(s.problem), s.state[0]) for s in samples] == [(False, 0), (True, 0), (False, 1)]


def test_new_goals_lost_messages_and_passing_pi_are_no_jumps():
    rig = Rig()
    rig.tick(yaw=3.1)
    rig.send("goal", pose=pose(2.0, 1.0))
    assert rig.tick(yaw=-3.1).problem is None
    rig.tick(silent=["odom"])
    assert rig.tick(x=0.9, yaw=-3.1).problem is None


def test_after_a_reset_old_readings_are_forgotten_but_the_goal_is_not():
    rig = Rig()
    rig.tick(x=2.9, elbow=2.5)
    rig.sampler.forget()
    assert not rig.tick(silent=["joints"]).failed
    assert rig.tick().problem is None


def test_a_clock_that_jumps_back_does_not_make_old_messages_fresh():
    rig = Rig()
    rig.tick()
    rig.now -= 1.0
    problems = [rig.tick(silent=["odom"]).problem for _ in range(12)]
    assert "clock has jumped back" in problems[0] and all(problems)
    assert rig.tick().problem is None


def test_reward_and_failure_can_come_from_topics_and_a_brief_failure_is_not_missed():
    rig = Rig(
        {
            "inputs.judge": {"topic": "judge", "type": "my_msgs/Verdict"},
            "reward": "judge.score",
            "failure": "judge.crashed",
            "state.elbow.target": REMOVED,
            **{f"{e}.weight": REMOVED for e in ("state.elbow", "state.x_error", "action.speed")},
        }
    )
    results = []
    for flags in ([False], [True, False], [False], [math.nan], [True], []):
        for flag in flags:
            rig.send("judge", score=4.5, crashed=flag)
        results.append(rig.tick()[1:3])
    assert [failed for _, failed in results] == [False, True, False, False, True, True]
    assert [reward for reward, _ in results] == [4.5, 4.5, 4.5, 0, 4.5, 4.5]


def test_whatever_arrives_samples_are_finite_and_bad_readings_never_fail():
    rng, rig = np.random.default_rng(0), Rig()
    junk = [math.nan, math.inf, 1e9, -1e200, 0.0, 0.1, 0.2, 0.3]
    usable = 0
    for _ in range(2000):
        x, elbow = rng.choice(junk, 2)
        silent = [name for name in ("odom", "joints") if rng.random() < 0.3]
        sample = rig.tick(x, elbow=elbow, silent=silent)
        assert np.abs([*sample.state, sample.reward]).max() < 1 and not sample.failed
        usable += sample.problem is None
    assert 300 < usable < 700


def test_drivers_may_share_a_topic_and_each_joint_has_its_own_age():
    rig = Rig({"state.finger": {"field": "joints.position[finger]"}})
    assert "is missing position[finger]: unknown joint" in rig.tick().problem
    problems = []
    for tick in range(12):
        rig.send("joints", name=["wheel"], position=[math.nan])
        if tick < 4:
            rig.send("joints", name=["finger"], position=[0.25])
        sample = rig.tick(elbow=tick / 10)
        problems.append(sample.problem)
        assert sample.problem or sample.state[2:].tolist() == [tick / 10, 0.25]
    assert problems[:7] == [None] * 7 and "no message with position[finger]" in problems[-1]
    assert len(rig.sampler.senders("joints")) == 3 and rig.sampler.faulty == {"joints"}


def test_joints_are_found_under_dof_names_and_by_their_own_names():
    config = config_reading("a.values[elbow] + b.dof_states[elbow].error")
    states = [message(name="hip", error=9.0), message(name="elbow", error=0.5)]
    command = message(dof_names=["elbow", "hip"], values=[2.0, 9.0])
    assert sampled(config, a=command, b=message(dof_states=states)).state == [2.5]


def test_a_px4_message_that_repeats_its_timestamp_is_frozen():
    source = {"topic": "a", "type": "px4_msgs/VehicleOdometry"}
    sampler = Sampler(config_reading("a.x", inputs={"a": source}))
    for tick in range(5):
        for name in "ab":
            sampler.receive(name, message(timestamp=1_700_000_000_000_000, x=1.0), tick / 10)
    assert "a is frozen" in sampler.sample(0.4).problem
