from dataclasses import replace

import numpy as np
from guided_toys import Cart, cart_problem, evaluated
from scripted_raters import named

from prsrl_ros import training
from prsrl_ros.runs.checkpoint import Checkpoints


class Liar(Cart):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, -100 * reward, *rest


def rated(rater="NearZero", **settings):
    return cart_problem(**{"rating": "alone", "rater": named(rater), **settings})


def test_ratings_alone_improve_on_the_teacher_and_the_policy_then_needs_no_rater():
    problem = rated(episodes=18)
    *_, last = training.episodes(problem)
    with_reward = problem.changed(rating="added", rater="")  # only to measure by
    assert evaluated(with_reward, last) > 0.5 * evaluated(with_reward, last, theta=1e-9)
    unwatched = training.evaluate_checkpoint(problem, last, rater="", episodes=1)
    assert unwatched[0].learner_share > 0.9


def test_the_plants_reward_does_not_leak_and_a_resume_is_exact(tmp_path):
    problem = rated(episodes=6)
    whole = list(training.episodes(problem))
    liar = replace(problem, plant_factory=lambda _: Liar())
    *_, part = training.episodes(liar.changed(episodes=4))
    Checkpoints(liar).save(tmp_path / "saved", part)
    *_, resumed = training.episodes(liar, Checkpoints(liar).load(tmp_path / "saved"))
    np.testing.assert_array_equal(resumed.log, whole[-1].log)
    ours, theirs = (each.knowledge.own.own.candidate.gains for each in (resumed, whole[-1]))
    assert ours.any() and np.array_equal(ours, theirs)


def test_with_no_ratings_the_teacher_drives_and_the_run_says_why():
    *_, last = training.episodes(rated("silent", episodes=15, steps=30))
    assert {row.teacher_share for row in last.rows} == {1}
    assert "fewer than 3 ratings" in last.journal[-1].event.reason


def test_added_ratings_join_the_plants_reward_throughout_the_log():
    *_, last = training.episodes(rated(rating="added", rating_weight=2, episodes=5))
    opinion, log = last.knowledge.own.opinion, last.knowledge.own.own.log
    reached = log.frames[log.rows + 1, :2]
    assert opinion.slopes.any()
    expected = -(reached**2).sum(axis=1) + 2 * opinion(reached)
    np.testing.assert_allclose(log.rewards[log.rows], expected, atol=1e-9)
