import csv
import subprocess
import sys

import numpy as np
import pytest
from graph_harness import ROOT
from scipy.spatial.transform import Rotation

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.plants import Helicopter, helicopter_teacher, random_wind
from prsrl_ros.plants.helicopter import WINDS, physics, wind_parameters

REFERENCE = ROOT.parent / "shared" / "helicopter"
needs_reference = pytest.mark.skipif(
    not REFERENCE.is_dir(), reason="the competition simulator's reference data are not here"
)


def reference_rows(pattern):
    (path,) = REFERENCE.glob(pattern)
    return list(csv.DictReader(path.read_text().splitlines()))


def columns(row, prefix, count):
    return np.array([float(row[f"{prefix}{i}"]) for i in range(count)])


def fly(plant, policy=helicopter_teacher, seed=0):
    """The states, the rewards and the two flags of the last step."""
    states, rewards = [plant.reset(seed=seed)[0]], []
    while True:
        state, reward, failed, timed_out, _ = plant.step(policy(states[-1]))
        states.append(state)
        rewards.append(reward)
        if failed or timed_out:
            return np.array(states), np.array(rewards), failed, timed_out


def full_aileron(_state):
    return [1, 0, 0, 0.23]


@needs_reference
@pytest.mark.parametrize("name", ["traj1", "traj3", "traj4", "traj6"])
def test_replays_the_reference_trajectory(name):
    rows = reference_rows(f"{name}_*.csv")
    year, number = rows[0]["version"], rows[0]["mdp"]
    plant = Helicopter("none" if number == "none" else f"{year}/{number}")
    plant._draws = (columns(row, "g", 6) for row in rows)
    for row in rows:
        state, reward, failed, _, _ = plant.step(columns(row, "a", 4))
        np.testing.assert_allclose(state, columns(row, "o", 12), rtol=0, atol=1e-9)
        np.testing.assert_allclose(plant.carry, columns(row, "noise", 6), rtol=0, atol=1e-9)
        assert reward == pytest.approx(float(row["reward"]), rel=0, abs=1e-9)
        assert failed == (row["terminal"] == "1")


@needs_reference
def test_the_teacher_gives_the_reference_actions():
    state = np.zeros(12)
    for row in reference_rows("traj1_*.csv"):
        np.testing.assert_allclose(helicopter_teacher(state), columns(row, "a", 4), atol=1e-15)
        state = columns(row, "o", 12)


@needs_reference
@pytest.mark.parametrize("year", [2008, 2009])
def test_the_named_winds_are_the_competitions(year):
    for row in reference_rows(f"wind_{year}.csv"):
        number, *parameters = row.values()
        assert WINDS[f"{year}/{number}"] == tuple(map(float, parameters))


def test_the_teacher_earns_the_papers_return():
    plant = Helicopter()
    returns = [fly(plant, seed=seed)[1].sum() for seed in range(10)]
    assert np.mean(returns) == pytest.approx(-78035.93, rel=0.01)


def test_compiled_and_plain_physics_give_the_same_bits():
    pytest.importorskip("numba")
    rng = np.random.default_rng(0)
    for sigma in (0.0, 0.0, 0.02, 0.05, 0.3, 2.0):
        wind, noise = random_wind(rng), sigma * rng.standard_normal((600, 4))
        compiled, plain = Helicopter(wind, steps=600), Helicopter(wind, steps=600)
        plain._advance = physics.advance
        assert compiled._advance is not physics.advance
        flights = [
            fly(plant, lambda state, rows=rows: helicopter_teacher(state) + next(rows))
            for plant, rows in ((compiled, iter(noise)), (plain, iter(noise)))
        ]
        np.testing.assert_equal(*flights)


@pytest.mark.parametrize(
    "script",
    [
        "h = Helicopter(); helicopter_teacher(h.reset()[0]); assert 'numba' not in sys.modules",
        "sys.modules['numba'] = None; assert Helicopter().step([0, 0, 0, 0.23])[1] < 0",
    ],
    ids=["numba is not imported before the first step", "it flies without numba"],
)
def test_numba_is_optional(script):
    prelude = "import sys; from prsrl_ros.plants import *; "
    subprocess.run([sys.executable, "-c", prelude + script], check=True, cwd=ROOT)


def test_surviving_to_the_horizon_is_no_failure_and_the_last_step_is_free():
    _, rewards, failed, timed_out = fly(Helicopter(steps=50))
    assert (len(rewards), rewards[-1], failed, timed_out) == (50, 0.0, False, True)


def test_an_early_crash_pays_for_the_steps_not_flown():
    _, rewards, failed, timed_out = fly(Helicopter(steps=600), full_aileron)
    assert (failed, timed_out) == (True, False)
    assert rewards[-1] == -1748.7800552981078 * (600 - len(rewards))


def test_a_crash_on_the_last_step_is_a_failure_with_no_penalty():
    steps = len(fly(Helicopter(), full_aileron)[1])
    _, rewards, failed, timed_out = fly(Helicopter(steps=steps), full_aileron)
    assert (rewards[-1], failed, timed_out) == (0.0, True, False)


@pytest.mark.parametrize(
    ("index", "value", "crashes"),
    [(3, 20.5, True), (4, -20.5, True), (5, 25.0, False), (0, 5.1, True), (8, 14.0, True)],
)
def test_limits_apply_to_everything_but_altitude(index, value, crashes):
    plant = Helicopter("none", noise=False)
    plant._body[index] = value
    assert plant.step([0, 0, 0, 0.23])[2] is crashes


def test_an_ended_episode_cannot_be_stepped():
    plant = Helicopter(steps=1)
    fly(plant)
    with pytest.raises(RunError, match="reset"):
        plant.step(np.zeros(4))


def test_the_carry_and_the_seed_fix_the_next_episode():
    first, second, fresh = (Helicopter(steps=300) for _ in range(3))
    fly(first, seed=1)
    second.carry = first.carry
    states = fly(first, seed=2)[0]
    assert np.array_equal(states, fly(second, seed=2)[0])
    assert not np.array_equal(states, fly(fresh, seed=2)[0])


def test_actions_are_clipped_without_changing_the_callers_array():
    action = np.array([3.0, -7.0, 1.5, -2.0])
    state = Helicopter(noise=False).step(action)[0]
    assert np.array_equal(state, Helicopter(noise=False).step([1, -1, 1, -1])[0])
    assert action.tolist() == [3.0, -7.0, 1.5, -2.0]


def test_the_state_is_the_world_motion_seen_from_the_body():
    plant = Helicopter("2008/7", steps=80)
    state, motion = fly(plant)[0][-1], plant.motion
    to_body = Rotation.from_quat(motion.attitude).inv()
    seen = [to_body.apply(motion.velocity), to_body.apply(motion.position), motion.rates]
    np.testing.assert_allclose(state, np.concatenate([*seen, motion.attitude[:3]]), atol=1e-9)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ([0, np.nan, 0, 0], "'elevator' in the action is nan"),
        ([0, 0, 0, np.inf], "collective"),
        ([0, 0, 0], "4 numbers"),
        (np.zeros((4, 1)), "4 numbers"),
        ("up", "must be numbers"),
    ],
)
def test_a_bad_action_is_refused_before_anything_moves(action, message):
    plant = Helicopter()
    with pytest.raises(InputError, match=message):
        plant.step(action)
    assert not plant.carry.any()


@pytest.mark.parametrize("wind", ["[0.1, 0]", " 1e-1,0 ", "(0.1, 0.0)", [0.1, 0], np.r_[0.1, 0]])
def test_raw_winds_can_be_written_in_many_ways(wind):
    assert wind_parameters(wind) == (0.1, 0.0)


def test_a_gusting_wind_of_no_amplitude_is_the_steady_one():
    steady, gusting = [0.4, 0.2], [0.4, 0, 0.3, 0.4, 0.2, 0, 0.9, 0.2]
    np.testing.assert_equal(fly(Helicopter(steady, steps=50)), fly(Helicopter(gusting, steps=50)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wind": "2009-3"}, "did you mean '2009/3'"),
        ({"wind": "2009/10"}, "unknown wind"),
        ({"wind": [0.1, 0.2, 0.3]}, "not 3"),
        ({"wind": "[0.1, calm]"}, "list of numbers"),
        ({"wind": 3}, "list of numbers"),
        ({"wind": [1.5, 0]}, r"\[-1, 1\], not 1.5"),
        ({"wind": [np.nan, 0]}, "not nan"),
        ({"wind": [-0.1] * 8}, r"\[0, 1\]"),
        ({"steps": 0}, "steps"),
        ({"steps": 2.5}, "steps"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Helicopter(**settings)


def test_random_winds_follow_the_organisers_distribution():
    rng = np.random.default_rng(0)
    north, east = np.array([wind_parameters(random_wind(rng, 2008)) for _ in range(3000)]).T
    assert np.mean(abs(north) < 0.4) == pytest.approx(0.41, abs=0.03)
    assert np.mean(north < -0.4) == pytest.approx(0.295, abs=0.03)
    assert east.std() == pytest.approx(3**-0.5, abs=0.02)
    gusting = np.array([wind_parameters(random_wind(rng)) for _ in range(1000)])
    assert np.mean(gusting[:, :4] < 0.4) == pytest.approx(0.41, abs=0.03)
    assert gusting[:, 4:].mean() == pytest.approx(0.5, abs=0.02)
