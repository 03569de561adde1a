"""The real `ros2 launch`, which needs help to fail, to refuse a typo and to leave no orphan."""

import os
import signal
import sys

import pytest
from example_robot import EXAMPLE
from graph_harness import require_launch, rows, wait_until, words
from std_msgs.msg import String

from prsrl_interfaces.msg import Decision

require_launch()

ENDLESS = {"episodes": 100_000, "steps": 50, "method": "prsrl"}


def ros2_launch(lab, plant="helicopter", **settings):
    return lab.start("ros2", "launch", "prsrl_ros", f"{plant}.launch.py", *words(**settings))


def test_one_seed_gives_the_same_episodes_by_all_three_commands(lab):
    (lab.folder / "p.yaml").write_text("/**:\n  ros__parameters:\n    sigma: 9e-3\n    k: 2\n")
    settings = {"config": "p.yaml", "k": 6, "episodes": 4, "steps": 300, "seed": 3}
    runs = {
        "a": ros2_launch(lab, **settings, namespace="a", out="a"),
        "b": lab.launch(**settings, namespace="b", out="b"),
        "c": lab.prsrl("train", "helicopter", **settings, out="c"),
    }
    for run in runs.values():
        run.succeeds()
    first, *others = (rows(lab.folder / out) for out in runs)
    assert others == [first, first]
    assert float(first[-1]["learner_share"]) > 0


def test_a_misspelt_argument_is_refused(lab):
    run = ros2_launch(lab, sigam=0.1)
    assert run.wait() != 0
    assert "did you mean 'sigma'?" in run.output
    assert not (lab.folder / "runs").exists()


def test_a_dead_node_fails_the_launch(lab):
    run = ros2_launch(lab, **ENDLESS)
    run.wait_for("episode 1/")
    os.kill(run.node("learner"), signal.SIGKILL)
    assert run.wait() != 0
    assert "the learner node was killed by SIGKILL" in run.output
    run.assert_clean_exit()


@pytest.mark.parametrize("how", ["ctrl-c", "ctrl-c at start-up", "sigterm"])
def test_stopping_leaves_no_traceback_no_process_and_a_run_that_loads(lab, how):
    run = ros2_launch(lab, **ENDLESS, out="run")
    run.node("monitor")
    if how != "ctrl-c at start-up":
        run.wait_for("episode 2/")
    if how == "sigterm":
        run.signal(signal.SIGTERM)
    else:
        run.ctrl_c()
    run.wait()
    run.assert_clean_exit()
    lab.prsrl("evaluate", "run", episodes=1).succeeds()


def test_on_hardware_a_dead_node_is_restarted(lab, probe):
    lab.script(EXAMPLE / "robot.py")
    lab.script(EXAMPLE / "controller.py")
    decisions = probe.decisions()
    run = ros2_launch(lab, "hardware", config=EXAMPLE / "robot.yaml", steps=40, out="run")
    decisions.until(Decision.TEACHER, "shadow")
    os.kill(run.node("case_base"), signal.SIGKILL)
    run.wait_for("restarting it")
    run.wait_for(f"episode {len(rows(lab.folder / 'run')) + 3}/")
    assert run.node("case_base")
    run.ctrl_c()
    run.wait()
    run.assert_clean_exit()


@pytest.mark.parametrize("ending", ["finished", "bridge killed"])
def test_a_launch_file_that_includes_ours_keeps_its_controller(lab, probe, ending):
    episodes = 1 if ending == "finished" else 1000
    (lab.folder / "robot.launch.xml").write_text(f"""
        <launch>
          <executable cmd="{sys.executable} {EXAMPLE / "robot.py"}"/>
          <executable cmd="{sys.executable} {EXAMPLE / "controller.py"}"/>
          <include file="$(find-pkg-share prsrl_ros)/launch/hardware.launch.py">
            <arg name="config" value="{EXAMPLE / "robot.yaml"}"/>
            <arg name="steps" value="20"/>
            <arg name="episodes" value="{episodes}"/>
          </include>
          <arg name="namespace" default="later"/>
          <push-ros-namespace namespace="$(var namespace)"/>
          <log message="our own namespace is $(var namespace)"/>
        </launch>""")
    sources = probe.listen(String, "thrust/source")
    run = lab.start("ros2", "launch", "robot.launch.xml")
    run.wait_for("our own namespace is later")
    run.wait_for("episode 1/")
    if ending == "bridge killed":
        os.kill(run.node("bridge"), signal.SIGKILL)
    run.wait_for("Saved in")
    seen = len(sources)
    wait_until(lambda: len(sources) > seen + 100, "the robot to go on")
    assert {source.data for source in sources[seen + 25 :]} == {"pid"}
