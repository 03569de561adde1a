"""format1/ holds runs that the first release made on the plant below, and what it answered.

Never make them again to get these tests to pass: convert the old format in `migrations.py`.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import prsrl_ros
from prsrl_ros.cli import main
from prsrl_ros.runs.checkpoint import read_checkpoint
from prsrl_ros.runs.schema import RECORDS

OLD = Path(__file__).parent / "format1"
ANSWERS = json.loads((OLD / "answers.json").read_text())


def teacher(state):
    return [-0.15 * state[0] - 0.2 * state[1]]


def learner(**settings):
    return prsrl_ros.Learner(teacher, state_size=2, action_low=[-2], action_high=[2], **settings)


def fly(pupil, seed):
    rng, state = np.random.default_rng(seed), np.array([1.0, 0.0])
    action = pupil.start(state)
    for step in range(80):
        speed = 0.9 * state[1] + 0.2 * action[0] + 0.02 + rng.normal(0, 0.01)
        state = np.array([state[0] + 0.1 * state[1], speed])
        if step < 79:
            action = pupil.step(state, -(state[0] ** 2))
    return pupil.finish(state, -(state[0] ** 2), failed=False)


@pytest.mark.parametrize("name", ANSWERS)
def test_an_old_policy_acts_and_is_deployed_as_it_was(name):
    policy, then = prsrl_ros.load(OLD / name), ANSWERS[name]
    answers = [[action[0], risk] for action, risk in map(policy.act, then["states"])]
    np.testing.assert_allclose(answers, then["answers"], atol=1e-9)
    deployed = learner(deploy=OLD / name)
    assert [fly(deployed, seed).total_reward for seed in (100, 101)] == pytest.approx(
        then["returns"]
    )


@pytest.mark.parametrize("name", ANSWERS)
def test_an_old_run_reports_and_resumes_into_the_present_format(name, tmp_path):
    run = shutil.copytree(OLD / name, tmp_path / name)
    assert main(["report", str(run)]) == 0
    before, pupil = read_checkpoint(run / "checkpoint.npz")["log"], learner(resume=run)
    assert fly(pupil, 0).episode == len(before) + 1
    pupil.close()
    after = read_checkpoint(run / "checkpoint.npz")
    assert after["format"] == 2 and (after["log"][:-1] == before).all()
    assert fly(learner(resume=run), 1).episode == len(before) + 2


def test_a_proved_correction_replaces_the_old_policy_and_acts_with_numpy_alone(tmp_path):
    pupil = learner(resume=shutil.copytree(OLD / "unproven", tmp_path / "run"))
    for seed in range(30):
        fly(pupil, seed)
    pupil.close()
    assert (
        fly(learner(deploy=tmp_path / "run"), 100).total_reward
        > 0.8 * ANSWERS["unproven"]["returns"][0]
    )
    script = (
        "import sys; sys.modules.update(scipy=None, sklearn=None, numba=None); import prsrl_ros; "
        "print(prsrl_ros.load('run').act([1, 0], advice=[-0.15]).action[0])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, timeout=60)
    assert float(output) < -0.15


@pytest.mark.parametrize("tag", RECORDS)
def test_the_schema_stores_every_field(tag):
    module, _, name = RECORDS[tag].home.partition(":")
    kind = getattr(import_module(f"prsrl_ros.{module}"), name)
    assert set(RECORDS[tag].fields.values()) == {field.name for field in fields(kind)}
