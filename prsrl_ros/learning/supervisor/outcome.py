"""An episode as the supervisor remembers it, and episodes set on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array, Episode, Source
from prsrl_ros.learning.ridge import FAINT, LinearFit

_CURVE_POINTS = 64
_JUMP = 8.0  # times an entry's sudden change that only one step in twenty exceeds
_EVEN_LUCK = 2.5  # standard errors
_LEAST_HARDSHIP = 0.1  # of the mean
_LUCK_DOUBT = 4.0  # luck counts by half where its worth is two standard errors
_LEAST_SPREAD = 1e-6


@dataclass(frozen=True, kw_only=True)
class Outcome:
    total: float  # the return of a whole episode
    steps: int  # of a whole episode
    failed: bool
    share: float  # of the steps that the learner drove
    best_reward: float
    worst_reward: float
    restlessness: float  # the sum of the squared changes of the actions, over a whole episode
    first_reward: float
    jumps: Array  # (n,)
    curve: Array  # (2, K): some steps' numbers, and the return up to each

    @classmethod
    def of(cls, episode: Episode, whole: int | None = None) -> "Outcome":
        """In real time a record may cover only a part of the `whole` steps of an episode."""
        rewards, steps = episode.rewards[episode.valid], whole or len(episode)
        marks = np.unique(np.linspace(0, len(rewards), _CURVE_POINTS + 1).astype(np.int64))
        changes = np.diff(episode.actions, axis=0)[episode.valid[1:] & episode.valid[:-1]]
        return cls(
            total=float(rewards.mean() * steps),
            steps=steps,
            failed=episode.failed,
            share=float(episode.by(Source.LEARNER).sum() / len(rewards)),
            best_reward=float(rewards.max()),
            worst_reward=float(rewards.min()),
            restlessness=float((changes**2).sum() * steps / max(len(changes), 1)),
            first_reward=float(rewards[0]),
            jumps=_jumps(episode),
            curve=np.array([marks, np.append(0, rewards.cumsum())[marks]]),
        )

    def deepest_fall(self, level: float) -> float:
        """The most by which any stretch of the episode fell short of `level` a step."""
        lead = self.curve[1] - level * self.curve[0]
        return float((np.maximum.accumulate(lead) - lead).max())


def _jumps(episode: Episode) -> Array:
    """For each entry, the sum of the squares of its jumps, as when a goal is replaced."""
    changes = np.diff(episode.states, axis=0)[episode.valid]
    sizes = np.minimum(np.abs(changes), np.abs(np.diff(changes, axis=0, prepend=changes[:1])))
    return (sizes**2 * (sizes > _JUMP * np.quantile(sizes, 0.95, axis=0))).sum(axis=0)


@dataclass(frozen=True)
class Comparison:
    """The episodes of two policies. A score is minus the logarithm of an episode's cost.

    The cost is what the return lacks of the best reward at every step, or of zero. A failed
    episode costs at least as much as any other, as a short crash can have the highest return.
    """

    ours: Sequence[Outcome]
    theirs: Sequence[Outcome]

    @cached_property
    def scores(self) -> Array:
        """Ours, and then theirs."""
        both = self._both
        costs = self._ceiling * max(o.steps for o in both) - np.array([o.total for o in both])
        costs = np.where([o.failed for o in both], costs.max(), costs)
        return -np.log(costs + 1e-9 * costs.max() + 1e-300)

    @cached_property
    def is_ours(self) -> Array:
        return np.repeat([1.0, 0.0], [len(self.ours), len(self.theirs)])

    @cached_property
    def luck(self) -> Array:
        """A covariate of the scores from the start and the jumps, which are nobody's doing."""
        both = self._both
        hardships = np.array([[self._ceiling - o.first_reward, *o.jumps] for o in both])
        means = hardships.mean(axis=0)
        usual_step = np.mean(np.exp(-self.scores) / [o.steps for o in both])
        counts = means > np.append(usual_step, np.zeros(len(means) - 1))
        if len(both) < 4 or not counts.any():
            return EMPTY
        return -np.log((hardships[:, counts] / means[counts]).mean(axis=1) + _LEAST_HARDSHIP)

    @property
    def luck_is_even(self) -> bool:
        """If not, it may be an effect of the policy."""
        lead, error = self._lead(self.luck) if len(self.luck) else (0.0, 0.0)
        return abs(lead) < _EVEN_LUCK * error

    @cached_property
    def fair_scores(self) -> Array:
        """The scores as they would have been with the usual luck."""
        if not len(self.luck):
            return self.scores
        causes = np.column_stack([self.luck, self.is_ours])
        worth = LinearFit.of(causes, self.scores[:, None], penalty=FAINT).slopes[0, 0]
        left, whole = self._lead(self.scores - worth * self.luck)[1], self._lead(self.luck)[1]
        doubt = (left / whole) ** 2 / (len(causes) - 3)
        worth *= worth**2 / (worth**2 + _LUCK_DOUBT * doubt + 1e-300)
        return self.scores - np.clip(worth, 0, 2) * (self.luck - self.luck.mean())

    @property
    def fair_returns(self) -> tuple[Array, Array]:
        """Ours and theirs, with the usual luck if that was even."""
        most = self._ceiling * max(o.steps for o in self._both)
        returns = most - np.exp(-(self.fair_scores if self.luck_is_even else self.scores))
        return returns[: len(self.ours)], returns[len(self.ours) :]

    @cached_property
    def lead(self) -> tuple[float, float]:
        """By how much our fair scores exceed theirs, and the standard error of that."""
        return self._lead(self.fair_scores)

    @property
    def wins(self) -> int:
        """How many of our episodes beat their own one of theirs: the first the first, and so on."""
        count, pairs = len(self.ours), min(len(self.ours), len(self.theirs))
        return int((self.scores[:pairs] > self.scores[count : count + pairs]).sum())

    def _lead(self, values: Array) -> tuple[float, float]:
        ours, theirs = values[: len(self.ours)], values[len(self.ours) :]
        variance = (len(ours) * ours.var() + len(theirs) * theirs.var()) / max(len(values) - 2, 1)
        error = np.sqrt(variance * (1 / len(ours) + 1 / len(theirs)))
        return float(ours.mean() - theirs.mean()), max(float(error), _LEAST_SPREAD)

    @cached_property
    def _both(self) -> list[Outcome]:
        return [*self.ours, *self.theirs]

    @cached_property
    def _ceiling(self) -> float:
        return max(0.0, *(outcome.best_reward for outcome in self._both))
