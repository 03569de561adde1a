from dataclasses import replace

import numpy as np
import pytest

from prsrl_ros.learning.experience import Episode
from prsrl_ros.learning.rating.credit import Credits
from prsrl_ros.learning.rating.opinion import Opinion


def episode(states, ratings):
    steps = len(ratings)
    return Episode(
        states=states.reshape(steps + 1, -1),
        actions=np.zeros((steps, 1)),
        rewards=np.zeros(steps),
        sources=np.ones(steps, dtype=np.int64),
        valid=np.ones(steps, dtype=bool),
        cases=np.full(steps, -1),
        failed=False,
        ratings=ratings,
    )


def one_bad(row):
    """Each state is its own number."""
    return episode(np.arange(101.0), -1.0 * (np.arange(100) == row))


@pytest.mark.parametrize("seed", range(20))
def test_a_rating_goes_to_the_states_that_the_reaction_time_points_to(seed):
    row, soonest, span = np.random.default_rng(seed).integers([41, 0, 0], [100, 20, 20])
    credited = Credits.empty(1).extended(one_bad(row), (soonest, soonest + span))
    (seen,) = credited.states[credited.values == -1]
    assert row - soonest - span <= seen.min() and seen.max() <= row + 1 - soonest
    assert np.ptp(seen) >= 0.8 * span - 1


def test_a_rating_of_states_that_were_not_seen_is_left_out():
    gap = replace(one_bad(50), valid=abs(np.arange(100) - 45) > 2)
    for flown in (one_bad(3), gap):
        assert not Credits.empty(1).extended(flown, (2, 8)).values.any()


def test_an_episode_that_nobody_rated_is_not_taken_for_neutral():
    assert not len(Credits.empty(1).extended(one_bad(-1), (2, 8)).values)


def opinion_of(says, episodes=10):
    rng, credited = np.random.default_rng(0), Credits.empty(2)
    for _ in range(episodes):
        states = rng.normal(size=(101, 2))
        ratings = says(states[:-1]) * (rng.random(100) < 0.3)
        credited = credited.extended(episode(states, ratings), (0, 0))
    return Opinion.of(credited)


def test_a_person_who_only_says_bad_still_tells_states_apart():
    opinion = opinion_of(lambda states: -1.0 * (abs(states[:, 0]) > 1), episodes=30)
    middle, aside, elsewhere = opinion(np.array([[0.0, 0], [2, 0], [0, 2]]))
    assert middle > elsewhere > middle - 0.1 > aside


def test_the_opinion_never_draws_the_learner_beyond_what_was_rated():
    opinion = opinion_of(lambda states: np.sign(states[:, 0] + abs(states[:, 1]) - 0.8))
    assert opinion(np.array([[1.0, 0]])) > opinion(np.array([[-1.0, 0]]))
    assert (opinion(100.0 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])) < -1).all()
