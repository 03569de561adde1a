from dataclasses import replace

import numpy as np
import pytest
from survey_toys import Toy, episode, line, seen, suggestion, toy_settings

from prsrl_ros.errors import InputError
from prsrl_ros.learning.actor import Choice
from prsrl_ros.learning.experience import Source
from prsrl_ros.learning.methods import GATES, make_actor
from prsrl_ros.robot.arbiter import Arbiter
from prsrl_ros.robot.rules import Rules

LEARNER = Source.LEARNER


def actor(**changes):
    return make_actor(toy_settings(**changes), line(10))


def test_reuse_fades_within_an_episode():
    reusing = actor(gate="reuse", reuse=0.8, reuse_decay=0.5)
    risks = [reusing.choose(seen(step=step), suggestion()).risk for step in (0, 1, 3)]
    assert risks == [0.8, 0.4, 0.1]


def test_uniform_asking_gives_the_teacher_its_share():
    asking = actor(gate="uniform", ask_share=0.3)
    asked = [
        asking.choose(seen(step=step), suggestion()).source is Source.TEACHER
        for step in range(4000)
    ]
    assert np.mean(asked) == pytest.approx(0.3, abs=0.02)


def test_the_most_cautious_gate_wins_and_is_named():
    both = actor(gate="reuse,step", reuse_decay=0)
    first = both.choose(seen(step=0), suggestion())
    calm = both.choose(seen(step=1), suggestion())
    lost = both.choose(seen(step=2), suggestion(distance=1.0))
    assert [choice.reason for choice in (first, calm, lost)] == ["reuse", "known", "step"]


def test_confidence_grows_with_visits_that_went_well():
    toy = Toy(gate="confidence", teacher_confidence=2).learn(episode([0, 0.1, 5, 5]))
    assert toy.risks(0, 5, 9) == pytest.approx([2 / 4, 2 / 3, 1])
    toy.learn(episode([0] * 5, by=LEARNER), episode([5, 5, 9], failed=True))
    toy.learn(episode([9, 9, 9], by=Source.HUMAN), episode([5, 9, 9], valid=[False, False]))
    assert toy.risks(0, 5, 9) == pytest.approx([2 / 8, 2 / 3, 1])


def test_recordings_count_as_visits():
    toy = Toy(gate="confidence", teacher_confidence=2)
    recorded = [episode([0, 0.1, 5, 5])] * 2
    toy.knowledge = toy.improver.absorb(toy.knowledge, recorded, np.random.default_rng(0))
    assert toy.risks(0, 5, 9) == pytest.approx([2 / 6, 2 / 4, 1])


def test_a_blend_is_equation_12_and_is_not_the_teachers_step():
    midpoint = suggestion(distance=0.25)  # θ - θ/k, where the sigmoid is one half
    choice = actor(gate="blend", autonomy=0.8, sigma=0).choose(seen(), midpoint)
    assert choice.teacher_weight and choice.source is LEARNER
    assert choice.with_advice(np.array([-1.0])) == pytest.approx(0.4 * 0.5 + 0.6 * -1.0)


@pytest.mark.parametrize(("gate", "distance"), [("blend", 0.3), ("blend,reuse", 0.0)])
def test_no_blend_dilutes_a_step_that_is_the_teachers(gate, distance):
    choice = actor(gate=gate).choose(seen(), suggestion(distance=distance))
    assert choice.source is Source.TEACHER and choice.with_advice(np.array([-1.0])) == -1


@pytest.mark.parametrize(
    ("weight", "action", "source"),
    [(0.25, 0.125, LEARNER), *((bad, -1, Source.TEACHER) for bad in (np.nan, -0.5, 2.0))],
)
def test_in_real_time_the_arbiter_blends(weight, action, source):
    free = np.full(1, np.inf)
    arbiter = Arbiter(
        Rules(task=line(), period_sec=1, stop=np.zeros(1), max_change=free, advice_max_age_sec=1)
    )
    arbiter.latch = ""
    arbiter.hear_teacher(np.array([-1.0]), 0.0, 0.0)
    arbiter.open(replace(seen(), advice=np.array([-1.0])), 0.0)
    arbiter.proposal = Choice(LEARNER, "blend", 0.0, 0.0, np.array([0.5]), weight)
    verdict = arbiter.decide(0.0, deadline=True)
    assert (verdict.action[0], verdict.source) == (action, source)


@pytest.mark.parametrize(("foresight", "last_safe"), [(1, 8), (3, 2)])
def test_lookahead_calls_the_teacher_before_the_limit(foresight, last_safe):
    """The state doubles at each step, so the limit of 20 is in sight from 20 / 2^foresight."""
    toy = Toy(limit=20, gate="lookahead", foresight=foresight)
    toy.learn(episode([1, 2]))
    assert toy.risks(0.1) == [1]  # no model yet
    toy.learn(*(episode(start * 2.0 ** np.arange(5)) for start in np.linspace(-1, 1, 9)))
    assert toy.risks(last_safe, -last_safe, 1.5 * last_safe, -1.5 * last_safe) == [0, 0, 1, 1]


def test_the_forecast_follows_the_action_and_allows_for_noise_but_skips_gaps():
    rng = np.random.default_rng(0)
    actions = rng.uniform(-1, 1, 2000)
    moves, valid = actions + rng.normal(0, 0.1, 2000), np.arange(2000) % 100 > 0
    states = np.cumsum([0, *np.where(valid, moves, 50)])
    toy = Toy(limit=1e6, gate="lookahead", foresight=1)
    toy.learn(episode(states, actions=actions, valid=valid))
    envelope = toy.knowledge.estimates.forecast.envelope(np.array([500.0]), np.array([0.5]))
    assert envelope == pytest.approx([500.3, 500.7], abs=0.02)


@pytest.mark.parametrize(
    ("changes", "rewards", "failed", "risks"),
    [
        ({"fatal_reward": -5}, [-1, -1, -6, -1], False, [0, 1, 1, 0]),
        ({"fatal_reward": -7}, [-1, -1, -6, -1], False, [0, 0, 0, 0]),
        ({}, [-1, -1, -1, -3], False, [0, 0, 0, 0]),  # the teacher's -2, less its range of 1
        ({}, [-3.1, -1, -1, -1], False, [1, 0, 0, 0]),
        ({"fatal_reward": -7}, [0, 0, 0, 0], True, [0, 0, 1, 1]),
    ],
)
def test_states_that_led_to_a_fatal_transition_stay_the_teachers(changes, rewards, failed, risks):
    taught = episode(range(5), rewards=[-1, -2, -1, -1])
    toy = Toy(gate="fatal", foresight=2, **changes)
    toy.learn(taught, episode(range(5), rewards, by=LEARNER, failed=failed), taught)
    assert toy.risks(0, 1, 2, 3) == risks
    assert toy.risks(7) == [1]  # never tried


def test_a_state_from_which_a_person_rescued_the_plant_does_not_count_as_tried():
    toy = Toy(gate="fatal").learn(episode([0, 0]))
    toy.learn(episode([0, 5, 0], by=[LEARNER, Source.HUMAN]))
    assert toy.risks(0, 5) == [0, 1]


def test_noisy_rewards_do_not_make_every_state_fatal():
    rng = np.random.default_rng(0)
    toy = Toy(gate="fatal").learn(episode([0] * 51, rng.normal(size=50)))
    toy.learn(episode([0] * 5001, rng.normal(size=5000), by=LEARNER))
    assert toy.risks(0) == [0]


@pytest.mark.parametrize(
    ("changes", "total", "failed", "poor"),
    [
        ({}, -104, False, 0),
        ({}, -106, False, 1),
        ({}, -1, True, 1),
        ({"poor_return": -50}, -60, False, 1),
    ],
)
def test_one_demonstration_follows_a_poor_episode(changes, total, failed, poor):
    toy = Toy(gate="demonstration", **changes).learn(episode([0, 0], -100))
    assert toy.learn(episode([0, 0], total, by=LEARNER, failed=failed)).risks(0) == [poor]
    assert toy.learn(episode([0, 0], -100)).risks(0) == [0]


def test_controllability_follows_equation_13():
    """The state never changes and γ is 0, so δ is the reward less its mean: -3, 1, 1, 1."""
    toy = Toy(gate="none", controllability=1, gamma=0).learn(episode([0, 0], 0.0))
    toy.learn(episode([0] * 5, [-3, 1, 1, 1], [0.1, -0.1, -0.1, 0.1], by=LEARNER))

    def moved(value, error):
        return value - 0.1 * (error / 1.5 + value)

    expected = [moved(moved(-1, 1), 1), moved(moved(-1, 3), 1)]
    assert toy.suggest(0).controllability == pytest.approx(expected)


@pytest.mark.parametrize(("weight", "least", "most"), [(0, 0.4, 0.6), (5, 0.0, 0.1)])
def test_exploration_turns_from_the_side_where_rewards_are_erratic(weight, least, most):
    rng = np.random.default_rng(0)
    toy = Toy(gate="none", controllability=weight, tolerance=0).learn(episode([0] * 9, 100.0))
    for _ in range(3):
        actions = np.array([toy.choose(0).action[0] for _ in range(200)])
        rewards = 100 * (actions > 0) * rng.choice([-1, 1], 200)
        toy.learn(episode([0] * 201, rewards, actions, by=LEARNER))
    assert least <= np.mean(actions > 0) <= most
    assert np.abs(actions).mean() == pytest.approx(0.1 * np.sqrt(2 / np.pi), rel=0.2)


@pytest.mark.parametrize("gate", [*GATES, "Uniform", "reuse,uniform"])
def test_on_hardware_an_unknown_state_is_the_teachers_or_the_gate_is_refused(gate):
    unknown = suggestion(distance=5.0, forecast=np.zeros(2))  # where a model sees no danger
    if actor(gate=gate).choose(seen(step=100), unknown).risk < 0.999:
        with pytest.raises(InputError, match="ignores the risk"):
            actor(plant="hardware", gate=gate)
        gate += ",step"
    assert actor(plant="hardware", gate=gate).choose(seen(step=100), unknown).risk > 0.999


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"plant": "hardware", "method": "evolution"}, "ignores the risk"),
        ({"gate": "lookahead"}, "needs a limit"),
        ({"criterion": "cvar"}, "one episode at a time"),
        ({"method": "evolution", "controllability": 1}, "adds none"),
    ],
)
def test_parts_that_cannot_work_together_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        make_actor(toy_settings(**changes), line())
