"""The survey's parts in whole runs: resumed, evaluated under other gates, and through the graph."""

import numpy as np
import pytest
from graph_harness import ROOT, Lab, rows, wait_until
from graph_probe import Probe

from prsrl_interfaces.msg import Command, Observation
from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Source
from prsrl_ros.learning.methods import GATES
from prsrl_ros.plants import helicopter_teacher
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.sweeps.plan import Section, plan, read_sweep
from prsrl_ros.training import evaluate, train

EVERY_GATE = "confidence,lookahead,fatal,demonstration,blend,reuse,uniform"
MIXES = {
    "guided": {"gate": EVERY_GATE, "controllability": 2, "criterion": "cvar"},
    "prsrl": {"gate": EVERY_GATE, "controllability": 2},
    "evolution": {"gate": EVERY_GATE, "criterion": "worst_case", "population": 2, "trials": 2},
}
SHORT = {"steps": 150, "episodes": 8, "seed": 1}


def trained(folder, **settings):
    return train(resolve(SHORT | settings | {"out": folder})).path


@pytest.mark.parametrize("method", MIXES)
def test_a_resumed_run_is_the_same_run(tmp_path, method):
    whole = trained(tmp_path / "whole", method=method, **MIXES[method])
    parts = trained(tmp_path / "parts", method=method, **MIXES[method], episodes=5)
    train(resolve({"resume": parts, "episodes": 8}))
    assert rows(parts) == rows(whole)
    assert any(float(row["learner_share"]) for row in rows(whole)[5:])


def test_a_run_is_evaluated_under_other_gates_or_says_why_not(tmp_path):
    plain = trained(tmp_path / "plain", method="prsrl", gate="step")
    with np.load(next(plain.glob("*.npz"))) as checkpoint:
        assert not any("estimates" in name for name in checkpoint)
    with pytest.raises(InputError, match="resume it with these settings"):
        evaluate(plain, gate="confidence")
    assert evaluate(plain, gate="step,demonstration") == evaluate(plain, criterion="cvar")

    train(resolve({"resume": plain, "episodes": 11, "gate": "fatal"}))
    for gate in ("fatal", "confidence", "lookahead", "sigmoid"):
        assert any(row.learner_share for row in evaluate(plain, gate=gate, episodes=2))
    with pytest.raises(InputError, match="foresight 3"):
        evaluate(plain, foresight=3)
    train(resolve({"resume": plain, "episodes": 12, "gate": "sigmoid"}))
    assert len(rows(plain)) == 12


def test_evolution_learns_to_hover_far_better_than_its_teacher(tmp_path):
    run = trained(tmp_path / "run", method="evolution", episodes=60, steps=200)
    teachers = float(rows(run)[0]["return"])
    assert all(row.total_reward > teachers / 2 and not row.failed for row in evaluate(run))


def test_a_robot_is_not_started_with_a_blind_gate(tmp_path):
    with Lab(tmp_path) as lab:
        config = ROOT / "examples" / "robot" / "robot.yaml"
        launch = lab.launch("hardware", config=config, gate="reuse,uniform", out="run")
        assert launch.wait() != 0
    assert "gate:=reuse,uniform,sigmoid" in launch.output and not (tmp_path / "run").exists()


def test_the_comparison_covers_every_gate_on_both_plants(tmp_path):
    runs = plan(read_sweep(ROOT / "benchmarks" / "gates.yaml"), Section(), tmp_path)
    for plant in ("helicopter", "business"):
        gates = {gate for run in runs if run.settings.plant == plant for gate in run.settings.gate}
        assert gates == set(GATES) - {"undisplaced"}


def test_the_graph_gives_the_episodes_of_one_process(tmp_path):
    settings = {"method": "prsrl", "episodes": 4} | MIXES["prsrl"]
    with Lab(tmp_path) as lab:
        lab.launch(**SHORT | settings, out="run").succeeds()
    assert rows(tmp_path / "run") == rows(trained(tmp_path / "trained", **settings))


def test_in_real_time_the_plant_gets_the_blend(tmp_path):
    trained(tmp_path / "run", method="prsrl", gate="blend", autonomy=0.5)
    with Lab(tmp_path) as lab, Probe(lab) as probe:
        observations = probe.listen(Observation, "observation")
        commands = probe.listen(Command, "command")
        lab.launch(resume="run", episodes=99, realtime=True, rate_hz=25, deadline=0.9)

        def blended():
            at_step = {(seen.episode, seen.step): seen for seen in list(observations)}
            steps = (
                (c, at_step.get((c.episode, c.step)), at_step.get((c.episode, c.step + 1)))
                for c in list(commands)
            )
            return [s for s in steps if s[1] and s[2] and s[2].applied_by == Source.LEARNER]

        wait_until(lambda: len(blended()) > 20, "blended steps")

    for command, before, after in blended():
        weight, advice = command.teacher_weight, helicopter_teacher(before.state)
        assert weight > 0.5
        blend = (1 - weight) * np.array(command.action) + weight * advice
        assert list(after.applied) == pytest.approx(blend)
