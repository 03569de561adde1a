"""Which states a rating was about, and what an episode's ratings say of it as a whole."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.learning.experience import Array, Episode

FEWEST_RATINGS = 3  # in an episode, for it to be judged by them
_MOMENTS = 5  # states that stand for the span of a reaction time
_LULLS = 8  # moments without a rating that are kept of each rated episode
_LULL_WEIGHT = 0.25
_MOST_KEPT = 3000


def approval(net: float, count: float) -> float | None:
    """From -1 if all `count` ratings were "bad" to 1 if all were "good". Silence is no praise."""
    return net / count if count >= FEWEST_RATINGS else None


@dataclass(frozen=True, kw_only=True)
class Credits:
    """The latest P ratings, each with the states that the person may have been answering.

    A few lulls of each rated episode count as neutral, so a person who only ever says "bad" still
    tells states apart. An episode with no rating adds nothing: nobody may have been watching.
    """

    states: Array  # (P, moments, n)
    values: Array  # (P,), 1 for "good", -1 for "bad", 0 for a lull

    @classmethod
    def empty(cls, state_size: int) -> "Credits":
        return cls(states=np.empty((0, _MOMENTS, state_size)), values=np.empty(0))

    @property
    def weights(self) -> Array:
        return np.where(self.values, 1.0, _LULL_WEIGHT)

    def extended(self, episode: Episode, reaction_steps: tuple[float, float]) -> "Credits":
        """A rating is left out if the states that it points to were not all seen."""
        pressed = np.flatnonzero(episode.ratings)
        if not len(pressed):
            return self
        lulls = np.linspace(0, len(episode), _LULLS, endpoint=False).astype(np.int64)
        rows = np.union1d(pressed, lulls)
        edges = np.linspace(*reaction_steps, _MOMENTS + 1)
        # Row t's rating came at some time between states t and t + 1, so halfway on average.
        seen = np.ceil(rows[:, None] - (edges[1:] + edges[:-1]) / 2).astype(np.int64)
        sound = np.append(episode.valid, False) | np.append(False, episode.valid)
        usable = ((seen >= 0) & sound[seen.clip(min=0)]).all(axis=1)
        states = np.concatenate([self.states, episode.states[seen[usable]]])
        values = np.append(self.values, np.sign(episode.ratings[rows[usable]]))
        return Credits(states=states[-_MOST_KEPT:], values=values[-_MOST_KEPT:])
