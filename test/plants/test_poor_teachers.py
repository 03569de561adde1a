import numpy as np
import pytest

from prsrl_ros.errors import InputError
from prsrl_ros.plants import helicopter_teacher
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.helicopter.teacher import poor_teacher
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import episodes


def problem(**settings):
    return make_problem(resolve({"method": "teacher", **settings}))


def test_the_error_is_white_noise_that_the_state_fixes():
    states = np.random.default_rng(0).normal(size=(2000, 12)).cumsum(axis=0) * 1e-6
    errors = np.array([poor_teacher(state) - helicopter_teacher(state) for state in states])
    correlations = np.corrcoef(np.hstack([errors[1:], errors[:-1]]).T)
    assert np.abs(correlations - np.eye(8)).max() < 0.1
    assert np.abs(errors.mean(axis=0)).max() < 0.005 < errors.std(axis=0).min()
    assert poor_teacher(states[5].tolist()).tolist() == poor_teacher(states[5]).tolist()


@pytest.mark.parametrize(("teacher", "least", "most"), [("poor", 1, 4), ("very_poor", 8, 12)])
def test_one_crashes_occasionally_and_the_other_constantly(teacher, least, most):
    *_, last = episodes(problem(teacher=teacher, episodes=12, steps=6000))
    assert least <= sum(row.failed for row in last.rows) <= most


def test_a_resumed_run_is_the_same():
    run = problem(teacher="poor", method="prsrl", episodes=3, steps=100)
    first, _, last = episodes(run)
    assert list(episodes(run, first))[-1].rows == last.rows


def test_only_the_helicopter_has_them():
    with pytest.raises(InputError, match="business plant has no teacher 'poor'"):
        problem(plant="business", teacher="poor").make_teacher()
