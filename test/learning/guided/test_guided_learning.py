"""What the guided method learns, with no settings where none are given."""

from dataclasses import replace

import numpy as np
import pytest
from guided_toys import Cart, altered, cart_problem, cart_run, evaluated, soft_spring

from prsrl_ros import training
from prsrl_ros.learning.experience import Source
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.settings.resolve import resolve


def finished(problem, start=None):
    *_, last = training.episodes(problem, start)
    assert not any(row.failed for row in last.rows)
    return last


def teachers_return(problem):
    return evaluated(problem, Checkpoints(problem).first())


def test_a_quarter_of_an_hour_beats_the_evolved_helicopter_controller():
    problem = training.in_process(resolve({"plant": "helicopter", "episodes": 15, "seed": 11}))
    assert evaluated(problem, finished(problem), episodes=1, steps=6000) > -232


def test_the_business_earns_half_as_much_again_within_thirty_episodes():
    problem = training.in_process(resolve({"plant": "business", "episodes": 30, "seed": 11}))
    assert evaluated(problem, finished(problem)) > 1.5 * teachers_return(problem)


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("seed", [1, 2])
def test_the_cart_costs_a_tenth_of_what_it_does_with_the_teacher(delay, seed):
    problem = cart_problem(delay, seed=seed, episodes=14)
    assert evaluated(problem, finished(problem)) > teachers_return(problem) / 10


class Ferry(Cart):
    """It starts on either side and pays for its distance, which no quadratic and no shift fits."""

    def reset(self, *, seed=None):
        super().reset(seed=seed)
        self._steps = 0
        return self._state.copy(), {}

    def step(self, action):
        if self._steps % 30 == 0:
            self._state[0] = self._rng.choice([-1, 1]) * self._rng.uniform(0.8, 1.2)
        self._steps += 1
        state, _, *rest = super().step(np.asarray(action) - 0.1)
        return state, -np.tanh(2 * abs(state[0])), *rest


@pytest.mark.parametrize("seed", [1, 2])
def test_slopes_are_learned_for_a_reward_that_is_no_quadratic(seed):
    problem = replace(cart_problem(seed=seed, episodes=18), plant_factory=lambda _: Ferry())
    assert evaluated(problem, finished(problem)) > 0.75 * teachers_return(problem)


def test_a_trembling_teacher_is_imitated_without_the_tremor():
    rng = np.random.default_rng(0)
    problem = cart_problem(teacher=lambda x: rng.normal(soft_spring(x), 0.3), episodes=2)
    controller = finished(problem).knowledge.verified
    assert not controller.deferred.any()
    assert controller.gains[0, 0, 1:3] == pytest.approx([-0.3, -0.2], abs=0.2)


def test_exploration_shrinks_when_little_is_left_to_learn():
    noises = [c.knowledge.candidate.noise for c in training.episodes(cart_problem(episodes=20))]
    assert noises[2] == 1 and 0.5 <= min(noises[10:]) < 0.7


def test_an_exact_integrator_gets_no_huge_gain():
    assert max(np.abs(c.knowledge.verified.gains).max() for c in cart_run()) < 100


def test_a_saved_run_goes_on_exactly(tmp_path):
    checkpoints, run = Checkpoints(cart_problem()), cart_run()
    checkpoints.save(tmp_path / "saved.npz", run[4])
    resumed = finished(cart_problem(), checkpoints.load(tmp_path / "saved.npz"))
    assert resumed.rows == run[-1].rows
    assert np.array_equal(resumed.knowledge.verified.gains, run[-1].knowledge.verified.gains)


def test_a_recorded_run_gives_its_policy_without_a_flight():
    problem = cart_problem(seed=5, episodes=2)
    seeded = Checkpoints(problem).seeded([c.flight[0] for c in cart_run()])
    bar = teachers_return(problem) / 10
    assert evaluated(problem, seeded) > bar
    assert evaluated(problem, finished(problem, seeded)) > bar


def test_a_recording_of_the_teacher_lets_the_first_episode_explore():
    problem = cart_problem(seed=5, episodes=1)
    seeded = Checkpoints(problem).seeded([c.flight[0] for c in cart_run()[:2]])
    assert finished(problem).last_row.teacher_share == 1
    assert finished(problem, seeded).last_row.teacher_share < 0.5
    assert training.evaluate_checkpoint(problem, seeded, episodes=1)[0].teacher_share < 0.5


def test_a_recorded_policy_that_did_worse_than_the_teacher_is_not_taken_up():
    flights = [c.flight[0] for c in cart_run()]
    poor = [replace(e, rewards=e.rewards - 5) if e.by(Source.LEARNER).any() else e for e in flights]
    controller = Checkpoints(cart_problem()).seeded(poor).knowledge.best.controller
    assert np.array_equal(controller.gains, controller.teacher)


def test_a_persons_steps_are_never_imitated():
    shown = [c.flight[0] for c in cart_run()[:2]]
    shown[0] = altered(shown[0], "actions", slice(20, 80), 0.9)
    shown[0] = altered(shown[0], "sources", slice(20, 80), Source.HUMAN)
    controller = Checkpoints(cart_problem()).seeded(shown).knowledge.verified
    assert controller.gains[:, 0, :3] == pytest.approx(np.array([[0, -0.3, -0.2]]), abs=1e-3)
