"""What a run keeps in memory."""

import gc
import weakref

from recorded_runs import trained

from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import train


def test_a_resumed_run_lets_go_of_the_cases_that_it_started_from(tmp_path, monkeypatch):
    run = trained(tmp_path / "run", method="prsrl", episodes=2, steps=50)
    load, loaded, held = Checkpoints.load, [], []

    def watched(self, path):
        checkpoint = load(self, path)
        loaded.append(weakref.ref(checkpoint.knowledge.policy.cases))
        return checkpoint

    def look(line):
        if line.startswith("episode"):
            gc.collect()
            held.append(loaded[0]() is not None)

    monkeypatch.setattr(Checkpoints, "load", watched)
    train(resolve({"resume": run, "episodes": 5}), look)
    assert held == [True, False, False]
