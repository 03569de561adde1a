"""The loop in one process, through the command line and the Python API."""

import json
import math
import signal

import numpy as np
import pytest
import yaml
from graph_harness import rows
from odd_teachers import named

import prsrl_ros
from prsrl_ros.cli import main
from prsrl_ros.errors import InputError, RunError
from prsrl_ros.settings.resolve import resolve


@pytest.fixture
def prsrl(tmp_path, monkeypatch, capsys):
    """Runs a command line in a scratch folder, and gives its status and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(line):
        status = main(line.split())
        return status, "".join(capsys.readouterr())

    return run


def test_a_run_saves_its_effective_settings_and_can_be_evaluated(prsrl, tmp_path):
    (tmp_path / "p.yaml").write_text("k: 2\nsteps: 50\n")
    assert prsrl("train helicopter config:=p.yaml k:=3 episodes:=3 out:=a")[0] == 0
    saved = yaml.safe_load((tmp_path / "a/settings.yaml").read_text())["/**"]["ros__parameters"]
    assert (saved["k"], saved["steps"], saved["method"]) == (3, 50, "guided")
    result = json.loads(prsrl("evaluate a episodes:=2 --json")[1])
    assert result["mean_return"] == pytest.approx(np.mean(result["returns"]))
    assert (result["failures"], result["episodes"]) == (0, 2)


@pytest.mark.parametrize("method", ["guided", "prsrl", "pisrl", "teacher"])
def test_a_seed_fixes_the_run(prsrl, method):
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        prsrl(f"train business method:={method} episodes:=4 steps:=20 seed:={seed} out:={out}")
    assert rows("a") == rows("b") != rows("c")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train helicopter sigam:=1", "did you mean 'sigma'?"),
        ("train helicopter sigma=1", "name:=value"),
        ("train helicopter wind:=2010/1", "wind"),
        ("train helicopter record:=true", "use 'prsrl launch'"),
        ("train business teacher:=poor", "has no teacher 'poor'"),
        ("train business teacher:=basline", "did you mean 'baseline'?"),
        ("train gym", "needs env:=ID"),
        ("evaluate nowhere", "is not a run folder"),
        ("check missing.yaml", "cannot read missing.yaml"),
        ("calibrate helicopter gate:=sigmod", "did you mean 'sigmoid'?"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(prsrl, tmp_path, line, cause):
    status, output = prsrl(line)
    assert status == 2
    assert cause in output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        ("nan", "'elevator' in the teacher's action is nan"),
        ("huge", "'rudder' in the teacher's action is 1e+09"),
        ("short", "teacher's action"),
        ("raising", "out of order"),
    ],
)
def test_a_broken_teacher_ends_the_run_and_nothing_is_stored(prsrl, teacher, cause):
    status, output = prsrl(f"train helicopter teacher:={named(teacher)} out:=a")
    assert status == 1
    assert cause in output
    assert rows("a") == []


def test_failures_are_counted_once_each_also_on_the_last_step(prsrl):
    crashing = f"train helicopter method:=teacher teacher:={named('crashing')} episodes:=1"
    prsrl(f"{crashing} out:=early")
    steps = int(rows("early")[0]["steps"])
    prsrl(f"{crashing} steps:={steps} out:=last")
    prsrl(f"{crashing} steps:={steps - 1} out:=survived")
    assert [rows(out)[0]["failed"] for out in ("survived", "early", "last")] == ["0", "1", "1"]


def test_calibration_gives_a_config_with_the_teachers_step_as_theta(prsrl):
    ones = ",".join("1" * 12)
    prsrl(f"calibrate helicopter method:=prsrl scales:={ones} episodes:=3 steps:=3000 out:=c")
    settings = resolve({"config": "c/calibrated.yaml"})
    assert settings.theta == pytest.approx(0.096, rel=0.05)
    assert 3000 < settings.eta < 50_000
    assert (settings.episodes, settings.out) == (30, "")


def test_the_ladder_stops_at_the_first_failure_and_settles_below_it(prsrl, tmp_path):
    status, output = prsrl("calibrate business method:=prsrl sigma:=1 episodes:=4 out:=c --ladder")
    climbed = sorted(folder for folder in (tmp_path / "c").iterdir() if folder.is_dir())
    failures = [sum(int(row["failed"]) for row in rows(folder)) for folder in climbed]
    assert (status, failures) == (0, [0] * (len(climbed) - 1) + [1]), output
    settings = resolve({"config": "c/calibrated.yaml"})
    assert tmp_path / f"c/sigma-{settings.sigma:g}-k-{settings.k:g}" in climbed[:-1]


def sluggish(state):
    return [-0.3 * state[0]]


def episode(learner, rng):
    """A first-order plant in the caller's own loop."""
    state = np.array([1.0])
    action = learner.start(state)
    for step in range(200):
        state = state + 0.2 * action + rng.normal(0, 0.05, 1)
        if step < 199:
            action = learner.step(state, -float(state @ state))
    return learner.finish(state, -float(state @ state), failed=False)


def make_learner(**settings):
    return prsrl_ros.Learner(sluggish, state_size=1, action_low=[-2], action_high=[2], **settings)


def test_a_learner_in_the_callers_loop_beats_its_teacher_and_is_saved(tmp_path):
    rng = np.random.default_rng(0)
    learner = make_learner(out=tmp_path / "run")
    log = [episode(learner, rng) for _ in range(20)]
    learner.close()
    teacher = make_learner(method="teacher")
    teachers = np.mean([episode(teacher, rng).total_reward for _ in range(10)])
    assert np.mean([row.total_reward for row in log[-5:]]) > 0.7 * teachers
    assert len(rows(tmp_path / "run")) == 20
    resumed = make_learner(resume=tmp_path / "run")
    assert episode(resumed, rng).episode == 21


@pytest.mark.parametrize(
    ("state", "reward", "cause"),
    [
        ([math.nan], 0, "'state_0' in the state is nan"),
        ([1e9], 0, "'state_0' in the state is 1e\\+09"),
        ([0, 0], 0, "state"),
        ([0], math.inf, "the reward is inf"),
    ],
)
def test_a_learner_refuses_an_absurd_observation(state, reward, cause):
    learner = make_learner()
    learner.start([0])
    with pytest.raises(RunError, match=cause):
        learner.step(state, reward)


def test_a_learner_clones_neither_a_gap_nor_an_override_and_heeds_max_failures():
    learner = make_learner(method="prsrl", max_failures=1, steps=2)
    learner.start([0.1])
    learner.step([0.2], 0)
    with pytest.raises(RunError):
        learner.step([math.nan], 0)
    learner.step([0.3], 0)
    learner.step([0.4], 0)
    learner.step([0.5], 0, override=[1])
    row = learner.finish([0.6], 0, failed=False)
    assert (row.steps, row.teacher_share, row.cases) == (5, 0.8, 2)  # at 0.1 and at 0.5
    learner.start([0])
    learner.finish([0], 0, failed=True)
    with pytest.raises(RunError, match="max_failures"):
        learner.start([0])


def test_a_learner_refuses_misuse():
    with pytest.raises(RunError, match="call start"):
        make_learner().step([0], 0)
    with pytest.raises(InputError, match="did you mean 'sigma'"):
        make_learner(sigam=1)
    with pytest.raises(InputError, match="action_low has 3 entries and action_high 1"):
        prsrl_ros.Learner(sluggish, state_size=1, action_low=[0, 0, 0], action_high=[1])
    with pytest.raises(InputError, match="finite bounds"):
        prsrl_ros.Learner(sluggish, state_size=1, action_low=[0], action_high=[math.inf])


def test_a_reward_is_one_number_in_any_wrapping():
    learner = prsrl_ros.Learner(sluggish, state_size=1, action_low=[-2], action_high=[2])
    learner.start([0.5])
    with pytest.raises(RunError, match="the reward must be one number"):
        learner.step([0.5], np.ones(2))
    learner.start([0.5])
    learner.step([0.5], np.array([-0.25]))
    assert learner.finish([0.5], -1, failed=False).total_reward == -1.25
