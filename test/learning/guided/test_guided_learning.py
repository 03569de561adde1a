from dataclasses import replace

import numpy as np
import pytest
from guided_toys import Cart, cart_problem, cart_run, evaluated

import prsrl_ros
from prsrl_ros import training
from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.guided import constants
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.reward import reward_of
from prsrl_ros.learning.guided.rule import GuidedImprover
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.rules import Rule, Rulebook
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.checkpoint import Checkpoints


def last(problem):
    *_, checkpoint = training.episodes(problem)
    return checkpoint


def teachers(problem):
    alone = problem.changed(method="teacher")
    return evaluated(alone, Checkpoints(alone).first())


def test_it_deploys_a_far_better_policy_that_is_at_most_three_times_as_rough():
    problem, run = cart_problem(), cart_run()
    assert evaluated(problem, run[-1]) > 0.2 * teachers(problem)
    standing = run[-1].knowledge.standing
    roughest = max(outcome.restlessness for outcome in standing.teacher)
    assert standing.deployed.record[-1].restlessness < 3**2 * roughest


def test_the_correction_starts_at_zero():
    policy, record = cart_run()[2].knowledge.own.policy, cart_run()[3].flight[0]
    assert record.by(Source.LEARNER).all()
    noise = policy.exploration.sizes * record.noise
    np.testing.assert_allclose(record.actions - record.advice, noise, atol=1e-12)


@pytest.mark.parametrize("delay", [0, 12])
def test_it_finds_the_delay(delay):
    findings = last(cart_problem(delay, episodes=6)).knowledge.own.findings
    assert findings.responds and delay <= findings.delay <= 1.3 * delay + 1


class Pid:
    integral = 0.0

    def advise(self, state, dt, applied):
        self.integral += dt * state[0]
        return [-0.3 * state[0] - 0.2 * state[1] - 0.05 * self.integral]


def test_a_teacher_with_an_integrator_is_improved_on():
    problem = cart_problem(teacher=Pid, episodes=14)
    assert evaluated(problem, last(problem)) > 0.5 * teachers(problem)


def test_a_stated_reward_is_followed():
    """It asks for another place than the one that the rewards heard are for."""
    problem = cart_problem(episodes=6)
    far = replace(problem.task, reward=lambda states, _: -((states[:, 0] - 2.5) ** 2))
    places = [
        last(x).flight[0].states[-50:, 0].mean() for x in (problem, replace(problem, task=far))
    ]
    assert places[0] < cart_run()[0].flight[0].states[-50:, 0].mean() < places[1]


def test_the_correction_keeps_within_what_the_robot_allows():
    problem = cart_problem(episodes=8)
    bounded = replace(problem, task=replace(problem.task, max_correction=np.array([0.02])))
    assert 0 < last(bounded).knowledge.own.candidate.bound[0] <= 0.02


def test_no_step_is_taken_where_a_rule_bars_the_learner():
    problem, bar = cart_problem(), Rule("bar", lambda _: True, np.ones(1), np.zeros(1))
    own, (record, _) = cart_run()[3].knowledge.own, cart_run()[4].flight
    shares = [
        GuidedImprover(problem.settings, replace(problem.task, rules=rules), lambda x: x.mean)
        .update(own, record, np.random.default_rng(0))
        .findings.share
        for rules in (Rulebook(), Rulebook((bar,)))
    ]
    assert shares[0] > 0 == shares[1]


def test_a_law_of_one_frame_has_no_gain_on_its_own_last_action():
    (gains,) = last(cart_problem(episodes=12, steps=11)).knowledge.own.candidate.gains
    assert gains[:-1].any() and not gains[-1].any()


def test_the_reward_is_not_fitted_by_huge_terms_that_cancel():
    """The next state gives it exactly, as the small difference of two entries that wander."""
    rng = np.random.default_rng(0)
    actions = rng.normal(0, 0.1, (600, 1))
    rewards, wander = actions[:, 0] + rng.normal(0, 0.02, 600), rng.normal(0, 30, 601)
    record = Episode(
        states=np.column_stack([wander, wander + np.append(0, rewards)]),
        actions=actions,
        advice=actions,
        rewards=rewards,
        sources=np.full(600, Source.TEACHER),
        valid=np.ones(600, dtype=bool),
        cases=np.full(600, -1),
        failed=False,
    )
    log = Log.empty(2, 1).extended(record, safe=True)
    scaler = Scales.of(log).frames
    reward = reward_of(log, scaler(log.frames), scaler, cart_problem().task)
    assert reward.explained > 0.9 and np.abs(reward.slopes).max() < 2 * rewards.std()


def test_with_no_noise_nothing_is_identified_and_nothing_changes():
    record = last(cart_problem(sigma=0, episodes=6)).flight[0]
    assert record.by(Source.LEARNER).all() and (record.actions == record.advice).all()


def test_the_first_explored_steps_and_the_teachers_are_never_forgotten(monkeypatch):
    for name in ("LATEST_STEPS", "FIRST_EXPLORED_STEPS", "TEACHER_STEPS"):
        monkeypatch.setattr(constants, name, 149)
    log = cart_run()[2].knowledge.own.log
    for checkpoint in cart_run()[3:8]:
        log = log.extended(checkpoint.flight[0], safe=True)
    assert np.unique(log.episodes[log.valid]).tolist() == [3, 4, 8]


class Courier(Cart):
    """It earns more, the sooner it has been to 1 and is on its way to -1."""

    def reset(self, *, seed=None):
        self._rng, self._place, self._been = np.random.default_rng(seed), 0.0, False
        return np.zeros(2), {}

    def step(self, action):
        self._place += 0.1 * action[0] + self._rng.normal(0, 0.002)
        self._been |= self._place > 0.9
        return np.array([self._place, 0]), self._been * (1 - self._place), False, False, {}


class Script:
    goal = 1

    def advise(self, state, dt, applied):
        self.goal = -1 if state[0] > 0.9 else self.goal
        return [0.3 * (self.goal - state[0])]


def test_a_teacher_that_switches_modes_gets_a_gain_on_its_advice():
    problem = make_problem(cart_problem(episodes=14).settings, lambda _: Courier(), Script)
    checkpoint = last(problem)
    assert checkpoint.knowledge.own.boost.level > 1
    assert evaluated(problem, checkpoint) > 1.2 * teachers(problem)


@pytest.mark.parametrize("seed", range(6))
def test_odd_episodes_never_break_an_update_or_give_a_bad_action(seed):
    """Constant entries, constant rewards, huge units, very short episodes, gaps and failures."""
    rng = np.random.default_rng(seed)
    units, gain = 10.0 ** rng.integers(-6, 7, 3) * [1, seed % 2, 1], rng.choice([0, 0.3])
    learner = prsrl_ros.Learner(
        lambda x: [-gain * x[0] / units[0], 0.5],
        state_size=3,
        action_low=[-1, 0],
        action_high=[1, 1],
    )
    for _ in range(12):
        x, steps = rng.normal(size=3), rng.choice([1, 2, 7, 60, 60, 60])
        action = learner.start(x * units)
        for _ in range(steps - 1):
            x = 0.9 * x + np.append(action, 0) + rng.normal(0, 0.02, 3)
            override = [0, 0] if rng.random() < 0.02 * (seed % 3) else None
            action = learner.step(x * units, -(x[0] ** 2) * (seed != 2), override=override)
            assert (action >= [-1, 0]).all() and (action <= 1).all()
        row = learner.finish(x * units, 0.0, failed=rng.random() < 0.15)
    assert row.episode == 12


def test_short_episodes_of_a_smooth_plant_still_get_the_model():
    own = last(cart_problem(episodes=12, steps=11)).knowledge.own
    assert own.log.richness < 40 and own.boost is None
