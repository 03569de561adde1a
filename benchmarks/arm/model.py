"""Six joints that lag and sag behind a stream of targets, seen as the arm's recipe sees them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from prsrl_ros.learning.guided.correction import Correction
from prsrl_ros.learning.supervisor.standing import WATCHED_EPISODES, Tested
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.lifecycle import open_run
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.training import episodes

RECIPE = Path(__file__).resolve().parents[2] / "examples" / "stacks" / "control_arm.yaml"
JOINTS = [
    f"{name}_joint"
    for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]
STEPS = 1000  # of an episode, and of the slowest joint's cycle
_FRAMES = 8  # that the correction reads
_CYCLES = np.array([1, 2, 1, 2, 1, 2])
_REACH, _SAG, _FOLLOW, _NOISE = 0.1, 0.015, 0.15, 1e-4


class Arm:
    """It moves by steps and not by the clock, so it is the same plant at every rate."""

    def __init__(self, period_sec: float, seed: int = 0) -> None:
        self._period_sec, self._rng = period_sec, np.random.default_rng(seed)
        angles = 2 * np.pi * np.arange(STEPS)[:, None] * _CYCLES / STEPS + np.arange(6)
        self._targets = _REACH * np.sin(angles)
        self._speeds = (self._targets - np.roll(self._targets, 1, axis=0)) / period_sec
        self.step = 0
        self.position, self.velocity = self._targets[0] - _SAG, self._speeds[0]

    @property
    def target(self) -> tuple[np.ndarray, np.ndarray]:
        return self._targets[self.step % STEPS], self._speeds[self.step % STEPS]

    def move(self, command: np.ndarray) -> None:
        change = _FOLLOW * (command - _SAG - self.position) + self._rng.normal(0, _NOISE, 6)
        self.position, self.velocity = self.position + change, change / self._period_sec
        self.step += 1


class _Simulated:
    """Its sag comes and goes, so that the states of a corrected arm become known too."""

    carry = np.empty(0)

    def __init__(self, robot) -> None:
        self.spec, self._reward = robot.spec, robot.reward
        self._steps = 0

    def reset(self, *, seed=None):
        self._arm = Arm(self.spec.period_sec, seed)
        self._speed = self._arm.target[1]
        return self._state(), {}

    def step(self, action):
        self._steps += 1
        self._arm.move(action + _SAG * np.clip(0.5 + np.sin(self._steps / 37), 0, 1))
        state = self._state()
        return state, float(self._reward(state[None], action[None])[0]), False, False, {}

    def _state(self):
        arm, (angle, speed) = self._arm, self._arm.target
        acceleration, self._speed = (speed - self._speed) / self.spec.period_sec, speed
        return np.c_[arm.position - angle, arm.velocity - speed, angle, speed, acceleration].ravel()


def write_config(path: Path, rate_hz: float) -> None:
    """The recipe, with its 30 entries and its trajectory messages, at another rate."""
    recipe = yaml.safe_load(RECIPE.read_text())
    parameters = recipe["/**"]["ros__parameters"]
    parameters["steps"], parameters["robot"]["rate_hz"] = STEPS, rate_hz
    path.write_text(yaml.safe_dump(recipe, sort_keys=False))


def train(config: Path, out: Path) -> None:
    """A guided run that has watched the teacher, and deploys a correction that cancels the sag.

    That correction is given, as a learned one takes minutes to prove and costs no more to apply.
    """
    problem = make_problem(resolve({"plant": "hardware", "config": config, "out": out}))
    simulated = replace(
        problem,
        plant_factory=lambda _: _Simulated(problem.robot),
        teacher_sources=(lambda state: state[2::5],),
    )
    *_, last = episodes(simulated.changed(episodes=WATCHED_EPISODES))
    own, most = last.knowledge.own, problem.task.most_correction
    gains, offset = np.zeros((_FRAMES, 42, 6)), problem.task.actions.to_unit(np.full(6, _SAG))
    law = Correction(gains=gains, offset=offset, start=np.zeros(6), bound=most)
    deployed = Tested(replace(own, kept=law).best, last.knowledge.standing.teacher)
    knowledge = replace(
        last.knowledge, standing=replace(last.knowledge.standing, deployed=deployed)
    )
    checkpoints = Checkpoints(problem)
    with open_run(problem) as (run, _):
        checkpoints.save(run.checkpoint, checkpoints.first(knowledge))
