import pickle
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from guided_toys import Cart, cart_problem, cart_run, soft_spring

from prsrl_ros import training
from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.policy import Judgement
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.evidence import evidence
from prsrl_ros.learning.supervisor.outcome import Comparison, Outcome
from prsrl_ros.learning.supervisor.standing import Supervised, Turn
from prsrl_ros.learning.supervisor.supervisor import Supervisor
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.checkpoint import Checkpoints


def episode(cost, share=1.0, failed=False, jump=0.0):
    states = np.cumsum(jump * (np.arange(41) == 20))[:, None]
    return Episode(
        states=states,
        actions=np.zeros((40, 1)),
        rewards=np.append(0, np.full(39, -cost / 39)),
        sources=np.where(np.arange(40) < 40 * share, Source.LEARNER, Source.TEACHER),
        valid=np.ones(40, dtype=bool),
        cases=np.full(40, -1),
        failed=failed,
    )


class Counter(NamedTuple):
    """An improver, and its own knowledge: each candidate is a new number."""

    policy: int = 0
    best: int = 0
    judgements: tuple = ()

    def initial(self):
        return self

    def update(self, own, _, __, judgement):
        return Counter(
            own.policy + (judgement is not Judgement.OTHER), 0, (*own.judgements, judgement)
        )


def supervised(costs, episodes, start=None, learning=True, **learners):
    """`costs(policy)` is an episode's cost, where the teacher is None. Gives every standing."""
    supervisor = Supervisor(Counter(), lambda outcomes: outcomes.mean, learning=learning)
    history = [start or supervisor.initial()]
    for _ in range(episodes):
        rungs = (history[-1].policy if learning else history[-1].best).rungs
        flown = episode(costs(rungs[0].policy), **learners) if rungs else episode(costs(None), 0)
        history.append(supervisor.update(history[-1], flown, None))
    return history


def kinds(history):
    return [event.kind for knowledge in history[1:] for event in knowledge.standing.events]


def noisy(ours, teachers=10.0, seed=0):
    rng = np.random.default_rng(seed)
    return lambda policy: (teachers if policy is None else ours) * rng.lognormal(0, 0.1)


def test_what_is_deployed_is_the_frozen_policy_that_drove_the_whole_test():
    drove, costs = [], noisy(1.0)
    history = supervised(lambda policy: drove.append(policy) or costs(policy), 12)
    proof = next(i for i, knowledge in enumerate(history) if knowledge.standing.deployed)
    deployed = history[proof].standing.deployed
    assert drove[:3] == [None] * 3
    assert drove[:proof].count(deployed.policy) == len(deployed.record) >= 2


@pytest.mark.parametrize("flaw", [{"share": 0.3}, {"failed": True}])
def test_a_candidate_that_hardly_drove_or_failed_is_neither_kept_nor_deployed(flaw):
    history = supervised(noisy(1.0), 30, **flaw)
    assert Judgement.KEPT not in history[-1].own.judgements and not history[-1].standing.deployed


def test_a_useless_correction_is_tested_but_not_deployed():
    told = [kind for seed in range(8) for kind in kinds(supervised(noisy(10.0, seed=seed), 80))]
    assert events.TESTING in told and events.PROVED not in told


def test_the_evidence_is_valid_however_often_it_is_looked_at():
    rng, crossings = np.random.default_rng(0), 0
    for _ in range(100):
        ours, theirs = ([Outcome.of(episode(c)) for c in rng.lognormal(0, 1, 12)] for _ in range(2))
        crossings += any(evidence(Comparison(ours[:k], theirs[: k + 1])) > 5 for k in range(2, 12))
    assert 0 < crossings <= 100 / 5


def test_luck_is_allowed_for():
    jumps = np.random.default_rng(0).uniform(1, 5, (2, 7))
    ours, theirs = (
        [Outcome.of(episode(cost * (jump**2 + 1), jump=jump)) for jump in row]
        for cost, row in zip((0.7, 1.0), jumps, strict=True)
    )
    blind = ([replace(outcome, jumps=np.zeros(1)) for outcome in x] for x in (ours, theirs))
    assert evidence(Comparison(*blind)) < 5 and evidence(Comparison(ours, theirs)) > 1000


def test_candidates_that_trail_the_teacher_get_ever_fewer_turns():
    history = supervised(noisy(20.0), 80)
    alone = [knowledge.standing.turn(learning=True) is Turn.TEACHER for knowledge in history]
    assert Judgement.ABANDONED in history[-1].own.judgements and np.mean(alone[30:]) > 0.7


def test_what_it_remembers_stops_growing():
    history = supervised(noisy(10.0), 140, learning=False)
    early, full, late = (len(pickle.dumps(history[i].standing)) for i in (20, 70, 140))
    assert early < full == late


def with_failures(ours, teachers, episodes, start=None, seed=0):
    """Each fails with its own chance. Gives every standing, and the learner's failures."""
    supervisor, rng = Supervisor(Counter(), lambda x: x.mean), np.random.default_rng(seed)
    history, failures = [start or supervisor.initial()], 0
    for _ in range(episodes):
        drives = bool(history[-1].policy.rungs)
        failed = bool(rng.random() < (ours if drives else teachers))
        cost = (1 if drives else 10) * rng.lognormal(0, 0.1)
        history.append(supervisor.update(history[-1], episode(cost, drives, failed), None))
        failures += drives and failed
    return history, failures


@pytest.mark.parametrize("seed", range(3))
def test_a_second_failure_that_the_teacher_never_has_halts_the_learning(seed):
    history, failures = with_failures(0.15, 0.0, 100, seed=seed)
    assert failures == 2 == history[-1].own.judgements.count(Judgement.ABANDONED)
    assert kinds(history).count(events.HALTED) == 1 and not history[-1].policy.rungs


def test_a_halt_keeps_what_was_proved_and_ends_when_the_teacher_fails_too():
    proved = supervised(noisy(1.0), 12)[-1]
    halted = with_failures(1.0, 0.0, 20, proved)[0][-1]
    assert halted.standing.halted and halted.best.rungs[0].policy == proved.best.rungs[0].policy
    history, _ = with_failures(0.0, 1.0, 1, halted)
    assert kinds(history) == [events.TRYING] and not history[-1].standing.halted


def test_a_learner_that_fails_less_than_its_teacher_goes_on():
    history, failures = with_failures(0.1, 0.6, 80)
    assert failures > 2 and not history[-1].standing.halted


@pytest.mark.parametrize(
    ("ours", "teachers", "handed_back", "stays"),
    [(1.0, 10.0, False, True), (12.0, 10.0, True, False), (12.0, 200.0, True, True)],
)
def test_a_deployed_policy_stays_only_while_it_beats_the_teacher(
    ours, teachers, handed_back, stays
):
    proved = supervised(noisy(1.0), 12)[-1]
    start = Supervised(proved.own, replace(proved.standing, trial=None))
    history = supervised(noisy(ours, teachers, seed=1), 40, start, learning=False)
    assert (events.HANDED_BACK in kinds(history)) == handed_back
    assert bool(history[-1].best.rungs) == stays


def test_recordings_replace_the_first_watching_and_prove_nothing():
    recorded = [checkpoint.flight[0] for checkpoint in cart_run()]
    knowledge = Checkpoints(cart_problem()).seeded(recorded).knowledge
    assert knowledge.policy.rungs and not knowledge.best.rungs


@pytest.mark.parametrize(("gain", "offset", "cause"), [(0, 0.25, "behind"), (-6, 0, "shake")])
def test_a_bad_candidate_is_withdrawn_within_the_episode(gain, offset, cause):
    before = cart_run()[-1]
    own, standing = before.knowledge.own, replace(before.knowledge.standing, trial=None)
    gains = own.kept.gains.copy()
    gains[0, 1] += 3 * gain
    bad = replace(own.kept, gains=gains, offset=own.kept.offset + offset, bound=np.full(1, 0.3))
    start = replace(before, knowledge=Supervised(replace(own, candidate=bad), standing))
    problem = cart_problem(episodes=before.episode + 1, gate="none")
    (after,) = training.episodes(problem, start)
    told = [entry.event for entry in after.journal[len(before.journal) :]]
    assert told[0].kind == events.WITHDRAWN and cause in told[0].reason and told[0].step < 100
    assert not after.last_row.failed
    assert after.knowledge.own.kept is own.kept


class LoadedCart(Cart):
    def step(self, action):
        return super().step(action + 0.15)


@pytest.mark.parametrize("plant", [Cart, LoadedCart])
def test_a_deployment_warns_if_and_only_if_the_plant_has_changed(plant):
    settings = cart_problem(episodes=4).settings.changed(deploy="memory")
    problem = make_problem(settings, lambda _: plant(), soft_spring)
    start = Checkpoints(problem).first(cart_run()[-1].knowledge)
    *_, last = training.episodes(problem, start)
    warned = [number for number, event in last.journal if event.kind == events.PLANT_CHANGED]
    assert warned == ([1] if plant is LoadedCart else [])


def test_it_serves_the_papers_method_too():
    run = list(training.episodes(cart_problem(method="prsrl", supervise=True, episodes=6)))
    assert [bool(each.last_row.learner_share) for each in run] == [False] * 3 + [True] * 3
    assert not run[-1].knowledge.best.rungs
