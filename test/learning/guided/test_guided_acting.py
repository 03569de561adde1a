from dataclasses import replace

import numpy as np
import pytest
from guided_toys import cart_problem, cart_run, soft_spring

from prsrl_ros.learning.experience import EMPTY, Ending, Observation, Source
from prsrl_ros.learning.guided import constants
from prsrl_ros.learning.guided.correction import Correction
from prsrl_ros.learning.handover import FIRST_HOLD, Handover
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.tracker import Tracker

HOME = np.array([0.5, 0.0])


def corrections(states, advice=None, driver=None, offset=0.01, **settings):
    """What a policy with a constant correction adds, and who acts."""
    problem, law = cart_problem(deploy="", sigma=0, **settings), Correction.zero(2, 1)
    law = replace(law, offset=np.array([offset]), bound=np.array([0.05]))
    tracker = Tracker(problem.task, replace(cart_run()[3].knowledge.own.best, correction=law))
    actor, applied, source, added = (
        make_actor(problem.settings, problem.task),
        EMPTY,
        Source.NONE,
        [],
    )
    for step, state in enumerate(states):
        seen = Observation(1, step, state, 0.0, Ending.RUNNING, applied, source, 0.1)
        seen.advice = np.array(advice[step] if advice else soft_spring(state))
        choice = actor.choose(seen, tracker.suggest(seen))
        source = (driver and driver[step]) or choice.source
        applied = seen.advice if source is Source.TEACHER else choice.action
        added.append((applied - seen.advice)[0])
    return np.array(added)


def test_a_known_state_is_never_left_to_a_coin():
    assert corrections([HOME] * 500) == pytest.approx(0.01)


def test_the_correction_is_bounded():
    assert corrections([HOME], offset=-9.0) == pytest.approx(-0.05)


def test_advice_unlike_any_seen_in_that_state_is_passed_on_at_once():
    advice = [soft_spring(HOME)] * 40 + [[0.9]] * 3
    assert corrections([HOME] * 43, advice)[39:] == pytest.approx([0.01, 0, 0, 0])


def test_the_learner_fades_in_after_the_teacher_drove_for_whatever_reason():
    added = corrections([HOME] * 80, driver=[Source.TEACHER] * 30 + [None] * 50)[30:]
    assert added[0] < 0.002 and added[-1] == pytest.approx(0.01)
    assert (np.diff(added) > -1e-12).all() and np.diff(added).max() < 0.011 / constants.FADE_STEPS


def test_at_the_edge_a_steady_correction_fades_out_and_beyond_a_soft_limit_it_stops():
    known = cart_run()[3].knowledge.own.known
    ray = [HOME + np.array([0, x]) for x in np.linspace(0, 5, 500)]
    edge = next(x for x in ray if known.nearest(x, np.array(soft_spring(x)))[0] > known.theta)
    added = corrections([HOME] * 60 + [edge] * 40)[59:]
    assert added[1] > 0.009 and added[-1] == 0 and np.abs(np.diff(added)).max() < 0.001
    limited = corrections([HOME] * 60 + [edge], soft_high=[9, edge[1] - 0.01])
    assert limited[-2:] == pytest.approx([0.01, 0])


@pytest.mark.parametrize("seed", range(5))
def test_handovers_hold_and_never_chatter(seed):
    risks, handover = np.random.default_rng(seed).random(3000) ** 30, Handover()
    held = np.array([handover.held(risk, "sigmoid") for risk in risks])
    assert held[risks >= 0.5].all() and not held.all()
    edges = np.flatnonzero(np.diff(held, prepend=False))
    assert np.diff(edges)[::2].min() > FIRST_HOLD and len(edges) < (risks >= 0.5).sum() / 2
