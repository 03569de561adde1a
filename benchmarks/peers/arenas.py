"""The two contests: plants, budgets and the evaluation that every contender shares."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from prsrl_ros.learning.experience import Array
from prsrl_ros.plants import Business, Helicopter, business_teacher, helicopter_teacher
from prsrl_ros.plants.contract import Plant

Controller = Callable[[Array], Array]

SEEDS = (0, 1, 2)
SEARCH_SEED = 99
SPEED_UP = 10  # An early checkpoint comes after this many times less plant time.


class Point(NamedTuple):
    """One evaluation in a run."""

    steps: int  # On the plant while learning. Evaluations are free.
    failures: int  # While learning, so far.
    mean_return: float
    evaluation_failures: int


@dataclass(frozen=True, kw_only=True)
class Arena:
    name: str
    plant: Callable[..., Plant]
    teacher: Controller
    episode_steps: int
    checkpoints: tuple[int, ...]  # The last is the budget.
    round_steps: int  # Divides every checkpoint.
    evaluation_steps: int
    evaluation_episodes: int
    scales: tuple[float, ...]  # Of the peers' residuals, on actions scaled to [-1, 1].
    search_scale: float
    search_steps: int
    steps_per_gradient: int  # Of SAC.
    shaped_reward: Callable[[float], float]  # For the peers: bounded, so a failure cannot swamp it.

    @property
    def early_steps(self) -> int:
        return self.checkpoints[-1] // SPEED_UP

    def hurried(self) -> "Arena":
        """A budget that ends early, and as many of SAC's gradient steps as in the whole one."""
        return replace(
            self,
            checkpoints=tuple(steps for steps in self.checkpoints if steps <= self.early_steps),
            steps_per_gradient=self.steps_per_gradient // SPEED_UP,
        )

    def evaluation_starts(self, seed: int) -> Iterator[tuple[Plant, Array]]:
        """A new plant and its first state for each of the episodes that no run learns from."""
        for episode in range(self.evaluation_episodes):
            plant = self.plant(steps=self.evaluation_steps)
            yield plant, plant.reset(seed=10**6 + 1000 * seed + episode)[0]

    def evaluate(self, new_controller: Callable[[], Controller], seed: int) -> tuple[float, int]:
        """The mean return and the number of failures."""
        total, failures = 0.0, 0
        for plant, state in self.evaluation_starts(seed):
            controller = new_controller()
            failed = timed_out = False
            while not (failed or timed_out):
                state, reward, failed, timed_out, _ = plant.step(controller(state))
                total += reward
            failures += failed
        return total / self.evaluation_episodes, failures


HELICOPTER = Arena(
    name="helicopter",
    plant=lambda steps: Helicopter(wind="2009/1", steps=steps),
    teacher=helicopter_teacher,
    episode_steps=600,
    checkpoints=(3_000, 6_000, 12_000, 18_000, 36_000, 72_000, 120_000, 180_000),
    round_steps=3_000,
    evaluation_steps=6000,
    evaluation_episodes=1,
    scales=(0.2, 0.1, 0.05, 0.02),
    search_scale=0.1,
    search_steps=72_000,
    steps_per_gradient=20,
    shaped_reward=lambda reward: 1 / (1 + math.sqrt(-reward)),
)
BUSINESS = Arena(
    name="business",
    plant=Business,
    teacher=business_teacher,
    episode_steps=52,
    checkpoints=(520, 1_040, 2_600, 5_200, 10_400, 18_200, 26_000),
    round_steps=520,
    evaluation_steps=52,
    evaluation_episodes=10,
    scales=(1.0, 0.5, 0.25, 0.1),
    search_scale=0.5,
    search_steps=18_200,
    steps_per_gradient=10,
    shaped_reward=lambda profit: max(profit, -1000) / 1000,
)
ARENAS = {arena.name: arena for arena in (HELICOPTER, BUSINESS)}
