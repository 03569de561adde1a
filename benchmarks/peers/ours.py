"""The guided method with its defaults, through the loop that `prsrl train` runs."""

from dataclasses import replace
from statistics import fmean
from typing import Any

from benchmarks.peers.arenas import Arena, Point
from prsrl_ros import training
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.catalog import Problem, make_problem
from prsrl_ros.runs.checkpoint import Checkpoint
from prsrl_ros.settings.resolve import resolve


class ExaminedPlant:
    """Replaces the run's own evaluation episodes by those that the peers get."""

    def __init__(self, arena: Arena, seed: int) -> None:
        self._episodes = arena.evaluation_starts(seed)
        self.spec = arena.plant(steps=1).spec
        self.carry = arena.plant(steps=1).carry

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        plant, state = next(self._episodes)
        self.step = plant.step
        return state, {}


def learn(arena: Arena, seed: int) -> list[Point]:
    """A failed episode is charged its full length, so the budget is never exceeded."""
    episodes = arena.checkpoints[-1] // arena.episode_steps
    settings = {"method": "guided", "steps": arena.episode_steps, "episodes": episodes}
    problem = make_problem(resolve({"plant": arena.name, "seed": seed, **settings}))
    points, failures = [], 0
    for episode, checkpoint in enumerate(training.episodes(problem), start=1):
        failures += checkpoint.last_row.failed
        steps = episode * arena.episode_steps
        if steps in arena.checkpoints:
            points.append(Point(steps, failures, *_evaluate(arena, problem, checkpoint)))
    return points


def _evaluate(arena: Arena, problem: Problem, checkpoint: Checkpoint) -> tuple[float, int]:
    """Exploration is off and the gate is on."""
    rows = training.evaluate_checkpoint(
        replace(problem, plant_factory=lambda settings: ExaminedPlant(arena, settings.seed)),
        checkpoint,
        steps=arena.evaluation_steps,
        episodes=arena.evaluation_episodes,
    )
    return fmean(row.total_reward for row in rows), sum(row.failed for row in rows)
