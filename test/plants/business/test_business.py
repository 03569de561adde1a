import runpy

import numpy as np
import pytest
from graph_harness import ROOT

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.task import Box
from prsrl_ros.plants import Business, business_teacher
from prsrl_ros.plants.business import Decisions, Report

SKETCH = ROOT.parent / "shared" / "business" / "sketch.py"
BOUNDS = Box(np.array(Business.spec.action_low), np.array(Business.spec.action_high))
BEST_CONSTANT = Decisions(88.9, 625, 419, 411, 162, 118, 115, 429, 118, 8129)


def noisy_teacher(sigma, seed):
    rng = np.random.default_rng(seed)
    return lambda state: BOUNDS.from_unit(
        BOUNDS.to_unit(business_teacher(state)) + sigma * rng.standard_normal(10)
    )


def play(plant, policy, seed):
    """Yield each step's action, followed by what the plant made of it."""
    state, ended = plant.reset(seed=seed)[0], False
    while not ended:
        action = policy(state)
        state, reward, failed, timed_out, _ = plant.step(action)
        ended = failed or timed_out
        yield action, state, reward, failed, timed_out


def mean_return_and_failures(policy, episodes):
    steps = [step for seed in range(episodes) for step in play(Business(), policy, seed)]
    return sum(step[2] for step in steps) / episodes, sum(step[3] for step in steps)


@pytest.mark.skipif(not SKETCH.is_file(), reason="the reference model of the market is not here")
@pytest.mark.parametrize(
    "policy",
    [
        *(noisy_teacher(sigma, seed=1) for sigma in (0, 0.1, 0.2, 2)),
        lambda _: np.array(BEST_CONSTANT),
        lambda _: np.array(BEST_CONSTANT._replace(price=82, production=160, target_capacity=160)),
    ],
)
def test_matches_the_reference_model_step_by_step(policy):
    sketch = runpy.run_path(str(SKETCH))
    for seed in range(5):
        market = sketch["Market"](1, seed)
        market.observe()
        for action, state, reward, failed, _ in play(Business(), policy, seed):
            profit, ratio = market.step(action[None])
            np.testing.assert_allclose(state, market.observe()[0], rtol=1e-9, atol=1e-7)
            np.testing.assert_allclose(business_teacher(state), sketch["teacher"](state), atol=1e-7)
            assert (reward, failed) == (pytest.approx(profit[0], abs=1e-7), ratio[0] < -0.1)


def test_the_teacher_is_safe_and_leaves_room_to_improve():
    assert mean_return_and_failures(business_teacher, 40) == (pytest.approx(30367, rel=0.015), 0)
    best = mean_return_and_failures(lambda _: BEST_CONSTANT, 40)
    assert best == (pytest.approx(66882, rel=0.015), 0)


def test_careless_exploration_is_ruinous():
    assert mean_return_and_failures(noisy_teacher(0.2, seed=0), 40)[1] >= 38


@pytest.mark.parametrize("sigma", [0.0, 0.1, 0.3, 3.0])
def test_the_books_balance_and_bankruptcy_follows_its_rule(sigma):
    plant = Business()
    for seed in range(10):
        net_assets = 8000
        for _, state, profit, failed, _ in play(plant, noisy_teacher(sigma, seed), seed):
            report = Report(*state)
            assert max(abs(firm.accounts.imbalance) for firm in plant.firms) < 1e-8
            assert min(report.material_stock, report.finished_stock) > -1e-9
            assert report.net_assets == pytest.approx(min(net_assets + profit, 8000))
            assert failed == (profit < -0.1 * net_assets)
            net_assets = report.net_assets


def test_a_bankrupt_rival_is_recapitalised():
    plant = Business()
    state = plant.reset(seed=0)[0]
    rival = plant.firms[1]
    rival.staff = 5000.0
    assert plant.step(business_teacher(state))[2:4] == (False, False)
    assert rival.accounts.equity == 8000
    assert abs(rival.accounts.imbalance) < 1e-8


def test_the_horizon_is_a_time_limit_unless_its_last_quarter_is_bankruptcy():
    endings = [step[3:] for step in play(Business(steps=3), business_teacher, 0)]
    assert endings == [(False, False), (False, False), (False, True)]
    plant = Business(steps=1)
    assert plant.step(BOUNDS.high)[2:4] == (True, False)
    with pytest.raises(RunError, match="reset"):
        plant.step(BOUNDS.high)


def test_a_seed_fixes_the_episode():
    plant = Business()
    first, other, again = (list(play(plant, business_teacher, seed)) for seed in (1, 2, 1))
    np.testing.assert_equal(first, again)
    assert first[-1][2] != other[-1][2]


def test_decisions_are_clipped_to_their_bounds():
    wild, bounded = (
        next(play(Business(steps=1), lambda _, action=action: action, 0))[1:]
        for action in (BOUNDS.low - 50, BOUNDS.low)
    )
    np.testing.assert_equal(wild, bounded)


def test_a_decision_that_is_not_finite_is_named():
    with pytest.raises(InputError, match="'loan' in the action is nan"):
        Business().step(BEST_CONSTANT._replace(loan=np.nan))
