"""Algorithm 2: the gates, the choice between teacher and exploration, and the record."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from prsrl_ros.learning.experience import EMPTY, Ending, Observation, Source
from prsrl_ros.learning.gates import sigmoid_risk
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.learning.tracker import Tracker
from prsrl_ros.settings import Settings

TASK = Task(
    actions=Box(np.array([0.0]), np.array([10.0])),
    limits=Box(np.array([-9.0]), np.array([9.0])),
    soft_limits=Box(np.array([-5.0]), np.array([5.0])),
    scales=None,
)


def seen(step=1, state=0.0, episode=1, **changes):
    applied = np.array([7.5]) if step else EMPTY
    observation = Observation(
        episode, step, np.array([state]), -1.0, Ending.RUNNING, applied, Source.TEACHER, 0.1
    )
    return replace(observation, **changes)


def suggested(distance=0.0, action=0.0, memory=EMPTY):
    return Suggestion(
        action=np.array([action]),
        distance=distance,
        case=0,
        theta=2.0,
        sigma=0.02,
        noise_scale=np.ones(1),
        memory=memory,
    )


def choices(observation, suggestion, count=4000, **settings):
    actor = make_actor(Settings(method="prsrl").changed(**settings), TASK)
    return [actor.choose(observation, suggestion) for _ in range(count)]


def teacher_share(made):
    return np.mean([choice.source is Source.TEACHER for choice in made])


def test_the_sigmoid_is_the_logistic_curve_moved_left_by_theta_over_k():
    rng = np.random.default_rng(0)
    for distance, theta, k in 10 ** rng.uniform(-3, 3, (500, 3)):
        plain = expit(k / theta * (distance - theta))
        assert sigmoid_risk(distance, theta, k, displaced=False) == pytest.approx(plain, abs=1e-12)
        assert sigmoid_risk(distance, theta, k) >= sigmoid_risk(distance, theta, k, displaced=False)
        assert sigmoid_risk(theta - theta / k, theta, k) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("gate", "distance", "risk"),
    [
        ("sigmoid", 2.0, 0.731),
        ("sigmoid", 1.0, 0.119),
        ("undisplaced", 2.0, 0.5),
        ("step", 1.99, 0.0),
        ("step", 2.0, 1.0),
        ("step,undisplaced", 1.0, 0.047),
    ],
)
def test_the_teacher_acts_as_often_as_the_risk_says(gate, distance, risk):
    made = choices(seen(), suggested(distance), gate=gate)
    assert made[0].risk == pytest.approx(risk, abs=1e-3)
    assert teacher_share(made) == pytest.approx(risk, abs=0.025)


@pytest.mark.parametrize("gate", ["sigmoid", "step", "none"])
@pytest.mark.parametrize(
    ("observation", "suggestion"),
    [
        (seen(), suggested(math.inf)),
        (seen(), suggested(math.nan)),
        (seen(), suggested(action=math.nan)),
        (seen(valid=False), suggested()),
        (seen(state=5.1), suggested()),
        (seen(state=math.nan), suggested()),
    ],
    ids=["no case", "nan distance", "nan action", "invalid", "soft limit", "nan state"],
)
def test_whatever_the_gate_the_teacher_gets_what_is_doubtful(gate, observation, suggestion):
    assert teacher_share(choices(observation, suggestion, 100, gate=gate)) == 1


def test_exploration_is_gaussian_around_the_case_and_inside_the_bounds():
    actions = [c.action[0] for c in choices(seen(), suggested(action=0.5), gate="step", sigma=0.1)]
    assert np.mean(actions) == pytest.approx(7.5, abs=0.03)
    assert np.std(actions) == pytest.approx(0.5, rel=0.05)
    wild = [c.action[0] for c in choices(seen(), suggested(), 200, gate="step", sigma=1)]
    assert (min(wild), max(wild)) == (0, 10)


def test_a_deployed_policy_does_not_explore():
    made = choices(seen(), suggested(action=0.5), 20, gate="step", deploy="run")
    assert {choice.action[0] for choice in made} == {7.5}


class Counting:
    """Remembers how many states it has seen in a row."""

    def suggest(self, situation):
        unbroken = len(situation.memory) and len(situation.applied)
        return suggested(memory=situation.memory + 1 if unbroken else np.ones(1))


def test_no_transition_spans_a_gap_or_an_invalid_observation():
    tracker = Tracker(TASK, Counting())
    stream = [seen(0), seen(1), seen(3), seen(4), seen(5, valid=False), seen(6), seen(7)]
    assert [tracker.suggest(o).memory[0] for o in stream] == [1, 2, 1, 2, 1, 1, 2]
    record = tracker.record()
    assert record.valid.tolist() == [True, False, True, False, False, True]
    assert record.actions[record.valid].tolist() == [[0.5]] * 3


def test_memory_goes_on_into_the_next_slice_but_not_across_a_reset():
    for applied, count in ((np.array([1.0]), 2), (EMPTY, 1)):
        tracker = Tracker(TASK, Counting())
        tracker.suggest(seen(0))
        tracker.suggest(seen(1, ending=Ending.TIME_LIMIT))
        assert tracker.suggest(seen(0, episode=2, applied=applied)).memory[0] == count
