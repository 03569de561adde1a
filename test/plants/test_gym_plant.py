import numpy as np
import pytest
from graph_harness import Lab, rows

from prsrl_ros import load
from prsrl_ros.errors import InputError
from prsrl_ros.plants import Business, GymPlant, Helicopter, business_teacher, helicopter_teacher

gymnasium = pytest.importorskip("gymnasium")
Box = gymnasium.spaces.Box
OURS = "prsrl_ros.plants.gym_envs:prsrl/{}-v0"


class Counter(gymnasium.Env):
    """Counts its steps in one reused array, and terminates on the third."""

    observation_space = Box(0, 9, (2, 3))

    def __init__(self, action_space=None):
        self.action_space = action_space or Box(-1, 2, (2, 2))

    def reset(self, *, seed=None, options=None):
        self.count = np.zeros((2, 3))
        return self.count, {}

    def step(self, action):
        self.count += 1
        return self.count, np.ones(1), self.count[0, 0] == 3, False, {"action": action}


def endings(plant):
    plant.reset(seed=0)
    flags = [(False, False)]
    while not any(flags[-1]):
        flags.append(plant.step(plant.spec.action_low)[2:4])
    return len(flags) - 1, *flags[-1]


@pytest.mark.parametrize(
    ("failure", "steps", "expected"),
    [
        ("terminated", None, (3, True, False)),
        ("terminated", 3, (3, True, False)),
        ("terminated", 2, (2, False, True)),
        ("never", None, (3, False, True)),
        (lambda state, reward, terminated, info: state[0] >= 2, None, (2, True, False)),
    ],
)
def test_the_user_says_which_endings_are_failures(failure, steps, expected):
    assert endings(GymPlant(Counter(), failure, steps)) == expected


def test_steps_replace_a_registered_time_limit():
    assert endings(GymPlant("Pendulum-v1", "never")) == (200, False, True)
    assert endings(GymPlant("Pendulum-v1", "never", steps=250)) == (250, False, True)


def test_boxes_are_flattened_and_actions_arrive_inside_their_space():
    plant = GymPlant(Counter(), "never")
    first, _ = plant.reset()
    state, reward, _, _, info = plant.step([0.5, 9, -9, 0])
    assert (first.tolist(), state.tolist(), reward) == ([0] * 6, [1] * 6, 1.0)
    assert info["action"].tolist() == [[0.5, 2], [-1, 0]]
    assert info["action"] in plant.env.action_space


def test_an_id_gives_the_spec_and_a_seed_fixes_the_start():
    plant = GymPlant("Pendulum-v1", "never")
    spec = plant.spec
    assert (len(spec.state_names), spec.action_high, spec.period_sec) == (3, (2.0,), 0.05)
    assert np.array_equal(plant.reset(seed=4)[0], plant.reset(seed=4)[0])


@pytest.mark.parametrize(
    ("env", "failure", "message"),
    [
        ("Pendulum-v1", "terminate", "did you mean 'terminated'"),
        ("Pendulum-v1", None, "unknown failure rule"),
        ("Pendullum-v1", "never", "Did you mean: `Pendulum`"),
        ("no_such_module:Robot-v0", "never", "no_such_module"),
        ("CartPole-v1", "never", "action space must be a Box"),
        ("FrozenLake-v1", "never", "observation space must be a Box"),
        (Counter(Box(0, np.inf, (1,))), "never", "finite bounds"),
        (Counter(Box(0, 5, (1,), int)), "never", "continuous"),
        (Counter, "never", "environment or its id"),
    ],
)
def test_what_cannot_be_a_plant_is_refused(env, failure, message):
    with pytest.raises(InputError, match=message):
        GymPlant(env, failure)


@pytest.mark.filterwarnings("error", "ignore:.*Box observation space m.*infinity")
@pytest.mark.parametrize("name", ["Helicopter", "Business"])
def test_our_environments_pass_the_checker(name):
    from gymnasium.utils.env_checker import check_env

    check_env(gymnasium.make(OURS.format(name)).unwrapped)


@pytest.mark.parametrize(
    ("plant_type", "teacher"), [(Helicopter, helicopter_teacher), (Business, business_teacher)]
)
def test_our_environments_are_the_plants_with_scaled_actions(plant_type, teacher):
    plant, env = plant_type(steps=20), gymnasium.make(OURS.format(plant_type.__name__), steps=20)
    env.reset(seed=1)
    env.step(np.zeros(env.action_space.shape))
    state, _ = plant.reset(seed=5)
    env.reset(seed=5)
    for _ in range(20):
        result = env.step(env.unwrapped.action_bounds.to_unit(teacher(state)))
        state, *expected, _ = plant.step(teacher(state))
        np.testing.assert_allclose(np.r_[result[:4]], np.r_[state, expected], atol=1e-7)
    assert result[3]


OWN_ENVIRONMENTS = '''
import os
import gymnasium, numpy as np, rclpy
from gymnasium.spaces import Box, Dict, Discrete

class Sole(gymnasium.Env):
    """Only one can be open, in any process, and it starts ROS for itself."""
    action_space = Box(-9, 9, (1,), np.float64)
    observation_space = Dict(gear=Discrete(2), position=action_space)
    def __init__(self, gain):
        os.mkdir("open")
        rclpy.init(args=[])
        self.gain = gain
    def close(self):
        rclpy.shutdown()
        os.rmdir("open")
    def reset(self, *, seed=None, options=None):
        self.x = np.ones(1)
        return {"gear": 1, "position": self.x}, {}
    def step(self, action):
        self.x = self.x + self.gain * action
        return {"gear": 1, "position": self.x}, -self.x[0], False, False, {}

class OldReset(Sole):
    def reset(self):
        return np.ones(1)

class OldStep(Sole):
    def step(self, action):
        return super().step(action)[1:]

for kind in (Sole, OldReset, OldStep):
    gymnasium.register(kind.__name__ + "-v0", entry_point=kind, disable_env_checker=True)

def advise(state):
    return -state[2:]
'''


@pytest.mark.parametrize(
    ("command", "name", "arguments", "status", "said"),
    [
        ("train", "Sole", "{gain: 5e-1}", 0, "Saved in"),
        ("launch", "Sole", "{gain: 5e-1}", 0, "Saved in"),
        ("train", "Sole", "{}", 2, "give its arguments as env_args"),
        ("train", "OldReset", "{gain: 1}", 2, "as in the old Gym"),
        ("train", "OldStep", "{gain: 1}", 1, "values to unpack"),
    ],
)
def test_an_environment_in_the_working_directory_is_open_once_at_a_time_and_closed(
    tmp_path, command, name, arguments, status, said
):
    (tmp_path / "mine.py").write_text(OWN_ENVIRONMENTS)
    settings = {"env": f"mine:{name}-v0", "env_args": arguments, "teacher": "mine:advise"}
    settings |= {"failure": "never", "method": "teacher", "episodes": 1, "steps": 2, "out": "run"}
    with Lab(tmp_path) as lab:
        run = lab.prsrl(command, "gym", **settings)
        assert run.wait() == status and said in run.output
        run.assert_clean_exit()
    assert not (tmp_path / "open").exists()
    assert (tmp_path / "run").exists() == (status != 2)
    if not status:
        assert float(rows(tmp_path / "run")[0]["return"]) == -0.75
        assert load(tmp_path / "run").spec.state_names == ("gear_0", "gear_1", "position")
