"""What the survey's gates learn across episodes."""

import math
import statistics
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from prsrl_ros.learning.experience import Array, Episode, Source
from prsrl_ros.learning.paper.rule import comparable_return
from prsrl_ros.learning.policy import Policy, Suggestion
from prsrl_ros.learning.survey import controllability
from prsrl_ros.learning.survey.cells import Cells
from prsrl_ros.learning.survey.forecast import Forecast
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

_RECENT_STEPS = 3000
_TEACHER_EPISODES = 10


@dataclass(frozen=True, kw_only=True)
class Estimates:
    foresight: int
    cells: Cells
    forecast: Forecast = field(default_factory=Forecast)
    recent: tuple[Episode, ...] = ()
    teacher_returns: tuple[float, ...] = ()  # of the latest episodes that it drove alone
    teacher_rewards: tuple[float, ...] = ()  # the lowest and highest in all such episodes
    poor_episode: bool = False

    def annotate(self, state: Array, suggestion: Suggestion) -> None:
        """Fill in the suggestion's estimates for `state`."""
        if (cell := self.cells.find(state)) >= 0:
            suggestion.visits = int(self.cells.visits[cell])
            suggestion.worst_reward = float(self.cells.worst_rewards[cell])
            suggestion.controllability = self.cells.controllability[cell].ravel()
        if self.teacher_rewards:
            # With no margin, noise alone would in time make every state fatal.
            lowest, highest = self.teacher_rewards
            suggestion.teacher_worst_reward = lowest - (highest - lowest)
        suggestion.forecast = self.forecast.envelope(state, suggestion.action)
        suggestion.poor_episode = self.poor_episode

    def with_steps(self, episode: Episode, task: Task, scales: Array, theta: float) -> "Estimates":
        """Count the visits, and note the lowest reward that followed each."""
        cells = self.cells.covering(episode, scales, theta)
        steps = cells.of_steps(episode)
        rescued = episode.by(Source.HUMAN) | episode.by(Source.FALLBACK)
        calm = task.soft_limits.contains(episode.states[:-1]) & ~rescued & (not episode.failed)
        cells = cells.visited(steps[calm]).followed_by(steps, self._worst_to_come(episode))
        recent = [*self.recent, episode]
        while sum(map(len, recent[1:])) >= _RECENT_STEPS:
            del recent[0]
        return replace(self, cells=cells, recent=tuple(recent))

    def with_return(self, episode: Episode, settings: Settings) -> "Estimates":
        """Let the teacher's own episodes set the standard, and judge the learner's by it."""
        total = comparable_return(episode, settings)
        if episode.by(Source.LEARNER).any():
            return replace(self, poor_episode=episode.failed or total < self._standard(settings))
        if episode.failed or not np.array_equal(episode.by(Source.TEACHER), episode.valid):
            return self
        rewards = np.append(episode.rewards[episode.valid], self.teacher_rewards)
        return replace(
            self,
            teacher_returns=(*self.teacher_returns, total)[-_TEACHER_EPISODES:],
            teacher_rewards=(float(rewards.min()), float(rewards.max())),
            poor_episode=False,
        )

    def with_controllability(self, episode: Episode, flown: Policy, gamma: float) -> "Estimates":
        """Learn from the TD errors of an episode that `with_steps` has seen."""
        table = controllability.updated(
            self.cells.controllability,
            episode,
            self.cells.of_steps(episode),
            controllability.explored_moves(episode, flown),
            controllability.td_errors(episode, self.recent, gamma),
        )
        return replace(self, cells=replace(self.cells, controllability=table))

    def with_forecast(self) -> "Estimates":
        if not self.recent:
            return self
        return replace(self, forecast=Forecast.of(self.recent, self.foresight))

    def _worst_to_come(self, episode: Episode) -> Array:
        rewards = np.where(episode.valid, episode.rewards, np.inf)
        if episode.failed:
            rewards[-1] = -np.inf
        padded = np.append(rewards, np.full(self.foresight - 1, np.inf))
        return sliding_window_view(padded, self.foresight).min(axis=1)

    def _standard(self, settings: Settings) -> float:
        if settings.poor_return is not None:
            return settings.poor_return
        if not self.teacher_returns:
            return math.inf  # so the teacher flies next, and sets one
        mean = statistics.fmean(self.teacher_returns)
        return mean - settings.tolerance * abs(mean)
