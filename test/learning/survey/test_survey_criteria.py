import math

import numpy as np
import pytest
from survey_toys import toy_settings

from prsrl_ros.errors import InputError
from prsrl_ros.learning.criteria import Outcomes, make_criterion
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.runs.evaluation import describe, figures
from prsrl_ros.settings.survey import CRITERIA

BOUNDS = {"return_floor": 0, "variance_cap": 1}


def score(criterion, returns, failed=False, **changes):
    returns = np.atleast_2d(returns).astype(float)
    outcomes = Outcomes(returns, np.broadcast_to(failed, returns.shape))
    return make_criterion(toy_settings(criterion=criterion, **changes))(outcomes)


@pytest.mark.parametrize(
    ("criterion", "changes", "expected"),
    [
        ("expected", {}, 5),
        ("worst_case", {}, 2),
        ("worst_model", {}, 3.5),
        ("mean_variance", {"risk_aversion": 0.25}, 4),
        ("mean_variance", {}, 3),
        ("failure_penalty", {"risk_aversion": 16}, 3),
        ("failure_penalty", {}, 5 * 7 / 8),
        ("return_floor", {"return_floor": 2}, 5),
        ("return_floor", {"return_floor": 3}, 5 - 100),
        ("return_floor", {"return_floor": 3, "tail": 0.2}, 5),
        ("variance_cap", {"variance_cap": 4}, 5),
        ("variance_cap", {"variance_cap": 1}, 5 - 100),
        ("value_at_risk", {"tail": 0.125}, 2),
        ("value_at_risk", {"tail": 0.6}, 5),
        ("cvar", {"tail": 0.25}, 3),
        ("cvar", {"tail": 1.5 / 8}, (2 + 4 / 2) / 1.5),
        ("cvar", {"tail": 1}, 5),
        ("sharpe", {}, 2.5),
    ],
)
def test_values_worked_out_by_hand(criterion, changes, expected):
    returns = np.array([[2, 4, 4, 4], [5, 5, 7, 9]])  # mean 5, variance 4
    assert score(criterion, returns, returns == 2, **changes) == pytest.approx(expected)


def test_exponential_utility_of_a_coin_and_of_a_gaussian():
    coin = score("exponential", [0, 1], risk_aversion=math.log(2))
    assert coin == pytest.approx(-math.log2(0.75))
    gaussian = np.random.default_rng(0).normal(10, 2, 100_000)
    assert score("exponential", gaussian, risk_aversion=0.5) == pytest.approx(9, abs=0.03)  # eq. 7
    assert score("exponential", [0, 1], risk_aversion=0) == 0.5
    assert score("exponential", [-1e7, 0], risk_aversion=1) == pytest.approx(-1e7 + math.log(2))


@pytest.mark.parametrize("shift", [0, -1000])
@pytest.mark.parametrize(
    "criterion", sorted(set(CRITERIA) - {"expected", "worst_model", "failure_penalty"})
)
def test_a_sure_return_beats_a_gamble_with_a_slightly_higher_mean(criterion, shift):
    """The numbers of Heger's example, figure 1 of the survey: means 311 and 310, worst 44."""
    gamble, sure = np.array([44, 400, 400, 400]) + shift, np.full(4, 310) + shift
    bounds = BOUNDS | {"return_floor": 100 + shift}
    assert score("expected", gamble) > score("expected", sure)
    assert score(criterion, gamble, **bounds) < score(criterion, sure, **bounds)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_of_single_returns_the_higher_is_better(criterion):
    scores = [score(criterion, value, **BOUNDS) for value in (-1e9, -3, 0, 1e-3, 7, 1e9)]
    assert np.isfinite(scores).all() and (np.diff(scores) > 0).all()


@pytest.mark.parametrize("criterion", BOUNDS)
def test_a_constraint_needs_its_bound(criterion):
    with pytest.raises(InputError, match=f"give {criterion}:="):
        make_criterion(toy_settings(criterion=criterion))


def test_an_evaluation_shows_the_criterion():
    blank = Row.from_numbers([0] * len(Row._fields))
    rows = [blank._replace(total_reward=10.0), blank._replace(total_reward=4.0, failed=1)]
    result = figures(toy_settings(criterion="failure_penalty", risk_aversion=6), rows)
    assert (result["criterion"], result["criterion_value"]) == ("failure_penalty", 4)
    assert "failure_penalty" in describe(result)
