"""Which teacher is best where: boxes of states, cut by what each teacher earned in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Array, Episode, Indices, Mask, Source

_AHEAD = 20  # steps, whose mean reward is a state's worth
_SAMPLES = 1000  # of an episode
_CUTS = np.linspace(0, 1, 33)  # quantiles of an entry
_DEPTH = 3
_LEAST_SHARE = 0.03  # of a teacher's samples, for it to be judged in a box
_LEAST_GAIN = 0.03  # of all that the first teacher's rewards lack of the best
_STATE, _WORTH, _TEACHER = np.s_[:-2], -2, -1  # the columns of a sample


def samples(episode: Episode) -> Array:
    """Rows of a state, its worth and its teacher. The steps before a failure are worth least."""
    assert episode.teachers is not None
    rewards = np.where(episode.valid, episode.rewards, episode.total_reward / len(episode))
    after = rewards.min() if episode.failed else rewards[-_AHEAD:].mean()
    padded = np.append(rewards, np.full(_AHEAD - 1, after))
    worth = np.convolve(padded, np.full(_AHEAD, 1 / _AHEAD), "valid")
    rows = np.column_stack([episode.states[:-1], worth, np.maximum(episode.teachers, 0)])
    return rows[episode.by(Source.TEACHER)][:: len(episode) // _SAMPLES + 1]


class _Box(NamedTuple):
    low: Array
    high: Array
    teacher: int


@dataclass(frozen=True)
class Regions:
    """Boxes that cover all states. Each includes its lower bounds."""

    low: Array  # (R, n)
    high: Array
    teachers: Indices  # (R,)

    @classmethod
    def only(cls, teacher: int, state_size: int) -> "Regions":
        far = np.full((1, state_size), np.inf)
        return cls(-far, far, np.array([teacher]))

    @classmethod
    def of(cls, halves: Sequence[Array], teachers: Sequence[int]) -> "Regions":
        """The first teacher, but for where another did better in both `halves` of the samples."""
        far = np.full(halves[0].shape[1] - 2, np.inf)
        worths = [half[half[:, _TEACHER] == 0, _WORTH] for half in halves]
        best = max(half[:, _WORTH].max(initial=-np.inf) for half in halves)
        least = _LEAST_GAIN * np.mean(best - np.concatenate(worths))
        boxes = _divided(_Box(-far, far, 0), halves, teachers, least, _DEPTH)
        return cls(*map(np.array, zip(*boxes, strict=True)))

    def teacher_at(self, state: Array) -> int:
        inside = ((self.low <= state) & (state < self.high)).all(axis=1)
        return int(self.teachers[inside.argmax()])

    def text(self, names: Sequence[str]) -> str:
        """Teachers count from 1, as users list them."""
        parts = []
        for low, high, teacher in zip(self.low, self.high, self.teachers, strict=True):
            ends = [f"{names[i]} >= {low[i]:.3g}" for i in range(len(low)) if low[i] > -np.inf]
            ends += [f"{names[i]} < {high[i]:.3g}" for i in range(len(high)) if high[i] < np.inf]
            where = f"where {' and '.join(ends)}" if ends else "everywhere"
            parts += [f"teacher {teacher + 1} {where}"] if teacher else []
        return "; ".join(parts + ["teacher 1 elsewhere"] * (0 in self.teachers))


def _divided(
    box: _Box, halves: Sequence[Array], teachers: Sequence[int], least: float, depth: int
) -> Iterator[_Box]:
    """Give the part of `box` that gains most to another teacher, and go on in both parts."""
    inside: list[Any] = [
        ((box.low <= half[:, _STATE]) & (half[:, _STATE] < box.high)).all(axis=1) for half in halves
    ]
    gain, entry, cut, below, teacher = max(
        _offers(box.teacher, halves, inside, teachers) if depth else (), default=(0, 0, 0, 0, 0)
    )
    if not gain > least:
        yield box
        return
    if np.isinf(cut):
        yield from _divided(box._replace(teacher=teacher), halves, teachers, least, depth - 1)
        return
    at = np.arange(len(box.low)) == entry
    lower = _Box(box.low, np.where(at, cut, box.high), teacher if below else box.teacher)
    upper = _Box(np.where(at, cut, box.low), box.high, box.teacher if below else teacher)
    for part in (lower, upper):
        yield from _divided(part, halves, teachers, least, depth - 1)


def _offers(
    holder: int, halves: Sequence[Array], inside: Sequence[Mask], teachers: Sequence[int]
) -> Iterator[tuple[float, int, float, bool, int]]:
    """Each rival's best cut of each entry: the gain a step, and where it would take over.

    Both are judged on the same states. So a cut by the size of an error, which follows from who
    drove, gains little, and one by the operating point gains much.
    """
    states = np.vstack([half[within, _STATE] for half, within in zip(halves, inside, strict=True)])
    for entry, values in enumerate(states.T if len(states) else ()):
        cuts = np.append(np.quantile(values, _CUTS[1:-1]), np.inf)
        tallies = [
            {k: _tally(half, within, k, entry, cuts) for k in {holder, *teachers}}
            for half, within in zip(halves, inside, strict=True)
        ]
        for rival in set(teachers) - {holder}:
            gains = np.array([t[holder][0] * (t[rival][1] - t[holder][1]) for t in tallies])
            gains = np.where((gains > 0).all(axis=0), gains.mean(axis=0), 0.0)
            above, index = np.unravel_index(gains.argmax(), gains.shape)
            yield float(gains.max()), entry, float(cuts[index]), not above, rival


def _tally(half: Array, inside: Mask, teacher: int, entry: int, cuts: Array) -> tuple[Array, Array]:
    """Below and above each cut (2, C): a teacher's share of its samples, and their mean worth."""
    own = half[:, _TEACHER] == teacher
    rows = half[own & inside]
    below = rows[:, entry] < cuts[:, None]
    sides = np.stack([below, ~below])
    shares = sides.sum(axis=-1) / max(own.sum(), 1)
    means = sides @ rows[:, _WORTH] / np.maximum(sides.sum(axis=-1), 1)
    return shares, np.where(shares >= _LEAST_SHARE, means, np.nan)
