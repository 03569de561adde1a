"""The bridge between the example robot and its PID, which know nothing of us."""

import os
import signal
import time
from dataclasses import replace
from itertools import pairwise

import pytest
import yaml
from example_robot import EXAMPLE, ExampleRobot, PidTeacher
from geometry_msgs.msg import Wrench
from graph_harness import rows, wait_until
from sensor_msgs.msg import Joy
from std_msgs.msg import String

from prsrl_interfaces.msg import Decision, Observation
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.episode_log import write_rows
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import episodes

TEACHER, LEARNER = Decision.TEACHER, Decision.LEARNER
METHODS = {"guided": {}, "prsrl": {"theta": 3.0, "tolerance": 10.0}}
TRAINED_EPISODES = 20
TRAINED = {}  # each method's checkpoint, made once
MAX_CHANGE = 300 / 20  # the example's rate limit, for one period


def write_config(lab, max_age_sec=0.6, **robot):
    """The example's, with room for a busy test machine."""
    document = yaml.safe_load((EXAMPLE / "robot.yaml").read_text())
    parameters = document["/**"]["ros__parameters"]
    for source in (*parameters["robot"]["inputs"].values(), parameters["robot"]["teacher"]):
        source["max_age_sec"] = max_age_sec
    parameters["robot"]["inputs"]["depth"]["frozen_after_sec"] = max_age_sec + 0.4
    parameters["robot"] |= robot
    parameters |= {"record": False, "deadline": 0.9, "steps": 200}
    (lab.folder / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    return lab.folder / "robot.yaml"


def pretrain(lab, config, method):
    """A run folder from the same vehicle without ROS, so that the learner has something to say."""
    given = {"plant": "hardware", "config": config, "method": method, "out": lab.folder / "run"}
    problem = make_problem(resolve(given | METHODS[method] | {"episodes": TRAINED_EPISODES}))
    problem = replace(problem, plant_factory=lambda _: ExampleRobot(), teacher_source=PidTeacher)
    if method not in TRAINED:
        TRAINED[method] = list(episodes(problem))[-1]
    with open_run(problem) as (folder, _):
        Checkpoints(problem).save(folder.checkpoint, TRAINED[method])
        write_rows(folder.log, TRAINED[method].rows)


@pytest.fixture
def robot(lab):
    return lab.script(EXAMPLE / "robot.py", seed=2), lab.script(EXAMPLE / "controller.py")


def arm(probe, decisions):
    wait_until(lambda: probe.switch("arm").success, "arming")
    decisions.until(LEARNER)


@pytest.mark.parametrize("method", METHODS)
def test_it_watches_until_armed_and_disarms_on_each_fault(lab, probe, robot, method):
    pretrain(lab, write_config(lab), method)
    decisions, observations = probe.decisions(), probe.listen(Observation, "observation")
    drivers, sent = probe.listen(String, "driver"), probe.listen(Wrench, "thrust/learner")
    run = lab.launch("hardware", resume="run", episodes=1000)
    assert {(d.source, d.reason) for d in decisions.next(20)} == {(TEACHER, "shadow")}

    assert probe.set("robot", "message_loss", 0.05).successful
    faults = {"silent": "is stale", "frozen": "is frozen", "nan": "is not usable", "jump": "jumped"}
    for fault, cause in faults.items():
        arm(probe, decisions)
        seen = len(observations)
        probe.set("robot", "depth_fault", fault)
        decisions.until(TEACHER, "bad_input")
        run.wait_for(f"disarmed, so the teacher drives: depth {cause}")
        probe.set("robot", "depth_fault", "none")
        assert decisions.sources(10) == {TEACHER}
        assert not all(observation.valid for observation in observations[seen:])

    arm(probe, decisions)
    os.kill(robot[1].pid, signal.SIGSTOP)
    decisions.until(Decision.FALLBACK)
    wait_until(lambda: (sent[-1].force.x, sent[-1].force.z) == (3.0, 8.0), "the stop command")
    run.wait_for("the teacher is silent on /thrust/pid")
    os.kill(robot[1].pid, signal.SIGCONT)
    assert decisions.until(TEACHER).reason == "teacher_missing"

    assert {message.data for message in drivers} == {"teacher", "learner", "fallback"}
    assert not any(observation.ending == Observation.FAILURE for observation in observations)
    for before, after in pairwise(observations):
        if after.applied_by != Decision.FALLBACK and len(before.applied):
            changes = [abs(a - b) for a, b in zip(after.applied, before.applied, strict=True)]
            assert max(changes) <= MAX_CHANGE + 1e-9


@pytest.mark.parametrize(
    ("method", "ending"), [("guided", "killed"), ("prsrl", "ctrl-c"), ("prsrl", "finished")]
)
def test_the_controller_gets_the_robot_back_and_keeps_it(lab, probe, robot, method, ending):
    pretrain(lab, write_config(lab), method)
    decisions, sources = probe.decisions(), probe.listen(String, "thrust/source")
    total = TRAINED_EPISODES + 1 if ending == "finished" else 1000
    run = lab.launch("hardware", resume="run", episodes=total, armed=True)
    decisions.until(LEARNER)
    wait_until(lambda: sources and sources[-1].data == "learner", "the robot to follow us")
    if ending == "killed":
        for pid in run.family():
            os.kill(pid, signal.SIGKILL)
    elif ending == "ctrl-c":
        run.ctrl_c()
    assert run.wait() == 0 or ending != "finished"
    run.assert_clean_exit()
    time.sleep(0.5)
    seen = len(sources)
    wait_until(lambda: len(sources) > seen + 50, "the robot to go on")
    assert {source.data for source in sources[seen:]} == {"pid"}
    assert "armed" not in (lab.folder / "run" / "settings.yaml").read_text()


def test_the_pid_takes_over_without_a_kick_after_half_a_minute(lab, probe, robot):
    pretrain(lab, write_config(lab, max_age_sec=2.0), "guided")
    decisions, observations = probe.decisions(), probe.listen(Observation, "observation")
    lab.launch("hardware", resume="run", episodes=1000, armed=True)
    decisions.until(LEARNER)
    assert sum(d.source == LEARNER for d in decisions.next(600)) > 300
    probe.switch("arm", on=False)
    seen = len(observations)
    decisions.next(80)
    assert max(max(map(abs, o.state[:2])) for o in observations[seen:]) < 0.25
    assert max(max(map(abs, o.applied)) for o in observations[seen:]) < 50  # never saturated


def test_the_dead_man_button_and_a_persons_commands(lab, probe, robot):
    config = write_config(
        lab, deadman={"topic": "joy", "button": 1, "max_age_sec": 0.5}, human={"topic": "teleop"}
    )
    pretrain(lab, config, "prsrl")
    joy = [Joy(buttons=[0, 0])]
    push = Wrench()
    push.force.x, push.force.z, push.torque.y = 4.0, 9.0, 1.5
    probe.repeat(Joy, "joy", lambda: joy[0])
    probe.repeat(Wrench, "teleop", lambda: push)
    decisions, sent = probe.decisions(), probe.listen(Wrench, "thrust/learner")
    lab.launch("hardware", resume="run", episodes=1000, armed=True)
    assert {d.reason for d in decisions.next(10)} == {"dead_man"}

    for let_go in (Joy(buttons=[0, 0]), None):
        joy[0] = Joy(buttons=[0, 1])
        arm(probe, decisions)
        joy[0] = let_go
        decisions.until(TEACHER, "dead_man")
        joy[0] = Joy(buttons=[0, 1])
        assert decisions.sources(10) == {TEACHER}

    probe.switch("takeover")
    decisions.until(Decision.HUMAN)
    wait_until(lambda: sent[-1] == push, "the person's whole command")


def test_check_reports_on_a_robot_and_finds_a_rival_commander(lab, probe, robot):
    config, sent = write_config(lab), probe.listen(Wrench, "thrust/learner")
    report = lab.prsrl("check", config).succeeds().output
    for line in ("/depth (geometry_msgs/msg/PointStamped)", "6 state entries", "nothing else"):
        assert line in report
    assert not sent

    rival = probe.node.create_publisher(Wrench, "thrust/learner", 1)
    check = lab.prsrl("check", config)
    assert check.wait() == 1
    assert "FAIL /probe commands /thrust/learner" in check.output
    run = lab.launch("hardware", config=config, armed=True)
    run.wait_for("not starting yet: /probe commands /thrust/learner")
    assert not sent

    decisions = probe.decisions()
    probe.node.destroy_publisher(rival)
    run.wait_for("[bridge]: armed")
    probe.node.create_publisher(Wrench, "thrust/learner", 1)
    decisions.until(TEACHER, "rival")


def test_evaluation_alternates_with_the_teacher(lab, robot):
    pretrain(lab, write_config(lab), "guided")
    settings = {"episodes": 4, "steps": 40, "armed": True, "out": "trial"}
    run = lab.prsrl("evaluate", "run", "--json", **settings).succeeds()
    log = rows(lab.folder / "trial")
    assert [row["teacher_share"] == "1.0" for row in log] == [True, False, True, False]
    result = yaml.safe_load(run.output.splitlines()[-1])
    assert result["episodes"] == 2
    assert min(result[name] for name in ("return_margin", "teacher_margin", "gain_margin")) > 0
