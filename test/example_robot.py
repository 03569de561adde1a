"""The example robot and its PID without ROS, seen through the example's own configuration."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from robot_mappings import message

from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.robot import RobotConfig, Sampler
from prsrl_ros.settings.files import read_parameters
from prsrl_ros.settings.resolve import resolve

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "robot"
PARAMETERS = read_parameters(EXAMPLE / "robot.yaml", "")
CONFIG = RobotConfig.parse(PARAMETERS["robot"])
vehicle = SimpleNamespace(**runpy.run_path(str(EXAMPLE / "vehicle.py")))
pid = SimpleNamespace(**runpy.run_path(str(EXAMPLE / "pid.py")))


def odometry(position, velocity):
    return message(
        pose={"pose": {"position": {"x": position[0], "z": position[1]}}},
        twist={"twist": {"linear": {"x": velocity[0], "z": velocity[1]}}},
    )


class ExampleRobot:
    """A plant on which each seed is another goal, with the sensor rates of the robot's node."""

    spec = CONFIG.spec
    carry = np.empty(0)

    def reset(self, *, seed=None):
        goal_rng, vehicle_rng = np.random.default_rng(seed).spawn(2)
        self._goal, self._vehicle = vehicle.Goal(goal_rng), vehicle.Vehicle(vehicle_rng)
        self._sampler, self._ticks = Sampler(CONFIG), 0
        self._sense()
        return self._sampler.sample(0.0).state, {}

    def step(self, action):
        for _ in range(round(self.spec.period_sec / vehicle.TICK_SEC)):
            self._vehicle.tick(np.array(action))
            self._ticks += 1
            self._sense()
        sample = self._sampler.sample(self._ticks * vehicle.TICK_SEC, action)
        assert sample.problem is None, sample.problem
        return sample.state, sample.reward, sample.failed, False, {}

    def _sense(self):
        now, robot, goal = self._ticks * vehicle.TICK_SEC, self._vehicle, self._goal
        receive = self._sampler.receive
        if self._ticks % 2 == 0:
            receive("odom", odometry(robot.sensed_position(), robot.sensed_velocity()), now)
        if self._ticks % 3 == 0:
            receive("goal", odometry(goal.position(now), goal.velocity(now)), now)
        if self._ticks % 4 == 0:
            receive("depth", message(point={"z": robot.sensed_position()[1]}), now)


class PidTeacher:
    def __init__(self, *gains):
        self._pid = pid.Pid(*gains)

    def advise(self, state, dt, applied):
        return self._pid.command(-state[:2], -state[2:4], dt)


def example_problem(**settings):
    """The example as a problem for `prsrl_ros.training.episodes`."""
    learning = {name: PARAMETERS[name] for name in ("episodes", "steps", "history")}
    resolved = resolve({"plant": "gym", **learning, **settings}).changed(**CONFIG.task_settings)
    return make_problem(resolved, lambda _: ExampleRobot(), PidTeacher)
