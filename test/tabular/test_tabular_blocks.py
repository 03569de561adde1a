"""The blocks world against counts and formulas known for it, and learning in it."""

import numpy as np
import pytest

from prsrl_ros.errors import InputError
from prsrl_ros.tabular import GUIDANCE, learn_blocks
from prsrl_ros.tabular.__main__ import main
from prsrl_ros.tabular.blocks import FLOOR, GOALS, BlocksWorld, after, blocks_world, describe, moves


def stacked_on(state, block):
    return [state.index(block), *stacked_on(state, state.index(block))] if block in state else []


def random_state(rng, blocks):
    state = (FLOOR,) * blocks
    for _ in range(30):
        legal = list(moves(state))
        state = after(state, legal[rng.integers(len(legal))])
    return state


@pytest.mark.parametrize(("blocks", "states"), [(2, 3), (3, 13), (4, 73), (5, 501)])
def test_every_way_to_build_towers_is_listed_once(blocks, states):
    world = blocks_world("on", blocks)
    assert len(set(world.states)) == len(world.states) == states


@pytest.mark.parametrize("goal", GOALS)
def test_the_fewest_moves_are_those_of_the_known_formula(goal):
    world = blocks_world(goal, 5)
    for start in world.starts:
        state = world.states[start]
        expected = {
            "stack": 4 - max(len(stacked_on(state, block)) for block in range(5)),
            "unstack": 5 - state.count(FLOOR),
            "on": 1 + len({*stacked_on(state, 0), *stacked_on(state, 1)}),
        }
        assert world.fewest_moves[start] == expected[goal]
        after_teacher = world.successors[world.best_moves_of(start)]
        assert set(world.fewest_moves[after_teacher]) == {expected[goal] - 1}


def test_a_move_is_described_as_things_stand_before_it():
    tower_and_one = (FLOOR, FLOOR, 0, 2)  # 3 on 2 on A, and B alone
    relations, counts = describe(tower_and_one, (3, 1), {"A": 0, "B": 1})
    true = {name for name, value in relations.items() if value is True}
    assert true == {"clear(X)", "clear(Y)", "clear(B)", "Y = B", "above(X, A)"}
    assert (counts["height(X)"], counts["towers"], relations["height(Y) - tallest"]) == (3, 2, -2)


@pytest.mark.parametrize("seed", range(20))
def test_a_description_does_not_depend_on_the_names_of_the_blocks(seed):
    rng = np.random.default_rng(seed)
    blocks = int(rng.integers(2, 10))
    state = random_state(rng, blocks)
    name = dict(enumerate(rng.permutation(blocks).tolist())) | {FLOOR: FLOOR}
    renamed = tuple(name[state[block]] for block in sorted(range(blocks), key=name.get))
    for x, y in moves(state):
        assert describe(state, (x, y), {"A": 0, "B": 1}) == describe(
            renamed, (name[x], name[y]), {"A": name[0], "B": name[1]}
        )


def test_opposite_goals_have_the_same_features():
    assert np.array_equal(blocks_world("stack", 4).features, blocks_world("unstack", 4).features)


@pytest.mark.parametrize("seed", range(10))
def test_the_score_is_that_of_playing_from_every_start(seed):
    rng = np.random.default_rng(seed)
    world = blocks_world(list(GOALS)[seed % 3], 4)
    preferences = rng.normal(size=len(world.origins)) - world.fewest_moves[world.successors]
    solved, reached = [], []
    for start in world.starts:
        state, count = start, 0
        while not world.done[state] and count < len(world.states):
            state = world.successors[max(world.moves_of(state), key=preferences.__getitem__)]
            count += 1
        solved.append(count == world.fewest_moves[start])
        reached.append(world.done[state])
    assert world.score(preferences) == pytest.approx((np.mean(solved), np.mean(reached)))


def test_a_policy_gets_no_credit_for_a_tie():
    world = blocks_world("on", 4)
    assert world.score(np.zeros(len(world.origins))) == (0, 0)
    assert world.score(-world.fewest_moves[world.successors]) == (1, 1)


def test_the_tree_learns_the_true_values_of_a_world_that_it_has_explored():
    run = learn_blocks("unguided", blocks=[3], test_blocks=3, moves=600, temperature=10, gamma=0.5)
    world = blocks_world("on", 3)
    true = 0.5 ** world.fewest_moves[world.successors]
    playable = ~world.done[world.origins]
    assert run.q_tree.predict(world.features)[playable] == pytest.approx(true[playable])


@pytest.mark.parametrize(
    ("method", "traces"), [("unguided", 0), ("traces_first", 3), ("interleaved", 2)]
)
def test_the_teacher_moves_on_schedule_and_out_of_the_same_budget(method, traces):
    run = learn_blocks(method, moves=8, steps=1, traces=3, trace_every=4, test_blocks=3)
    assert (run.episodes, run.traces) == (8, traces)


def test_unguided_learning_never_asks_the_teacher(monkeypatch):
    monkeypatch.delattr(BlocksWorld, "best_moves_of")
    assert learn_blocks("unguided", moves=20, test_blocks=3).traces == 0
    with pytest.raises(AttributeError):
        learn_blocks("interleaved", moves=20, test_blocks=3)


def test_guidance_with_three_and_four_blocks_beats_unguided_learning_on_six():
    solved = {
        method: np.mean([learn_blocks(method, seed=seed).score.solved for seed in range(5)])
        for method in GUIDANCE
    }
    assert min(solved["traces_first"], solved["interleaved"]) > max(0.8, solved["unguided"] + 0.1)


def test_a_seed_fixes_the_run():
    world = blocks_world("on", 4)
    first, again, other = (
        learn_blocks("interleaved", moves=20, test_blocks=4, seed=s).policy.predict(world.relations)
        for s in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_command_compares_every_kind_of_guidance(capsys):
    main(["world:=blocks", "goal:=unstack", "blocks:=2,3", "test_blocks:=4", "moves:=30"])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[0] for row in rows] == list(GUIDANCE)
    assert rows[1][2:] == ["10", "100.00%", "100.00%"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("interleaved", "needs world:=blocks"),
        ("world:=blocks heger", "needs world:=grid or cliff"),
        ("world:=blocks episodes:=5", "needs world:=grid or cliff"),
        ("world:=block", "did you mean 'blocks'"),
        ("world:=blocks interleave", "did you mean 'interleaved'"),
        ("world:=blocks goal:=tower", "stack"),
        ("world:=blocks blocks:=3.5", "whole numbers"),
        ("world:=blocks blocks:=1,3", "at least 2"),
        ("world:=blocks test_blocks:=8", "at most 7"),
    ],
)
def test_the_command_names_a_mistake(words, cause, capsys):
    with pytest.raises(SystemExit) as stop:
        main(words.split())
    assert stop.value.code != 0
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(("goal", "blocks", "cause"), [("onn", 3, "'on'"), ("on", 8, "2 to 7")])
def test_a_bad_world_is_refused_with_the_cause(goal, blocks, cause):
    with pytest.raises(InputError, match=cause):
        BlocksWorld(goal, blocks)
