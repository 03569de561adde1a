"""How the guided method acts: the advice, plus a bounded correction, where the state is known."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.known import Known
from prsrl_ros.learning.policy import Situation, Suggestion

_DRAWS = 8191  # after which the noise repeats
_HEADER = 3  # of a memory: a mark, the authority and the number of draws. Noise and history follow.
_MARK = -math.pi  # tells our memory from that of another kind of policy


@dataclass(frozen=True, kw_only=True)
class Correction:
    """A linear law of the last L frames, in actions scaled to [-1, 1]."""

    gains: Array  # (L, n + 2m, m), newest frame first
    offset: Array  # (m,)
    start: Array  # (m,), added at the first step after a reset, when there is no history yet
    bound: Array  # (m,)

    @classmethod
    def zero(cls, state_size: int, action_size: int) -> "Correction":
        zeros, frame = np.zeros(action_size), state_size + 2 * action_size
        return cls(gains=np.zeros((1, frame, action_size)), offset=zeros, start=zeros, bound=zeros)

    @cached_property
    def matrix(self) -> Array:
        return self.gains.reshape(-1, len(self.offset))

    def unbounded(self, history: Array, *, after_reset: bool = False) -> Array:
        """The law's value for a flat `history` of L frames."""
        return history.dot(self.matrix) + (self.offset + self.start if after_reset else self.offset)

    def __call__(self, history: Array, *, after_reset: bool = False) -> Array:
        return self.bounded(self.unbounded(history, after_reset=after_reset))

    def bounded(self, value: Array) -> Array:
        return np.minimum(np.maximum(value, -self.bound), self.bound)


@dataclass(frozen=True, kw_only=True)
class Exploration:
    """Gaussian noise with a memory. Its draws follow from the seed, so the learner knows them."""

    sizes: Array  # (m,), standard deviations
    sigma: float | None  # the user's setting
    memory: float  # the correlation between one step and the next
    seed: int = 0

    @cached_property
    def draws(self) -> Array:
        white = np.random.default_rng(self.seed).standard_normal((_DRAWS, len(self.sizes)))
        return math.sqrt(1 - self.memory**2) * white

    @cached_property
    def unit(self) -> float:
        """What a sigma that is set while the policy drives takes the place of."""
        return float(self.sizes.max()) if self.sigma is None else self.sigma

    @cached_property
    def shares(self) -> Array:
        return self.sizes / self.unit if self.unit else np.ones_like(self.sizes)


@dataclass(frozen=True, kw_only=True)
class GuidedPolicy:
    """The learner's authority fades in after the teacher has driven, for whatever reason."""

    known: Known
    correction: Correction
    exploration: Exploration | None = None

    def __len__(self) -> int:
        return len(self.known.cases)

    @property
    def theta(self) -> float:
        return self.known.theta

    @property
    def scales(self) -> Array:
        return self.known.cases.scales[: len(self.known.slopes)]

    def suggest(self, situation: Situation) -> Suggestion:
        state, advice, applied, memory, by_learner, after_reset = situation
        size, exploration = len(self.correction.offset), self.exploration
        if not len(advice):
            return self._answer(np.zeros(size), math.inf, -1, memory)

        frame = np.concatenate((state, advice, applied if len(applied) else advice))
        if len(memory) and memory[0] == _MARK:
            _, authority, drawn = memory[:_HEADER].tolist()
            noise, past = memory[_HEADER : _HEADER + size], memory[_HEADER + size :]
            authority = min(
                (authority if by_learner else c.YIELD * authority) + 1 / c.FADE_STEPS, 1
            )
        else:
            authority, drawn = 1.0 if after_reset else 1 / c.FADE_STEPS, 0
            noise, past = np.zeros(size), frame
        length = len(self.correction.matrix)
        history = np.concatenate((frame, past))
        if missing := max(length - len(history), 0) // len(frame):
            history = np.concatenate((history, np.tile(history[-len(frame) :], missing)))
        history = history[:length]

        value = self.correction.unbounded(history, after_reset=after_reset)
        if authority < 1:
            # Far from where the law keeps the plant it asks for too much, and would hit its bounds.
            asked = c.HEADROOM * float((np.abs(value) / (self.correction.bound + 1e-12)).max())
            authority = min(authority, 1 / asked) if asked > 1 else authority
        correction = self.correction.bounded(authority * value)
        if exploration:
            noise = exploration.memory * noise + exploration.draws[int(drawn) % _DRAWS]
        memory = np.concatenate(((_MARK, authority, drawn + 1), noise, history))
        action = np.minimum(np.maximum(advice + correction, -1.0), 1.0)
        suggestion = self._answer(action, *self.known.nearest(state, advice), memory)
        if exploration:
            suggestion.noise, suggestion.noise_scale = noise, authority * exploration.shares
        return suggestion

    def _answer(self, action: Array, distance: float, case: int, memory: Array) -> Suggestion:
        return Suggestion(
            action=action,
            distance=distance,
            case=case,
            theta=self.known.theta,
            sigma=self.exploration.unit if self.exploration else 0.0,
            noise_scale=self._no_noise,
            memory=memory,
            noise=EMPTY,
            holds=True,
        )

    @cached_property
    def _no_noise(self) -> Array:
        return np.zeros_like(self.correction.offset)
