"""Each recipe wired up as its page says, with corrections that the stand-in must take."""

from itertools import pairwise

import numpy as np
import pytest
from graph_harness import wait_until
from rclpy.qos import QoSProfile, ReliabilityPolicy
from recipes import Recipe

from prsrl_interfaces.msg import Decision, Observation
from prsrl_ros.nodes.inputs import message_type

# The paper's method, with every state known after one short episode.
EAGER = {"method": "prsrl", "theta": 1e6, "tolerance": 1e3, "steps": 15, "episodes": 1000}
BEST_EFFORT = QoSProfile(depth=400, reliability=ReliabilityPolicy.BEST_EFFORT)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("nav2_base", {"stamped": False}), ("control_arm", {}), ("mavros_drone", {})],
)
def test_the_checks_pass_and_the_stand_in_gets_bounded_corrections(lab, probe, name, parameters):
    if name == "control_arm":
        pytest.importorskip("mujoco")
    recipe, config = Recipe(name), lab.folder / "robot.yaml"
    text = recipe.file.read_text().replace("max_age_sec: 0.3", "max_age_sec: 1.0")
    if parameters:  # Jazzy's Nav2
        text = text.replace("TwistStamped", "Twist").replace("field: twist.", "field: ")
    config.write_text(text)
    observations = probe.listen(Observation, "observation")
    kind = message_type(Recipe(name, config).config.command.type)
    advised = probe.listen(kind, recipe.config.teacher.topic, BEST_EFFORT)
    robot = Recipe(name, config).start(lab, **parameters)
    run = lab.launch("hardware", config=config, armed=True, record=False, deadline=0.9, **EAGER)

    def corrections():
        return [
            [abs(a - b) for a, b in zip(after.applied, before.advice, strict=True)]
            for before, after in pairwise(list(observations))
            if after.applied_by == Decision.LEARNER and after.valid and after.step
        ]

    run.wait_for("[bridge]: armed")
    wait_until(lambda: len(corrections()) > 10, "the learner's steps")
    assert max(map(max, corrections())) > 0
    assert "nothing stands behind us" not in run.output
    if not recipe.config.applied:  # which lags behind the advice
        applied = [o.applied for o in list(observations) if o.applied_by == Decision.LEARNER]
        heard = len(advised)
        wait_until(lambda: len(advised) > heard, "the advice")
        advice = np.array([recipe.config.read_action(message) for message in list(advised)])
        most = np.array([entry.max_correction for entry in recipe.config.action]) + 1e-9
        assert all((abs(advice - action) <= most).all(axis=1).any() for action in applied[-10:])
    robot.ctrl_c()
    robot.succeeds()
