"""The bridge between the example robot and its PID, which know nothing of us."""

import os
import signal
from itertools import cycle

import pytest
import yaml
from example_robot import EXAMPLE
from geometry_msgs.msg import Wrench
from graph_harness import rows, wait_until
from sensor_msgs.msg import Joy
from std_msgs.msg import String

from prsrl_interfaces.msg import Decision, Observation

TEACHER, LEARNER = Decision.TEACHER, Decision.LEARNER
# The paper's method, with every state known after one short episode.
EAGER = {"method": "prsrl", "theta": 1000, "sigma": 0.02, "tolerance": 10, "steps": 20}


def write_config(lab, max_age_sec=0.6, **robot):
    """The example's, with room for a busy test machine."""
    document = yaml.safe_load((EXAMPLE / "robot.yaml").read_text())
    parameters = document["/**"]["ros__parameters"]
    for source in (*parameters["robot"]["inputs"].values(), parameters["robot"]["teacher"]):
        source["max_age_sec"] = max_age_sec
    parameters["robot"]["inputs"]["depth"]["frozen_after_sec"] = max_age_sec + 0.4
    for action in parameters["robot"]["action"].values():
        action["max_correction"] = 2.0
    parameters["robot"] |= robot
    parameters |= {"record": False, "deadline": 0.9, **EAGER}
    (lab.folder / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    return lab.folder / "robot.yaml"


@pytest.fixture
def robot(lab):
    return lab.script(EXAMPLE / "robot.py", seed=2), lab.script(EXAMPLE / "controller.py")


def arm(probe, decisions):
    wait_until(lambda: probe.switch("arm").success, "arming")
    decisions.until(LEARNER)


def test_it_watches_until_armed_and_disarms_on_each_fault(lab, probe, robot):
    deadman = {"topic": "joy", "button": 1, "max_age_sec": 0.5}
    config = write_config(lab, deadman=deadman, human={"topic": "teleop"})
    joy, push = [Joy(buttons=[0, 1])], Wrench()
    push.force.x, push.force.z, push.torque.y = 4.0, 9.0, 1.5
    probe.repeat(Joy, "joy", lambda: joy[0])
    probe.repeat(Wrench, "teleop", lambda: push)
    decisions, observations = probe.decisions(), probe.listen(Observation, "observation")
    sources, taken = probe.listen(String, "thrust/source"), probe.listen(Wrench, "thrust/applied")
    check = lab.prsrl("check", config)
    run = lab.launch(
        "hardware", config=config, episodes=1000, out="run", nodes="case_base,learner,monitor"
    )
    for line in (
        "/depth (geometry_msgs/msg/PointStamped)",
        "6 state entries",
        "/robot stands behind",
    ):
        assert line in check.succeeds().output
    bridge = lab.launch("hardware", config=config, episodes=1000, nodes="bridge")
    assert {(d.source, d.reason) for d in decisions.next(10)} == {(TEACHER, "shadow")}
    assert "learner" not in {source.data for source in sources}  # its own multiplexer is enough
    assert all(len(observation.advice) == 2 for observation in observations if observation.valid)

    flips = cycle(["none", "jump"])

    def jumps_until_noticed():
        if decisions.next(5)[-1].reason == "bad_input":
            return True
        probe.set("robot", "depth_fault", next(flips))
        return False

    assert probe.set("robot", "message_loss", 0.05).successful
    faults = {"jump": "jumped", "nan": "is not usable", "frozen": "is frozen", "silent": "is stale"}
    for fault, cause in faults.items():
        arm(probe, decisions)
        seen = len(observations)
        probe.set("robot", "depth_fault", fault)
        if fault == "jump":  # a stall can hide one, as the robot might have moved that far
            wait_until(jumps_until_noticed, "a jump to be noticed")
        decisions.until(TEACHER, "bad_input")
        bridge.wait_for(f"disarmed, so the teacher drives: depth {cause}")
        probe.set("robot", "depth_fault", "none")
        assert decisions.sources(5) == {TEACHER}
        assert not all(observation.valid for observation in observations[seen:])
    blind = [row for row in rows(lab.folder / "run") if row["return"] == "nan"]
    assert blind and all("no data in" in row["note"] and "depth" in row["note"] for row in blind)

    for let_go in (Joy(buttons=[0, 0]), None):
        arm(probe, decisions)
        joy[0] = let_go
        decisions.until(TEACHER, "dead_man")
        joy[0] = Joy(buttons=[0, 1])
        assert decisions.sources(5) == {TEACHER}

    arm(probe, decisions)
    os.kill(run.pid, signal.SIGSTOP)  # the launcher on the desk, and not the robot's
    decisions.until(TEACHER, "disarmed")
    os.kill(run.pid, signal.SIGCONT)
    probe.switch("takeover")
    decisions.until(Decision.HUMAN)
    wait_until(lambda: taken[-1] == push, "the person's whole command")
    assert not any(observation.ending == Observation.FAILURE for observation in observations)

    bridge.ctrl_c()
    bridge.wait()
    bridge.assert_clean_exit()
    wait_until(lambda: sources[-1].data == "pid", "the controller to have the robot")


def test_a_finished_run_leaves_the_robot_to_its_controller_and_can_be_evaluated(lab, probe, robot):
    sources = probe.listen(String, "thrust/source")
    lab.launch("hardware", config=write_config(lab), episodes=3, armed=True, out="run").succeeds()
    assert "learner" in {source.data for source in sources}
    wait_until(lambda: sources[-1].data == "pid", "the controller to have the robot")
    assert "armed" not in (lab.folder / "run" / "settings.yaml").read_text()

    run = lab.prsrl("evaluate", "run", "--json", episodes=4, armed=True, out="trial").succeeds()
    log = rows(lab.folder / "trial")
    assert [row["teacher_share"] == "1.0" for row in log] == [True, False, True, False]
    result = yaml.safe_load(run.output.splitlines()[-1])
    assert result["episodes"] == 2
    assert min(result[name] for name in ("return_margin", "teacher_margin", "gain_margin")) > 0
