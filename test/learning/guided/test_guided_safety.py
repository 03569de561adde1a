"""Each safety mechanism by itself."""

from dataclasses import replace

import numpy as np
import pytest
from guided_toys import altered, cart_problem, cart_run, learned, linear_replay, steps_of
from survey_toys import line, seen, suggestion, toy_settings

from prsrl_ros.learning.criteria import make_criterion
from prsrl_ros.learning.experience import EMPTY, Source
from prsrl_ros.learning.guided import known
from prsrl_ros.learning.guided.home import Home
from prsrl_ros.learning.guided.imitation import imitate
from prsrl_ros.learning.guided.model import fit_quadratic, restraint
from prsrl_ros.learning.guided.rehearsal import Rehearsal
from prsrl_ros.learning.guided.results import Results, Verdict
from prsrl_ros.learning.guided.returns import Returns
from prsrl_ros.learning.guided.search import Search
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.task import Box

EXPECTED = make_criterion(toy_settings())
ANYWHERE = cart_problem().task.limits


@pytest.fixture
def knowledge():
    """Halfway through a run, with a candidate that has not flown yet."""
    knowledge = cart_run()[4].knowledge
    assert not same(knowledge.candidate.controller, knowledge.verified)
    return knowledge


@pytest.fixture
def flight():
    """The episode that this candidate then flew."""
    episode = cart_run()[5].flight[0]
    assert episode.by(Source.LEARNER).mean() > 0.8
    return episode


def same(one, other):
    return np.array_equal(one.gains, other.gains)


def results_of(teacher, learner):
    return Results(
        teacher=Returns(np.array(teacher, dtype=float), np.zeros(len(teacher))),
        learner=Returns(np.array(learner, dtype=float), np.zeros(len(learner))),
    )


def grown(knowledge, episode, limits=ANYWHERE, capacity=10_000):
    policy = knowledge.candidate
    floor = knowledge.home.reward_floor
    return known.grown(policy, known.located(policy, episode), limits, floor, capacity)


def drivers(distances, states=None, **told):
    actor = make_actor(toy_settings(method="guided", gate=("none",)), line(limit=1.0))
    return "".join(
        actor.choose(seen(state, step), suggestion(distance=0.3 * d, **told)).source.name[0]
        for step, (d, state) in enumerate(zip(distances, states or [0.0] * 99, strict=False))
    )


def test_the_teacher_keeps_control_until_the_state_is_well_known_for_a_while():
    assert drivers([0.9, 1.6, 0.9, 0.5, 0.9, 0.5, 0.5, 0.5, 0.9]) == "LTTTTTTLL"


def test_the_teacher_keeps_control_after_a_soft_limit():
    assert drivers([0.1] * 5, [0.0, 1.1, 0.0, 0.0, 0.0]) == "LTTTL"


def test_the_teacher_acts_where_it_could_not_be_imitated(knowledge):
    log = cart_run()[1].knowledge.log
    hidden = np.where(np.arange(len(log.actions)) // 15 % 2, 0.8, -0.8)[:, None]
    controller, share = imitate(replace(log, actions=hidden), 3, 0.05, 1.0)
    policy = replace(knowledge.candidate, controller=controller)
    hazard = policy.suggest(np.zeros(2), EMPTY, EMPTY).hazard
    assert share == 0 and drivers([0.1], hazard=hazard) == "T"


def test_the_learner_waits_until_it_knows_the_teachers_flight():
    assert [c.last_row.teacher_share == 1 for c in cart_run()[:3]] == [True, True, False]


def test_noise_shrinks_towards_the_edge_of_the_known_region(knowledge):
    policy = knowledge.candidate
    inside, outside = (
        policy.suggest(state, EMPTY, EMPTY).noise_scale
        for state in (policy.cases.states[0], np.array([5.0, 5.0]))
    )
    assert outside == pytest.approx(inside / 4)


def test_an_action_stays_within_the_reach_of_its_case(knowledge):
    imitation = knowledge.verified.imitating()
    wild = replace(imitation, gains=imitation.gains + 0.9 * np.eye(1, imitation.gains.shape[2]))
    ours, teachers = (
        replace(knowledge.candidate, controller=c).suggest(np.zeros(2), EMPTY, EMPTY)
        for c in (wild, imitation)
    )
    reach = knowledge.candidate.cases.values[ours.case]
    assert reach < 0.5 and ours.action - teachers.action == pytest.approx(reach)


def test_a_step_that_pays_far_less_than_the_teachers_worst_cuts_the_reach(knowledge, flight):
    step = np.flatnonzero(flight.by(Source.LEARNER))[50]
    case = knowledge.candidate.cases.nearest(flight.states[step])[1]
    harmed = grown(knowledge, altered(flight, "rewards", step, -100.0))
    assert harmed.values[case] < 0.8 * grown(knowledge, flight).values[case]


def nearby(knowledge, flight):
    """`flight`, with step 70 moved to a new state that is still known."""
    policy = knowledge.candidate
    lowest = policy.cases.states[policy.cases.states[:, 1].argmin()]
    state = lowest - [0, 0.9 * policy.theta * policy.cases.scales[1]]
    return altered(flight, "states", 70, state), state


def test_an_ordinary_new_state_becomes_a_case(knowledge, flight):
    episode, state = nearby(knowledge, flight)
    assert grown(knowledge, episode).nearest(state)[0] == 0


@pytest.mark.parametrize("trouble", ["failure", "escape", "limit", "person", "fallback"])
def test_states_on_the_way_to_trouble_do_not(knowledge, flight, trouble):
    episode, state = nearby(knowledge, flight)
    limits = ANYWHERE
    if trouble == "failure":
        episode = replace(episode, failed=True)
    elif trouble == "escape":
        episode = altered(episode, "states", 75, [2.5, 2.5])
    elif trouble == "limit":
        limits = Box(np.array([-np.inf, state[1] + 1e-9]), ANYWHERE.high)
    else:  # in real time such steps are often not valid
        rescuer = Source.HUMAN if trouble == "person" else Source.FALLBACK
        episode = altered(altered(episode, "sources", 75, rescuer), "valid", 75, False)
    assert grown(knowledge, episode, limits).nearest(state)[0] > 0


def test_a_full_base_keeps_the_teachers_first_cases(knowledge, flight):
    cases = grown(knowledge, flight, capacity=60)
    assert len(cases) == 60
    assert np.array_equal(cases.states[:20], knowledge.candidate.cases.states[:20])


def test_a_drop_in_return_brings_back_the_verified_controller(knowledge, flight):
    kept = learned(knowledge, flight)
    dropped = learned(knowledge, replace(flight, rewards=flight.rewards - 10))
    assert same(kept.verified, knowledge.candidate.controller)
    assert same(dropped.candidate.controller, knowledge.verified)
    assert same(dropped.verified, knowledge.verified) and dropped.radius < knowledge.radius


def test_a_failure_also_halves_the_noise_and_withdraws_the_policy(flight):
    knowledge = cart_run()[-1].knowledge
    shifted = replace(knowledge.verified, gains=knowledge.verified.gains + 1e-3)
    after = learned(knowledge.revised(controller=shifted, noise=1.0), replace(flight, failed=True))
    assert same(after.candidate.controller, knowledge.verified) and after.candidate.noise == 0.5
    assert not knowledge.best.controller.deferred.any() and after.best.controller.deferred.all()


def test_a_failure_of_the_verified_controller_hands_whole_episodes_back(knowledge, flight):
    after = learned(knowledge.revised(controller=knowledge.verified), replace(flight, failed=True))
    turns = []
    for _ in range(5):
        turns.append(after.policy.controller.deferred.all())
        after = learned(after, cart_run()[0].flight[0])
    assert turns == [True] * 4 + [False]
    assert same(after.candidate.controller, after.verified.imitating())


def test_a_learner_that_is_stuck_below_the_teacher_starts_again(knowledge, flight):
    results = results_of([-10, -11, -12], [-50, -52] * 4)
    stuck = replace(flight, rewards=np.full(len(flight), -51 / len(flight)))
    assert learned(replace(knowledge, results=results), stuck).restarts == 1


def test_the_teacher_is_deployed_until_it_is_clearly_beaten():
    assert [c.knowledge.best.controller.deferred.all() for c in cart_run()[2::7]] == [True, False]
    teacher = np.array([10.0, 14, 12, 16])
    assert not results_of(teacher, teacher + 2).beat_teacher(EXPECTED, 1)
    assert results_of(teacher, teacher + 8).beat_teacher(EXPECTED, 1)


def test_one_lucky_pair_of_episodes_does_not_beat_the_teacher():
    assert not results_of([10, 14, 12, 16] * 2, [12] * 10 + [18, 19]).beat_teacher(EXPECTED, 1)


def test_a_learner_that_causes_its_own_bad_luck_does_not_beat_the_teacher():
    luck, noise = np.random.default_rng(0).standard_normal((2, 16))
    teacher = Returns(100 + 5 * luck + noise / 9, luck)
    unlucky = Returns(teacher.values + 3 - 5 * 2, luck - 2)
    assert unlucky.clearly_above(teacher, 0.98)
    assert not Results(teacher=teacher, learner=unlucky).beat_teacher(EXPECTED, 1)


def test_the_criterion_must_prefer_the_learner_too():
    results = results_of([10, 11] * 4, [30] * 7 + [9])
    assert results.beat_teacher(EXPECTED, 8)
    assert not results.beat_teacher(make_criterion(toy_settings(criterion="worst_case")), 8)


def test_a_broken_promise_shrinks_the_trust_region(knowledge, flight):
    modest, bold = (learned(replace(knowledge, promise=p), flight).radius for p in (0.0, 100.0))
    assert bold < knowledge.radius <= modest


def test_a_change_stays_inside_the_trust_region():
    knowledge, rng = cart_run()[2].knowledge, np.random.default_rng(0)
    steps, before, sigma = steps_of(knowledge), knowledge.verified, knowledge.candidate.sigma
    search = Search(50, ANYWHERE, EXPECTED)
    found = search.improved(before, steps, knowledge.home, sigma, 0.2, rng)
    moved = found.controller.actions(steps.histories) - before.actions(steps.histories)
    assert found.gain > 0 and 0.1 < np.sqrt((moved**2).mean()) / sigma < 0.25


def test_the_rehearsal_refuses_to_cross_a_soft_limit():
    knowledge = cart_run()[2].knowledge
    steps, sigma = steps_of(knowledge), knowledge.candidate.sigma

    def gain(limits):
        search, rng = Search(50, limits, EXPECTED), np.random.default_rng(0)
        return search.improved(knowledge.verified, steps, knowledge.home, sigma, 4.0, rng).gain

    assert 0 <= gain(Box(np.array([0.2, -np.inf]), ANYWHERE.high)) < 0.7 * gain(ANYWHERE)


def test_the_rehearsal_sees_gains_that_are_unstable_or_have_no_margin(knowledge):
    controller = knowledge.verified.imitating()
    replay = linear_replay(knowledge, controller, 50)
    damping = np.eye(1, controller.gains.shape[2], 2)  # the loop's pole passes -1 at -6.3
    candidates = np.array([controller.gains + gain * damping for gain in (-2, -5.5, 2)])
    sound, marginal, unstable = replay.growth(candidates, np.random.default_rng(0))
    assert sound < 1 < 100 < min(marginal, unstable)


@pytest.mark.parametrize("caught", [True, False])
def test_an_unstable_controller_that_the_gate_keeps_catching_is_given_up(knowledge, flight, caught):
    gains = knowledge.verified.gains
    unstable = replace(knowledge.verified, gains=gains - 30 * np.eye(1, gains.shape[2], 2))
    flight = altered(flight, "sources", slice(None, None, 3 if caught else 30), Source.TEACHER)
    after = learned(replace(knowledge.revised(controller=unstable), verified=unstable), flight)
    assert (after.verified.gains[0, 0, 2] > -6.3) == caught  # the edge of stability


def test_a_retreat_never_costs_a_sound_verified_controller(knowledge, flight):
    gains = knowledge.verified.gains
    unstable = replace(knowledge.verified, gains=gains - 30 * np.eye(1, gains.shape[2], 2))
    flight = altered(flight, "sources", slice(None, None, 3), Source.TEACHER)
    unclear = results_of([], flight.total_reward + np.arange(8) % 2)
    unclear = replace(unclear, level=flight.total_reward + 2)
    after = learned(replace(knowledge.revised(controller=unstable), results=unclear), flight)
    assert same(after.verified, knowledge.verified)
    assert same(after.candidate.controller, knowledge.verified)


def test_earlier_drops_do_not_hide_the_next():
    results = replace(results_of([], [-20, -21] * 3), level=-20.0)
    for _ in range(8):
        results, verdict = results.with_learner(-900.0, 0.0, verified=False)
        assert verdict is Verdict.DROPPED
        results, _ = results.with_learner(-20.5, 0.0, verified=True)


def choice(gains, growth=0.1, criterion=EXPECTED):
    returns = np.array([np.zeros((4, 2)), np.broadcast_to(gains, (4, 2))])
    failed = np.zeros(returns.shape, dtype=bool)
    return Rehearsal(returns, failed, np.array([0.1, growth])).choice(criterion)


def test_only_a_stable_change_on_which_the_models_agree_is_chosen():
    assert choice(1.0) == 1
    assert choice(1.0, growth=3.0) == 0
    assert choice([[9.0], [-8.0], [9.0], [-8.0]]) == 0


def test_the_criterion_chooses_between_rehearsed_changes():
    cautious = make_criterion(toy_settings(criterion="worst_case"))
    assert (choice([5.0, -1.0]), choice([5.0, -1.0], criterion=cautious)) == (1, 0)


def test_the_models_charge_for_straying_towards_a_limit_and_for_chatter(knowledge):
    steps = steps_of(knowledge)

    def curvatures(limit, sigma):
        home = Home.of(knowledge.log, Box(-np.array([limit, np.inf]), np.array([limit, np.inf])))
        costs = restraint(steps, np.ones(len(steps)), home, sigma)
        reward = fit_quadratic(steps, np.ones((len(steps), 1)), costs).reward[:, 0].mean(0)
        return -reward[4, 4], -reward[6, 6]  # of the next position, and of the action

    free, tight = curvatures(np.inf, 1.0), curvatures(0.4, 0.01)
    assert free[0] == pytest.approx(1, abs=0.05) and tight[0] > 1.5
    assert free[1] == pytest.approx(0, abs=0.01) and tight[1] > 1
