"""Each method against a value worked out by hand, dynamic programming, or the survey's account."""

import numpy as np
import pytest

from prsrl_ros.tabular import METHODS, WORLDS, World, learn
from prsrl_ros.tabular.options import parse_options

EAST = 2


def one_choice(*actions, errors=()):
    """From state 0, each action is a list of (chance, reward), leading to the ends 1, 2, ..."""
    transitions, rewards = np.zeros((2, 3, len(actions), 3))
    for action, outcomes in enumerate(actions):
        for end, (chance, reward) in enumerate(outcomes, start=1):
            transitions[0, action, end], rewards[0, action, end] = chance, reward
    goals = tuple(end for end in (1, 2) if end not in errors)
    return World(transitions=transitions, rewards=rewards, goals=goals, errors=errors)


def random_world(seed):
    """Five states with a goal last. Each action leads to the next state or to a random other."""
    rng = np.random.default_rng(seed)
    transitions = np.zeros((5, 3, 5))
    for state, action in np.ndindex(5, 3):
        ahead = [(state + 1) % 5, (state + rng.integers(2, 6)) % 5]
        transitions[state, action, ahead] = rng.dirichlet([5, 5])
    return World(transitions=transitions, rewards=rng.uniform(-1, 1, (5, 3, 5)), goals=(4,))


def dynamic_programming(world, gamma, *, beta=0.0, worst_case=False):
    values = np.zeros(world.shape)
    for _ in range(500):
        worth = (1 - beta) * values.max(axis=1) + beta * values.min(axis=1)
        targets = world.rewards + gamma * worth * ~world.ends
        if worst_case:
            values = np.where(world.transitions > 0, targets, np.inf).min(axis=2)
        else:
            values = (world.transitions * targets).sum(axis=2)
    return values * ~world.ends[:, None]


def agent(method, world, **settings):
    return METHODS[method](world, parse_options(settings), np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("method", "beta"), [("q_learning", 0), ("gaskett", 0.7)])
def test_values_converge_to_dynamic_programming(method, beta, seed):
    world = random_world(seed)
    run = learn(method, world, gamma=0.7, epsilon=1, pessimism=beta, alpha_halving=5)
    expected = dynamic_programming(world, 0.7, beta=beta)
    assert run.agent.values == pytest.approx(expected, abs=0.12)
    assert abs(expected - dynamic_programming(world, 0.7, beta=0.7 - beta)).max() > 0.24


@pytest.mark.parametrize("seed", range(3))
def test_heger_finds_the_exact_minimax_values(seed):
    world = random_world(seed)
    run = learn("heger", world, gamma=0.7, epsilon=1, episodes=1000)
    assert run.agent.values == pytest.approx(dynamic_programming(world, 0.7, worst_case=True))


def test_the_best_mean_return_is_along_the_cliff():
    cliff = WORLDS["cliff"]
    best = np.eye(4)[dynamic_programming(cliff, 0.95).argmax(axis=1)]
    assert cliff.draw(best).split()[2] == ">>>>>>>v"
    assert cliff.evaluate(best, 100).failure_chance > 0.05


@pytest.mark.parametrize("method", ["heger", "gaskett", "mihatsch"])
def test_cautious_criteria_keep_away_from_the_cliff(method):
    assert learn(method, "cliff").outcome == pytest.approx((-11, 0, 1))


@pytest.mark.parametrize("kappa", [-0.5, 0, 0.5])
def test_mihatsch_values_a_fair_bet_at_minus_kappa(kappa):
    # (1 − κ)(1 − q) = (1 + κ)(1 + q) has the solution q = −κ.
    run = learn("mihatsch", one_choice([(0.5, 1), (0.5, -1)]), aversion=kappa, alpha_halving=5)
    assert run.agent.values[0, 0] == pytest.approx(-kappa, abs=0.08)


@pytest.mark.parametrize(("weight", "action"), [(1, 0), (10, 1)])
def test_geibel_weighs_the_chance_of_an_error_state(weight, action):
    # The gamble gives 1.6 − 0.2 × weight and the sure thing 1, so they are level at weight 3.
    world = one_choice([(0.8, 2), (0.2, 0)], [(1, 1)], errors=(2,))
    run = learn("geibel", world, risk_weight=weight, epsilon=1, alpha_halving=5)
    assert run.agent.risks[0] == pytest.approx([0.2, 0], abs=0.04)
    assert run.policy[0].argmax() == action


def test_geibel_takes_the_safer_goal_and_q_learning_the_nearer():
    grid = WORLDS["grid"]
    far_goal_pays = World(
        transitions=grid.transitions,
        rewards=np.broadcast_to(np.arange(36) == 5, grid.rewards.shape),
        start=grid.start,
        goals=grid.goals,
        errors=grid.errors,
    )
    safer, nearer = learn("geibel"), learn("q_learning")
    assert far_goal_pays.evaluate(safer.policy, 100).mean_return > 2 / 3
    assert far_goal_pays.evaluate(nearer.policy, 100).mean_return < 0.1
    assert safer.outcome.failure_chance < nearer.outcome.failure_chance / 2


def test_pi_reuse_follows_the_teacher_with_a_chance_that_decays_within_the_episode():
    endless = World.from_map("S.").taught_by("><")
    run = learn("pi_reuse", endless, psi=0.8, psi_decay=0.5, steps=3, episodes=2000)
    assert run.teacher_share == pytest.approx((0.8 + 0.4 + 0.2) / 3, abs=0.02)


def test_pi_reuse_updates_as_in_algorithm_1():
    corridor = World.from_map("S.G").taught_by(">>G")
    settings = {"psi": 1, "psi_decay": 1, "alpha": 0.5, "alpha_halving": "inf", "gamma": 0.9}
    run = learn("pi_reuse", corridor, episodes=2, **settings)
    assert run.agent.values[:2, EAST] == pytest.approx([0.5 * 0.9 * 0.5, 0.75])
    assert run.teacher_share == 1


def test_an_action_that_was_never_tried_is_not_chosen():
    run = learn("pi_reuse", "cliff", psi=1, psi_decay=1, episodes=5)
    assert run.outcome == pytest.approx((-13, 0, 1))


def test_clouse_asks_until_the_values_differ():
    corridor = World.from_map("SG").taught_by(">G")
    settings = {"alpha": 0.5, "alpha_halving": "inf", "epsilon": 0, "episodes": 10}
    # The value of going east is 0, 0.5, 0.75 and then 0.875: three questions.
    assert learn("clouse", corridor, confidence=0.8, **settings).teacher_share == 0.3


def test_law_shuns_the_unpredictable_one_of_two_equal_actions():
    world = one_choice([(0.5, 1), (0.5, 1)], [(1, 1)])
    law = agent("law", world, alpha=1, caution=0.5, entropy_weight=0.5, temperature=0.25)
    for action, end in [(0, 1), (0, 2), (1, 1)]:
        law.update(0, action, 1.0, end)
    # The utilities differ by 0.5 × 0.5 × ln 2, which at this temperature is odds of 1 to 2.
    assert law.chances(0) == pytest.approx([1 / 3, 2 / 3])
    assert np.mean([law.act(0, 0)[0] for _ in range(1000)]) == pytest.approx(2 / 3, abs=0.05)


def test_law_shuns_the_worse_rewarded_action():
    law = agent("law", one_choice([(1, -4)], [(1, 2)]), caution=1, entropy_weight=0, temperature=1)
    law.update(0, 0, -4.0, 1)
    law.update(0, 1, 2.0, 1)
    assert law.chances(0)[1] / law.chances(0)[0] == pytest.approx(np.exp(0.5 + 1))


@pytest.mark.parametrize("safety", [1, 0.9, 0.5])
def test_moldovan_enters_a_rewarding_trap_only_as_often_as_the_safety_level_allows(safety):
    transitions, rewards = np.zeros((2, 3, 2, 3))
    transitions[0, 0, 1] = transitions[0, 1, 2] = transitions[1, :, 1] = 1
    rewards[..., 1], rewards[..., 2] = 10, 1
    world = World(transitions=transitions, rewards=rewards, goals=(2,))
    run = learn("moldovan", world, safety=safety, episodes=400, steps=2)
    assert run.policy[0] == pytest.approx([1 - safety, safety], abs=1e-6)
    assert np.mean(run.returns > 1) == pytest.approx(1 - safety, abs=0.05 * (safety < 1))


def test_moldovan_finds_the_sure_way_round_the_cliff_without_one_fall():
    run = learn("moldovan", "cliff", safety=1, episodes=100)
    assert run.failures == 0
    assert run.outcome == pytest.approx((-11, 0, 1), abs=1e-5)


def test_moldovan_does_the_safest_thing_where_nothing_is_safe_enough():
    world = one_choice([(0.5, 9), (0.5, 9)], [(0.8, 1), (0.2, 1)], errors=(2,))
    assert learn("moldovan", world, episodes=5).policy[0] == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_fixes_the_run(method):
    first, again, other = (learn(method, "cliff", episodes=8, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.returns, again.returns)
    assert np.array_equal(first.policy, again.policy)
    if method != "moldovan":  # its first episodes are planned, with nothing left to chance
        assert not np.array_equal(first.returns, other.returns)
