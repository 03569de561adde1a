"""The worlds, the checks on users' own, and the command."""

from dataclasses import replace

import numpy as np
import pytest

from prsrl_ros.errors import InputError
from prsrl_ros.tabular import METHODS, WORLDS, World, learn
from prsrl_ros.tabular.__main__ import main

CORRIDOR = World.from_map("EsG", slip=0.3)


def test_the_grid_slips_as_the_survey_says():
    grid = WORLDS["grid"]
    north = grid.transitions[grid.start, 0]
    assert north[grid.start + np.array([-6, 6, 1, -1])] == pytest.approx([0.79, 0.07, 0.07, 0.07])
    assert set(np.flatnonzero(grid.rewards[grid.start, 0])) == set(grid.goals)


def test_evaluation_matches_a_hand_calculation():
    east = np.eye(4)[[2, 2, 2]]
    # Each step: 0.7 to the goal, 0.1 to the error state, and 0.2 against a wall.
    assert CORRIDOR.evaluate(east, 2) == pytest.approx((0.84, 0.12, 0.84))
    assert CORRIDOR.evaluate(east, 100) == pytest.approx((7 / 8, 1 / 8, 7 / 8))


def test_the_loop_counts_what_evaluation_predicts():
    run = learn("pi_reuse", CORRIDOR.taught_by("E>G"), psi=1, psi_decay=1)
    assert run.failures / 3000 == pytest.approx(1 / 8, abs=0.02)
    assert run.returns.sum() == 3000 - run.failures


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: World.from_map("S. ."), "equal length"),
        (lambda: World.from_map(""), "exactly one start"),
        (lambda: World.from_map("S#"), "not '#'"),
        (lambda: World.from_map("S" + "." * 10**6), "at most 1000 states"),
        (lambda: World.from_map("sG", slip=2), "slip"),
        (lambda: World.from_map("SG", goal_reward=np.nan), "finite"),
        (lambda: replace(CORRIDOR, rewards=np.zeros(3)), "shape"),
        (lambda: replace(CORRIDOR, transitions=CORRIDOR.transitions / 2), "sum 1"),
        (lambda: replace(CORRIDOR, start=2), "distinct states"),
        (lambda: replace(CORRIDOR, goals=(-1,)), "distinct states"),
        (lambda: CORRIDOR.taught_by("E?G"), "teacher must be 3 actions"),
        (lambda: CORRIDOR.evaluate([2, 2, 2], 1), "a policy must be"),
        (lambda: learn("clouse", CORRIDOR), "no teacher"),
        (lambda: learn("moldovan", World.from_map("S" + "." * 256)), "at most 256 states"),
    ],
)
def test_a_bad_world_is_refused_with_the_cause(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_the_command_compares_every_method(capsys):
    main(["episodes:=3"])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == list(METHODS)


def test_the_command_draws_a_single_policy(capsys):
    main(["pi_reuse", "world:=cliff", "psi:=1", "psi_decay:=1", "episodes:=2"])
    output = capsys.readouterr().out
    assert "-13.000" in output
    assert output.endswith(">>>>>>>v\n^^^^^^^v\n^^^^^^^v\n^EEEEEEG\n")


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("hegger", "did you mean 'heger'"),
        ("world:=clif", "did you mean 'cliff'"),
        ("gama:=0.9", "did you mean 'gamma'"),
        ("gamma:=1", "at most 0.999"),
        ("gamma=0.9", "name:=value"),
    ],
)
def test_the_command_names_a_mistake(word, cause, capsys):
    with pytest.raises(SystemExit) as stop:
        main([word])
    assert stop.value.code != 0
    assert cause in capsys.readouterr().err
