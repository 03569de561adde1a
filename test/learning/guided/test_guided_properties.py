"""Seeded properties of the guided method's parts."""

from dataclasses import replace

import numpy as np
import pytest
from guided_toys import altered, cart_problem, cart_run, linear_replay, steps_of

from prsrl_ros import training
from prsrl_ros.learning.experience import EMPTY, Episode, Source
from prsrl_ros.learning.guided import GuidedImprover, known
from prsrl_ros.learning.guided.dynamics import fit_dynamics
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.model import restraint
from prsrl_ros.learning.guided.regions import Regions
from prsrl_ros.learning.guided.regression import blend, held_out, regress
from prsrl_ros.learning.guided.replay import Stretches
from prsrl_ros.learning.guided.returns import Returns, luck_of
from prsrl_ros.learning.guided.smooth import fit_smooth
from prsrl_ros.learning.guided.smooth_replay import SmoothReplay
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.settings import Settings


@pytest.mark.parametrize("seed", range(3))
def test_the_policy_sees_the_histories_that_the_models_are_fitted_to(seed):
    rng, last = np.random.default_rng(seed), cart_run()[-1]
    episode = altered(last.flight[0], "valid", rng.integers(150, size=8), False)
    policy = last.knowledge.candidate
    policy = replace(policy, cases=policy.cases.revised(values=policy.cases.values + 9))
    memory, actions = EMPTY, []
    for step in np.flatnonzero(Log.of(episode).valid):
        if not episode.valid[step - 1]:
            memory = EMPTY
        answer = policy.suggest(episode.states[step], episode.actions[step - 1], memory)
        memory, actions = answer.memory, [*actions, answer.action]
    steps = Log.of(episode).transitions(3, policy.controller.rest)
    assert actions == pytest.approx(policy.controller.actions(steps.histories).clip(-1, 1))


def smooth_replay(knowledge, controller):
    steps = steps_of(knowledge)
    everywhere = np.ones(len(steps))
    return SmoothReplay(
        Stretches(steps, everywhere, controller, 40),
        controller,
        fit_smooth(steps, everywhere, np.random.default_rng(0)),
        restraint(steps, everywhere, knowledge.home, 0.05),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_adjoint_is_the_gradient_of_the_replay(seed):
    knowledge = cart_run()[-1].knowledge
    controller = knowledge.verified
    replay = linear_replay(knowledge, controller, 40)
    change = 1e-5 * np.random.default_rng(seed).standard_normal(controller.gains.shape)

    flights = replay.fly(controller.gains + np.array([0 * change, change, -change]))
    _, up, down = (flights.rewards * replay.stretches.live).sum(axis=(0, 2, 3))
    weights = replay.stretches.weights.reshape(-1, len(change))
    moved = blend(change, flights.histories[:, 0].reshape(-1, 12), weights)
    slopes = replay.gradient(controller.gains, flights.only(0))
    assert (slopes.ravel() @ moved.ravel()) == pytest.approx((up - down) / 2, rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_adjoint_is_the_gradient_of_a_smooth_replay_across_a_border(seed, monkeypatch):
    monkeypatch.setattr("prsrl_ros.learning.guided.smooth_replay._BEYOND", 99)  # no clipping
    rng, knowledge = np.random.default_rng(seed), cart_run()[2].knowledge
    halves = Regions(borders=np.array([[-5.0, 8.0, 3.0]]), sides=np.array([[-1.0], [1.0]]))
    controller = knowledge.verified.on(halves, np.array([0, 0]))
    gains = controller.gains + 0.01 * rng.standard_normal(controller.gains.shape)
    replay = smooth_replay(knowledge, controller)
    change = 1e-3 * rng.standard_normal(gains.shape)

    flights = replay.fly(gains + np.array([0 * change, change, -change]))
    _, up, down = (flights.rewards * replay.stretches.live).sum(axis=(0, 2, 3))
    histories = flights.histories[:, 0].reshape(-1, 12)
    moved = blend(change, histories, halves.weights(histories))
    slopes = replay.gradient(gains, flights.only(0))
    assert (slopes.ravel() @ moved.ravel()) == pytest.approx((up - down) / 2, rel=0.01)


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_the_model_finds_the_delay_and_takes_no_gust_for_memory(delay):
    *_, last = training.episodes(cart_problem(delay, episodes=6))
    steps = last.knowledge.log.transitions(3, np.zeros(1))
    speed = fit_dynamics(steps, np.ones((len(steps), 1))).mean(axis=0)[0, 1]
    effects = speed[[12, 3, 6]]  # of the action, and of the two before it
    assert effects[: delay + 1] == pytest.approx([0] * delay + [0.3], abs=0.03)
    assert speed[3:12].any() == bool(delay)


@pytest.mark.parametrize("seed", range(3))
def test_regions_split_at_a_kink_and_not_on_a_plane(seed):
    rng = np.random.default_rng(seed)
    features = np.column_stack([np.ones(800), rng.uniform(-1, 1, (800, 2))])
    plane = features @ rng.standard_normal((3, 1)) + 0.01 * rng.standard_normal((800, 1))
    assert len(Regions.whole(2).refined(features, plane, 1e-4)[0]) == 1

    kinked = plane + np.abs(features[:, 2:])
    weights = Regions.whole(2).refined(features, kinked, 1e-4)[0].weights(features)
    assert weights.sum(axis=1) == pytest.approx(1)
    errors = held_out(regress(features, kinked, weights, 3), features, weights) - kinked
    assert errors.std() < 0.2 * np.abs(features[:, 2]).std()


@pytest.mark.parametrize("seed", range(12))
def test_any_finite_episodes_leave_a_finite_policy_within_bounds(seed):
    """Short and long, with gaps, failures, constant entries, wild units and any driver."""
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 5, size=2)
    anywhere = Box(np.full(n, -np.inf), np.full(n, np.inf))
    task = Task(
        actions=Box(-np.ones(m), np.ones(m)), limits=anywhere, soft_limits=anywhere, scales=None
    )
    improver = GuidedImprover(Settings().changed(eta=200, history=1 + seed % 3), task)
    units = 10.0 ** rng.integers(-5, 6, size=n) * (rng.random(n) < 0.8)
    knowledge, flown = improver.initial(), []
    for number in range(12):
        length = rng.choice([1, 2, 15, 120, 120])
        walk = rng.standard_normal((length + 1, n)).cumsum(axis=0)
        drivers = [Source.TEACHER] if number < 3 else [*Source, *[Source.LEARNER] * 60]
        episode = Episode(
            states=walk * units,
            actions=rng.uniform(-1, 1, (length, m)) * (seed % 4 > 0),
            rewards=-(walk[1:] ** 2).sum(axis=1) * (seed % 5 > 0),
            sources=rng.choice(drivers, length),
            valid=rng.random(length) < rng.choice([0.5, 1.0]),
            cases=np.full(length, -1),
            failed=rng.random() < 0.1,
        )
        flown.append(known.located(knowledge.candidate, episode))
        knowledge = improver.update(knowledge, flown[-1], rng)
        assert len(knowledge.policy) <= 200
    for result in (knowledge, improver.absorb(improver.initial(), flown, rng)):
        for policy in (result.policy, result.best):
            assert (np.abs(policy.suggest(flown[-1].states[0], EMPTY, EMPTY).action) <= 1).all()


def test_luck_is_the_reward_after_the_start_and_after_each_jump():
    episode = cart_run()[0].flight[0]
    moved = altered(episode, "states", slice(80, None), episode.states[80:] + np.array([2.0, 0]))
    assert luck_of(episode) == episode.rewards[0]
    assert luck_of(moved) == pytest.approx(episode.rewards[0] + episode.rewards[80])


def test_allowing_for_luck_shows_a_gain_sooner_and_invents_none():
    rng = np.random.default_rng(0)

    def share_of_wins(gain, told=1.0):
        def returns(gain):
            luck = rng.standard_normal(10)
            return Returns(100 + gain + 5 * luck + rng.standard_normal(10), told * luck)

        return np.mean([returns(gain).clearly_above(returns(0), 0.98) for _ in range(300)])

    assert share_of_wins(3.0) > 0.95 and share_of_wins(3.0, told=0.0) < 0.35
    assert share_of_wins(0.0) < 0.04
