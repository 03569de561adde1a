"""The helicopter in real time, with its nodes killed and frozen."""

import os
import signal

import numpy as np
import pytest
from graph_harness import rows, wait_until
from odd_teachers import named
from std_msgs.msg import Float64MultiArray

from prsrl_interfaces.msg import Command, Decision, Observation
from prsrl_ros.plants import helicopter_teacher
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

TEACHER, LEARNER = Decision.TEACHER, Decision.LEARNER
TRAINED_EPISODES = 6
STOP = [0.0, 0.0, 0.0, 0.2327]


@pytest.fixture
def flight(request, lab, probe):
    """A run that has learned a little, going on in real time with the learner at the sticks."""
    start = {"method": request.param, "episodes": TRAINED_EPISODES, "steps": 150}
    train(resolve(start | {"out": lab.folder / "run", "teacher": named("on_cue")}))
    decisions = probe.decisions()
    run = lab.launch(resume="run", episodes=10_000, realtime=True, rate_hz=25, deadline=0.9)
    decisions.until(LEARNER)
    return run, decisions


def assert_every_period_had_a_command(decisions):
    for before, after in zip(decisions.all, decisions.all[1:], strict=False):
        assert (after.episode, after.step) in (
            (before.episode, before.step + 1),
            (before.episode + 1, 0),
        )


@pytest.mark.parametrize("flight", ["guided"], indirect=True)
def test_the_teacher_drives_while_the_case_base_or_the_learner_is_down(lab, flight):
    run, decisions = flight
    for name in ("case_base", "learner"):
        pid = run.node(name)
        os.kill(pid, signal.SIGSTOP)
        assert LEARNER not in decisions.sources(30)
        assert decisions.until(TEACHER, "learner_late")
        os.kill(pid, signal.SIGCONT)
        decisions.until(LEARNER)

        os.kill(pid, signal.SIGKILL)
        assert LEARNER not in decisions.sources(15, skip=2)
        run.wait_for(f"the {name} node was killed by SIGKILL; restarting it")
        decisions.until(LEARNER)

    done = len(rows(lab.folder / "run"))
    wait_until(lambda: len(rows(lab.folder / "run")) > done, "another episode")
    log = rows(lab.folder / "run")
    assert [int(row["episode"]) for row in log] == list(range(1, len(log) + 1))
    assert int(log[-1]["cases"]) >= int(log[TRAINED_EPISODES - 1]["cases"])
    assert_every_period_had_a_command(decisions)
    run.ctrl_c()
    run.wait()
    run.assert_clean_exit()


@pytest.mark.parametrize("flight", ["prsrl"], indirect=True)
def test_without_a_teacher_there_is_the_stop_command_and_no_exploration(lab, probe, flight):
    run, decisions = flight
    observations = probe.listen(Observation, "observation")
    cue = lab.folder / "cue"

    def stops(cause):
        decisions.until(Decision.FALLBACK, "teacher_missing")
        assert LEARNER not in decisions.sources(8, skip=0)
        run.wait_for(cause)

    def recovers():
        decisions.until(TEACHER)
        wait_until(lambda: probe.switch("arm").success, "arming")
        decisions.until(LEARNER)

    for fault, cause in (("raising", "out of order"), ("huge", "'rudder' in the teacher's action")):
        cue.write_text(fault)
        stops(cause)
        assert not probe.switch("arm").success
        cue.unlink()
        recovers()

    pid = run.node("teacher")
    os.kill(pid, signal.SIGSTOP)
    stops("the teacher is silent on /advise")
    os.kill(pid, signal.SIGCONT)
    recovers()
    os.kill(pid, signal.SIGKILL)
    stops("the teacher node was killed by SIGKILL")
    recovers()

    stopped = [o for o in observations if o.applied_by == Decision.FALLBACK]
    assert stopped
    assert all(list(o.applied) == STOP and not o.valid for o in stopped)
    assert_every_period_had_a_command(decisions)


@pytest.mark.parametrize("flight", ["prsrl"], indirect=True)
def test_a_person_pauses_retunes_saves_and_takes_over(lab, probe, flight):
    _, decisions = flight
    assert probe.trigger("pause").success
    assert {d.reason for d in decisions.next(5, skip=3)} <= {"paused", "teacher_missing"}
    assert probe.trigger("resume").success

    assert not probe.set("learner", "sigma", -1.0).successful
    assert not probe.set("learner", "theta", 1.0).successful
    assert probe.set("learner", "k", "1e-6").successful
    risks = [d.risk for d in decisions.next(10, skip=3) if np.isfinite(d.distance)]
    assert risks == pytest.approx([0.731] * len(risks), abs=1e-3)  # a flat sigmoid
    assert risks

    saved = probe.trigger("save")
    assert len(rows(saved.message)) >= TRAINED_EPISODES
    lab.prsrl("evaluate", saved.message, episodes=1).succeeds()

    probe.repeat(Float64MultiArray, "human_command", lambda: Float64MultiArray(data=STOP))
    assert probe.switch("takeover").success
    decisions.until(Decision.HUMAN)
    assert not probe.switch("arm").success
    assert probe.switch("takeover", on=False).success
    assert {d.reason for d in decisions.next(10, skip=3)} == {"takeover"}
    assert probe.switch("arm").success
    decisions.until(LEARNER)


def test_a_controller_on_a_topic_teaches_a_simulated_plant(lab, probe):
    commands = probe.node.create_publisher(Float64MultiArray, "teacher_command", 1)

    def control(state):
        commands.publish(Float64MultiArray(data=helicopter_teacher(np.array(state.data)).tolist()))

    probe.node.create_subscription(Float64MultiArray, "state", control, 1)
    advice = probe.listen(Command, "advice")
    settings = {"method": "prsrl", "episodes": 3, "steps": 40, "theta": 1.0, "wind": "none"}
    lab.launch(**settings, teacher="topic", realtime=True, rate_hz=20, out="run").succeeds()
    log = rows(lab.folder / "run")
    assert [row["failed"] for row in log] == ["0"] * 3
    assert float(log[-1]["learner_share"]) > 0
    assert len(advice) > 60
