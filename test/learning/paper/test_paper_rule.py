import numpy as np
import pytest

from prsrl_ros.learning.case_base import CaseBase
from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.paper.rule import (
    CaseKnowledge,
    CasePolicy,
    PaperImprover,
    discounted_returns,
)
from prsrl_ros.learning.policy import Situation
from prsrl_ros.learning.task import Box, Task
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.settings import Settings
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import episodes

T, L = Source.TEACHER, Source.LEARNER


def box(size):
    return Box(np.array([-size]), np.array([size]))


TASK = Task(actions=box(1.0), limits=box(100.0), soft_limits=box(50.0), scales=np.ones(1))


def improver(clone_episodes=0, **changes):
    worked = {"gamma": 0.5, "alpha": 0.5, "theta": 1, "use_decay": 1, "tolerance": 0.05}
    settings = Settings().changed(**worked | {"value_update": "positive"} | changes)
    return PaperImprover(settings, TASK, clone_episodes)


def episode(*steps, failed=False, valid=None):
    """Each step is (state, action, reward, source, nearest case)."""
    states, actions, rewards, sources, cases = map(np.array, zip(*steps, strict=True))
    return Episode(
        states=np.append(states, 0.0)[:, None],
        actions=1.0 * actions[:, None],
        rewards=1.0 * rewards,
        sources=sources,
        valid=np.array(valid or [True] * len(steps)),
        cases=cases,
        failed=failed,
    )


def two_cases(best_return=-12.0):
    cases = CaseBase.empty(np.ones(1), 1).extended(
        np.array([[0.0], [10.0]]), np.array([[0.1], [0.2]]), np.array([-8.0, -4.0])
    )
    policy = CasePolicy(cases=cases, theta=1.0, sigma=0.1)
    return CaseKnowledge(policy=policy, best_return=best_return, episodes=5)


# With γ = 1/2 and a mean reward of -2.5, what follows the last step is worth -5.
#   step 3, unknown: return = -1 - 5/2 = -3.5
#   step 2, unknown: return = -3 - 3.5/2 = -4.75
#   step 0, case 0:  δ = -2 - 4/2 + 8 = 4, so its action is replaced and V = -8 + 2
#   step 1, case 1:  δ = -4 - 4.75/2 + 4 = -2.375, so its action stays
WORKED = episode(
    (0.2, 0.15, -2, L, 0), (9.9, 0.25, -4, L, 1), (20, 0.3, -3, T, 1), (30, 0.4, -1, T, 1)
)


@pytest.mark.parametrize(("rule", "second_value"), [("positive", -4), ("both", -4 - 2.375 / 2)])
def test_algorithm_3_on_a_worked_episode(rule, second_value):
    before = two_cases()
    after = improver(value_update=rule).update(before, WORKED, None)
    cases = after.policy.cases
    assert cases.states[:, 0].tolist() == [0, 10, 20, 30]
    assert cases.actions[:, 0].tolist() == [0.15, 0.2, 0.3, 0.4]
    assert cases.values.tolist() == [-6, second_value, -4.75, -3.5]
    assert after.best_return == -10
    assert before.policy.cases.actions[:, 0].tolist() == [0.1, 0.2]
    assert before.policy.cases.values.tolist() == [-8, -4]


def test_the_policy_does_what_the_nearest_case_did():
    suggestion = two_cases().policy.suggest(Situation(np.array([7.0])))
    assert (suggestion.case, suggestion.distance, suggestion.action.tolist()) == (1, 3, [0.2])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("shortfall", "cases"), [(4.9, 3), (5.1, 2)])
def test_only_episodes_near_the_best_are_learned_from(sign, shortfall, cases):
    flown = episode((20, 0.3, sign * 100 - shortfall, T, 1))
    after = improver().update(two_cases(sign * 100.0), flown, None)
    assert (len(after.policy), after.best_return) == (cases, sign * 100)


def test_the_first_episode_is_accepted_though_its_return_is_negative():
    rule = improver()
    after = rule.update(rule.initial(), episode((0, 0, -7, T, -1), (3, 0, -7, T, -1)), None)
    assert (len(after.policy), after.best_return) == (2, -14)


@pytest.mark.parametrize("best_return", [None, -12.0])
def test_a_short_crash_is_never_the_best_episode(best_return):
    crash = episode((0, 0.9, -0.1, L, 0), (20, 0.9, -0.1, T, 1), failed=True)
    after = improver().update(two_cases(best_return), crash, None)
    assert after.best_return == best_return
    assert after.policy.cases.actions[:, 0].tolist() == [0.1, 0.2]


def test_only_the_teachers_steps_inside_the_soft_limits_become_cases():
    flown = episode(
        *[(20, 0, -1, T, 1), (60, 0, -1, T, 1), (21, 0, -1, Source.HUMAN, 1), (22, 0, -1, T, 1)],
        valid=[True, True, True, False],
    )
    assert improver().update(two_cases(), flown, None).policy.cases.states[2:].tolist() == [[20]]


def test_no_action_is_judged_across_a_gap_or_past_the_end():
    flown = episode(
        (0, 0.9, 5, L, 0), (0, 0.9, 0, L, 0), (10, 0.9, 5, L, 1), valid=[True, False, True]
    )
    after = improver().update(two_cases(), flown, None)
    assert after.policy.cases.actions[:, 0].tolist() == [0.1, 0.2]


@pytest.mark.parametrize(("credit", "kept"), [(1, [10, 20]), (0.3, [0, 10])])
def test_a_full_base_forgets_the_least_used_case(credit, kept):
    """The old cases have 1 and 4 uses, so the newcomer has 2.5 times its credit."""
    flown = episode(*[(10, 0.2, -1, L, 1)] * 3, (20, 0.3, -1, T, 1))
    after = improver(eta=2, newcomer_uses=credit).update(two_cases(), flown, None)
    assert after.policy.cases.states[:, 0].tolist() == kept


@pytest.mark.parametrize("failed", [False, True])
def test_returns_are_the_discounted_sums(failed):
    rewards = np.random.default_rng(0).normal(size=40)
    flown = episode(*[(0, 0, reward, T, -1) for reward in rewards], failed=failed)
    ahead = np.append(rewards, np.full(600, 0 if failed else rewards.mean()))
    sums = [ahead[t:] @ 0.9 ** np.arange(len(ahead) - t) for t in range(40)]
    assert discounted_returns(flown, 0.9) == pytest.approx(sums)


def test_cloning_keeps_only_states_further_than_theta_from_every_case():
    rule = improver(clone_episodes=2)
    first = episode(*[(x, x / 10, -1, T, -1) for x in (0, 0.5, 1.5, 2.2, 4)])
    second = episode(*[(x, x / 10, -1, T, 0) for x in (4.5, 6, 6.5)])
    cloned = rule.update(rule.update(rule.initial(), first, None), second, None)
    absorbed = rule.absorb(rule.initial(), [first, second], None)
    for knowledge in (cloned, absorbed):
        assert knowledge.policy.cases.states[:, 0].tolist() == [0, 1.5, 4, 6]
        assert knowledge.policy.cases.actions[:, 0].tolist() == [0, 0.15, 0.4, 0.6]
        assert knowledge.best_return is None


def flights(**settings):
    problem = make_problem(resolve({"episodes": 5, "steps": 300, **settings}))
    return list(episodes(problem))


def test_pisrl_explores_once_it_has_cloned_the_teacher():
    rows = flights(method="pisrl", clone_episodes=3)[-1].rows
    assert [row.teacher_share == 1 for row in rows] == [True, True, True, False, False]
    assert 0 < rows[2].cases < 300


def test_pisrl_without_cloning_starts_from_an_empty_base():
    rows = flights(method="pisrl", clone_episodes=0)[-1].rows
    assert (rows[0].teacher_share, rows[0].cases) == (1, 300)
    assert rows[1].teacher_share < 0.9


@pytest.mark.parametrize("plant", ["helicopter", "business"])
def test_the_base_stays_within_eta_and_the_best_return_never_falls(plant):
    checkpoints = flights(method="prsrl", plant=plant, steps=52, episodes=8, eta=60, tolerance=1)
    assert max(len(checkpoint.knowledge.policy) for checkpoint in checkpoints) == 60
    returns = [checkpoint.last_row.total_reward for checkpoint in checkpoints]
    bests = [checkpoint.knowledge.best_return for checkpoint in checkpoints]
    assert bests == pytest.approx(np.maximum.accumulate(returns))
