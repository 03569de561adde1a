"""The graph in lockstep, as real processes over real DDS."""

import os
import signal

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from graph_harness import ROOT, rows, wait_until
from nav_msgs.msg import Odometry
from odd_teachers import named
from visualization_msgs.msg import MarkerArray

from prsrl_interfaces.msg import Event
from prsrl_ros.nodes import topics
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

NODES = ["plant", "teacher", "case_base", "learner", "monitor"]
SHORT = {"method": "prsrl", "episodes": 3, "steps": 60, "seed": 4}
ENDLESS = {"method": "prsrl", "episodes": 100_000, "steps": 100}


def trained(folder, **settings):
    return rows(train(resolve(settings | {"out": folder / "trained"})).path)


@pytest.mark.parametrize(
    "settings",
    [
        {"plant": "helicopter", "method": "guided", "episodes": 4, "steps": 200},
        {"plant": "helicopter", **SHORT, "steps": 300, "teacher": named("Integrating")},
        {"plant": "business", "method": "guided", "episodes": 6},
    ],
    ids=["guided", "teacher with memory", "business"],
)
def test_the_graph_gives_the_episodes_of_one_process(lab, settings):
    run = lab.launch(**settings, out="run")
    expected = trained(lab.folder, **settings)
    run.succeeds()
    assert rows(lab.folder / "run") == expected
    assert float(expected[-1]["learner_share"]) > 0
    assert "0 failures" in run.output


def test_two_runs_in_one_domain_do_not_touch_each_other(lab):
    seeds = {"a": 1, "deep/b": 2}
    runs = [lab.launch(**SHORT | {"seed": s}, namespace=n, out=n) for n, s in seeds.items()]
    for run, (name, seed) in zip(runs, seeds.items(), strict=True):
        run.succeeds()
        folder = lab.folder / name
        assert rows(folder) == trained(folder, **SHORT | {"seed": seed})


def test_a_second_run_in_one_namespace_is_refused_and_the_first_goes_on(lab):
    first = lab.launch(**ENDLESS, out="first")
    first.wait_for("episode 1/")
    second = lab.launch(**SHORT, out="second")
    assert second.wait() == 2 and not (lab.folder / "second").exists()
    assert "another run is using" in second.output
    done = len(rows(lab.folder / "first"))
    wait_until(lambda: len(rows(lab.folder / "first")) > done, "another episode")


@pytest.mark.parametrize("late", NODES)
def test_a_node_that_starts_late_changes_nothing(lab, probe, late):
    others = [lab.node(name, **SHORT, out="run") for name in NODES if name != late]
    wait_until(lambda: {*NODES} - {late} <= {*probe.node.get_node_names()}, "the other nodes")
    wait_until(lambda: any("waiting for" in node.output for node in others), "a reminder")
    for node in [lab.node(late, **SHORT, out="run"), *others]:
        node.succeeds()
    assert rows(lab.folder / "run") == trained(lab.folder, **SHORT)


@pytest.mark.parametrize(
    ("victim", "number", "cause"),
    [
        ("case_base", signal.SIGKILL, "the case_base node was killed by SIGKILL"),
        ("learner", signal.SIGTERM, "the learner node was stopped before the run was finished"),
        ("teacher", signal.SIGSTOP, "waiting for the teacher to answer"),
    ],
)
def test_a_dead_or_frozen_node_ends_the_run_with_the_cause(lab, victim, number, cause):
    run = lab.launch(**ENDLESS, timeout_sec=8)
    run.wait_for("episode 2/")
    os.kill(run.node(victim), number)
    assert run.wait() == 1
    assert cause in run.output
    run.assert_clean_exit()


def test_a_teacher_that_gives_nan_ends_the_run_before_the_plant_moves(lab):
    run = lab.launch(**SHORT, teacher=named("nan"), out="run")
    assert run.wait() == 1
    assert "'elevator' in the teacher's action is nan" in run.output
    assert rows(lab.folder / "run") == []
    run.assert_clean_exit()


def test_the_monitor_counts_a_crash_on_the_last_step_and_stops_at_the_limit(lab):
    settings = {"method": "teacher", "teacher": named("crashing"), "episodes": 1}
    steps = trained(lab.folder, **settings)[0]["steps"]
    run = lab.launch(**settings | {"episodes": 9}, steps=steps, max_failures=1, out="run")
    assert run.wait() == 1
    (row,) = rows(lab.folder / "run")
    assert (row["failed"], row["steps"]) == ("1", steps)
    assert float(row["return"]) > -1000  # no penalty: the last step's reward is 0
    assert "stopped at max_failures" in run.output


@pytest.mark.parametrize("moment", ["start-up", "mid-episode"])
def test_ctrl_c_leaves_no_traceback_and_no_process(lab, moment):
    run = lab.launch(**ENDLESS)
    run.node("monitor")
    if moment == "mid-episode":
        run.wait_for("episode 2/")
    run.ctrl_c()
    assert run.wait() == 130
    run.assert_clean_exit()


def test_nodes_do_not_outlive_a_killed_launcher(lab):
    run = lab.launch(**ENDLESS)
    run.wait_for("episode 1/")
    assert len(run.family()) >= 1 + len(NODES)
    run.signal(signal.SIGKILL)
    run.assert_clean_exit()


def test_the_helicopter_learns_with_an_outside_teacher(lab):
    lab.script(ROOT / "examples" / "outside_teacher.py")
    run = lab.launch(teacher="service:advise_hover", episodes=9, steps=300, out="run").succeeds()
    returns = [float(row["return"]) for row in rows(lab.folder / "run")]
    assert returns[-1] > 0.7 * returns[0]
    assert "prsrl_teacher" not in run.output


def test_a_node_reads_numbers_alike_from_a_file_and_from_arguments(lab, probe):
    (lab.folder / "p.yaml").write_text(
        "/lab/learner:\n  ros__parameters:\n    sigma: 9e-3\n    theta: 5\n    k: 2\n"
    )
    file = ["--params-file", "p.yaml", "-r", "__ns:=/lab"]
    lab.node("learner", *file, k=6, alpha="9e-3", wind="[0, 0.5]", scales=[1] * 12)
    values = [probe.get("/lab/learner", name) for name in ("sigma", "alpha", "theta", "k")]
    assert values == [0.009, 0.009, 5.0, 6.0]
    assert all(isinstance(value, float) for value in values)
    assert probe.get("/lab/learner", "scales") == [1.0] * 12


def test_a_run_shows_itself_to_diagnostics_and_rviz(lab, probe):
    reports = probe.listen(DiagnosticArray, "/diagnostics")
    events = probe.listen(Event, "events", qos=topics.EVENTS.qos())
    poses = probe.listen(Odometry, "odom", qos=1)
    markers = probe.listen(MarkerArray, "markers", qos=1)
    lab.launch(**ENDLESS | {"method": "teacher"}, teacher=named("crashing"))
    wait_until(lambda: reports and "failures" in reports[-1].status[0].message, "a warning")
    figures = {pair.key: pair.value for pair in reports[-1].status[0].values}
    assert int(figures["failures"]) > 0
    wait_until(lambda: events and "failure in episode" in reports[-1].status[0].message, "a cause")
    assert (events[0].kind, events[0].warning) == ("failure", True) and "limit" in events[0].reason
    assert reports[-1].status[0].level == DiagnosticStatus.WARN
    wait_until(lambda: markers and any(p.pose.pose.position.z < -0.5 for p in poses), "a fall")
    assert (poses[0].header.frame_id, poses[0].child_frame_id) == ("map", "base_link")
