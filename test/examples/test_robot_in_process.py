import ast

import numpy as np
import pytest
from example_robot import CONFIG, EXAMPLE, ExampleRobot, PidTeacher, example_problem, pid, vehicle

from prsrl_ros import training


def follow(seed, steps, teacher, correction=lambda step: 0.0):
    """The states and commands of a run in which `correction` is added to the advice."""
    plant, applied, states, commands = ExampleRobot(), None, [], []
    state, _ = plant.reset(seed=seed)
    for step in range(steps):
        advice = teacher.advise(state, 0.05, applied)
        applied = advice + correction(step)
        state, _, failed, _, _ = plant.step(applied)
        assert not failed
        states.append(state)
        commands.append(advice)
    return np.array(states), np.array(commands)


@pytest.mark.parametrize("script", sorted(EXAMPLE.glob("*.py")), ids=lambda path: path.name)
def test_the_example_imports_nothing_of_ours(script):
    nodes = ast.walk(ast.parse(script.read_text()))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports and not any("prsrl" in line for line in imports)


@pytest.mark.parametrize("seed", range(4))
def test_the_pid_stays_well_inside_the_soft_limits(seed):
    states, _ = follow(seed, 1200, PidTeacher())
    assert abs(states[:, :2]).max() < 0.3


def test_the_pid_has_a_peak_sensitivity_of_at_most_two_and_a_half():
    s = 1j * np.logspace(-1, 2, 500)[:, None]
    sampling_and_transport_sec = 0.055
    delay = np.exp(-s * (vehicle.THRUST_DELAY_SEC + sampling_and_transport_sec))
    plant = delay / (1 + vehicle.THRUST_LAG_SEC * s) / (vehicle.MASS * s + vehicle.LINEAR_DRAG) / s
    loop = (pid.KP + pid.KI / s + pid.KD * s) * plant
    assert abs(1 / (1 + loop)).max(axis=0) == pytest.approx([2.45, 2.45], abs=0.05)


def test_the_pid_takes_over_within_the_soft_limits_from_the_largest_correction():
    most = np.array([entry.max_correction for entry in CONFIG.action])
    states, advice = follow(0, 800, PidTeacher(), lambda step: most * (step < 600))
    _, unaided = follow(0, 800, PidTeacher())
    assert (unaided - advice)[400:600].mean(axis=0) == pytest.approx(most, rel=0.05)
    assert abs(states[600:, :2]).max() < 0.4


def test_the_thrusters_are_late_ignore_small_commands_and_saturate():
    def velocity_after(ticks, thrust):
        robot = vehicle.Vehicle(np.random.default_rng(0))
        for _ in range(ticks):
            robot.tick(np.array([thrust, 0.0]))
        return robot.velocity[0]

    assert velocity_after(10, 50.0) == velocity_after(10, 0.0)
    assert velocity_after(50, 1.4) == velocity_after(50, 0.0) < velocity_after(50, 1.6)
    assert velocity_after(50, 49.0) < velocity_after(50, 50.0) == velocity_after(50, 500.0)


def test_five_minutes_of_learning_clearly_beat_the_pid_on_new_goals():
    def evaluated(problem):
        *_, last = training.episodes(problem)
        rows = training.evaluate_checkpoint(problem, last, episodes=2)
        assert not any(row.failed for row in [*last.rows, *rows])
        return np.mean([row.total_reward for row in rows])

    learned = evaluated(example_problem(method="guided"))
    assert learned > 0.2 * evaluated(example_problem(method="teacher", episodes=1))
