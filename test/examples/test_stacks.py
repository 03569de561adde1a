"""The recipes' stand-ins without a graph, seen through the recipes' own configs."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
from fast_run import FastRun
from recipes import NAMES, Recipe
from ruled_base import RULE, SLOW, speeds_near_people

from prsrl_ros.learning.experience import Source
from prsrl_ros.robot import Sampler


@pytest.mark.parametrize("name", NAMES)
def test_the_config_sees_the_true_tracking_error_of_a_controller_that_never_fails(name):
    if name == "control_arm":
        pytest.importorskip("mujoco")
    recipe = Recipe(name)
    config, robot = recipe.config, recipe.stand_in(seed=3)
    sampler, inputs = Sampler(config), {source.topic: n for n, source in config.inputs.items()}
    weighted, seen, true = [entry.weight > 0 for entry in config.state], [], []
    for _ in range(round(50 * config.rate_hz)):
        for topic, message in recipe.alone(robot, config.spec.period_sec):
            if topic in inputs:
                sampler.receive(inputs[topic], message, robot.time_sec)
            elif topic == "/tf":
                sampler.receive_transforms(message, robot.time_sec)
        sample = sampler.sample(robot.time_sec)
        assert not sample.failed
        if not sample.problem and (error := robot.tracking_error()) is not None:
            seen.append(np.linalg.norm(sample.state[weighted]))
            true.append(abs(error))
    assert len(seen) > 10 * config.rate_hz
    assert np.mean(seen) == pytest.approx(np.mean(true), rel=0.25)


def test_the_base_ends_each_goal_with_one_zero_and_waits_for_people():
    recipe = Recipe("nav2_base")
    robot, topic = recipe.stand_in(), recipe.config.teacher.topic
    sent = [(robot.time_sec, m.twist.linear.x) for t, m in recipe.alone(robot, 60) if t == topic]
    times, speeds = np.transpose(sent)
    (silences,) = np.nonzero(np.diff(times) > 0.5)
    assert len(silences) >= 3 and robot.halts == 1
    assert not speeds[silences].any() and speeds[silences - 1].all()


def test_an_input_that_rests_with_the_controller_does_not_disarm(tmp_path):
    pytest.importorskip("mujoco")
    text = (
        Recipe("control_arm").file.read_text().replace("max_age_sec: 0.3\n", "max_age_sec: 0.1\n")
    )
    (tmp_path / "arm.yaml").write_text(text)
    recipe = Recipe("control_arm", tmp_path / "arm.yaml")
    assert recipe.config.inputs["target"].max_age_sec < recipe.config.teacher.max_age_sec
    run = FastRun(recipe, recipe.stand_in(), method="teacher", steps=600)
    run.go_on(27)
    assert run.arbiter.armed and "idle" in {verdict.reason for verdict in run.verdicts}
    assert run.checkpoint.rows[0].total_reward < 0


def test_the_base_does_twenty_goals_on_one_arming_whatever_the_learner_tries():
    recipe = Recipe("nav2_base")
    robot = recipe.stand_in(seed=2)
    run = FastRun(recipe, robot, method="prsrl", theta=100, sigma=0.2, tolerance=1e3, episodes=100)
    while robot.goals < 20 and robot.time_sec < 500:
        run.go_on(1)
    waiting = [v for v in run.verdicts if v.reason in ("idle", "teacher_stops")]
    assert robot.goals == 20 and robot.halts == 6 and run.arbiter.armed
    assert len(waiting) > 500 and not any(verdict.action.any() for verdict in waiting)
    assert sum(verdict.source is Source.LEARNER for verdict in run.verdicts) > 2000
    assert sum(row.steps for row in run.checkpoint.rows) < len(run.verdicts) - 500


def test_the_learner_slows_down_near_a_person_when_a_rule_says_so(tmp_path):
    wild = {"method": "prsrl", "theta": 100, "sigma": 0.3, "tolerance": 1e3}
    run, speeds = speeds_near_people(tmp_path, 2, 55, rules=RULE, **wild)
    assert len(speeds) > 20 and max(speeds) == SLOW
    assert (Source.LEARNER, "rule:slow_down") in {(v.source, v.reason) for v in run.verdicts}
