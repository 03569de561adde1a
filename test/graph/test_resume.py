"""Stopping and resuming the graph, as real processes over real DDS."""

import signal

import numpy as np
import pytest
from cart import cart_settings, drive
from graph_harness import rows, wait_until
from recorded_runs import assert_bag_matches_log, contents, decoded, kill, saved_episode, trained

from prsrl_ros.learning.methods import METHODS
from prsrl_ros.runs.bags.reader import open_bag
from prsrl_ros.runs.checkpoint import read_checkpoint
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train

STOPPED = {"method": "prsrl", "steps": 200, "seed": 3}


def assert_same_run(folder, whole):
    for name in ("episodes.csv", "events.csv"):
        assert (folder / name).read_bytes() == (whole / name).read_bytes()
    np.testing.assert_equal(*(read_checkpoint(run / "checkpoint.npz") for run in (folder, whole)))


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {STOPPED["method"]}))
def test_a_run_passes_between_one_process_and_the_graph_unchanged(lab, method):
    settings = {"method": method, "steps": 150, "seed": 3}
    folder = trained(lab.folder / "run", **settings, episodes=5)
    run = lab.prsrl("launch", resume=folder, episodes=7)
    whole = trained(lab.folder / "whole", **settings, episodes=9)
    run.succeeds()
    train(resolve({"resume": folder, "episodes": 9}))
    assert_same_run(folder, whole)
    assert method == "teacher" or any(float(row["learner_share"]) for row in rows(folder)[5:7])


def test_a_recorded_run_that_is_stopped_in_every_way_ends_as_if_it_never_was(lab):
    pytest.importorskip("mcap")
    pytest.importorskip("rosbags")
    folder = lab.folder / "run"

    def under_way():
        before, run = len(rows(folder)), lab.prsrl("launch", resume=folder)
        wait_until(lambda: len(rows(folder)) > before, "an episode", timeout=120)
        return run

    def assert_stopped(run):
        assert run.wait() == 130
        run.assert_clean_exit()
        assert saved_episode(folder) == len(rows(folder))
        assert (folder / "report.html").exists()

    run = lab.launch(**STOPPED, episodes=10**6, record=True, out=folder)
    run.node("recorder")
    run.ctrl_c()
    assert_stopped(run)

    run = under_way()
    processes = len(run.family())
    run.ctrl_c()
    wait_until(lambda: len(run.family()) < processes, "the first node to stop")
    run.ctrl_c()
    assert_stopped(run)
    assert_bag_matches_log(folder)

    run = under_way()
    logged = len(rows(folder))
    kill(run)
    assert not (folder / "bag" / "metadata.yaml").exists()
    with open_bag(folder / "bag"):
        last = decoded(folder / "bag")["/recorded/observation"][-1]
    assert logged <= saved_episode(folder) <= last.episode <= saved_episode(folder) + 1

    run = under_way()
    run.signal(signal.SIGTERM)
    assert_stopped(run)
    assert_bag_matches_log(folder)
    whole = trained(lab.folder / "whole", **STOPPED, episodes=len(rows(folder)))
    assert_same_run(folder, whole)


def test_the_graph_refuses_a_cut_checkpoint_before_any_node_starts(lab):
    folder = trained(lab.folder / "run", **STOPPED, episodes=1)
    cut = (folder / "checkpoint.npz").read_bytes()[:-50]
    (folder / "checkpoint.npz").write_bytes(cut)
    run = lab.prsrl("launch", resume=folder, episodes=2)
    assert run.wait() == 2
    assert "checkpoint.npz is damaged" in run.output and "[INFO]" not in run.output
    assert (folder / "checkpoint.npz").read_bytes() == cut


def test_the_graph_refuses_a_run_of_another_mapping_and_names_each_difference(lab):
    np.savetxt(lab.folder / "a.csv", drive(30), delimiter=",", header="position,speed,force")
    lab.prsrl("derive", **cart_settings(lab.folder, recordings="a.csv", out="run")).succeeds()
    before = contents(lab.folder / "run")
    other = cart_settings(lab.folder, ("odom.y, unit: m/s", "odom.z, unit: km/h"))
    run = lab.launch(**other, resume="run")
    assert run.wait() == 2
    assert "state_units was" in run.output and "state.speed was" in run.output
    assert contents(lab.folder / "run") == before
