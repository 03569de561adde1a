"""Ctrl-C, SIGKILL and a full disk, for a run in one process."""

import os
import random
import resource
import signal
import time

import numpy as np
import pytest
from graph_harness import Lab, rows, wait_until, words
from recorded_runs import saved_episode, trained

from prsrl_ros.cli import main

SETTINGS = {"method": "prsrl", "steps": 40, "seed": 2}


def assert_goes_on_exactly(folder):
    total = saved_episode(folder) + 2
    assert main(["train", *words(resume=folder, episodes=total)]) == 0
    assert rows(folder) == rows(trained(folder.with_name("whole"), **SETTINGS, episodes=total))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_two_signals_during_a_save_do_not_cost_its_episode(tmp_path, monkeypatch, number):
    folder, save = tmp_path / "run", np.savez

    def disturbed(*arguments, **arrays):
        if len(rows(folder)) == 2:
            signal.raise_signal(number)
            signal.raise_signal(number)
        save(*arguments, **arrays)

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", disturbed)
        assert main(["train", *words(**SETTINGS, episodes=9, out=folder)]) == 130
    assert saved_episode(folder) == len(rows(folder)) == 3
    assert (folder / "report.html").exists() and not list(folder.rglob("*.partial"))
    assert_goes_on_exactly(folder)


def test_sigkill_at_random_moments_costs_at_most_the_episode_under_way(tmp_path):
    """These episodes are so short that most of the time goes into saving."""
    rng, folder = random.Random(1), tmp_path / "run"
    with Lab(tmp_path) as lab:
        for trial in range(3):
            where = {"resume": folder} if trial else SETTINGS | {"out": folder}
            before, run = len(rows(folder)), lab.prsrl("train", **where, episodes=10**6)
            pid = run.pid
            wait_until(lambda n=before: len(rows(folder)) > n + 1, "an episode")
            time.sleep(rng.uniform(0, 0.1))  # the stimulus: any moment must do
            os.kill(pid, signal.SIGKILL)
            run.wait()
            assert saved_episode(folder) - len(rows(folder)) in (0, 1)
    assert_goes_on_exactly(folder)


def test_a_write_that_fails_keeps_the_last_checkpoint(tmp_path, capsys):
    folder = trained(tmp_path / "run", **SETTINGS, episodes=2)
    room = (folder / "checkpoint.npz").stat().st_size + 4000
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        status = main(["train", *words(resume=folder, episodes=200)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert f"cannot write {folder}/checkpoint.npz" in capsys.readouterr().err
    assert saved_episode(folder) == len(rows(folder)) >= 2
    assert not list(folder.rglob("*.partial"))
    assert_goes_on_exactly(folder)
