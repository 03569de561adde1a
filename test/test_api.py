"""The learner in the caller's own loop."""

import math

import numpy as np
import pytest
from graph_harness import rows

import prsrl_ros
from prsrl_ros.errors import InputError, RunError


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
