"""Recorded stretches, replayed as another correction would have flown them.

The model predicts only the departure from the record, so the real goals, disturbances and sensor
noise stay in. Each of its E members replays its own B stretches of H steps, and arrays begin with
the axes (H, E, B). A law is a correction in standardised units: a matrix (L·k + 2, m) on a flat
history, a one, and whether the step is the first after a reset.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prsrl_ros.learning.experience import Array, Indices, Mask
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.model import Model
from prsrl_ros.learning.task import Box

SINGLE: Any = np.float32  # is precise enough for departures, and twice as fast


def stretches(
    log: Log, usable: Mask, horizon: int, count: int, members: int, rng: np.random.Generator
) -> Indices:
    """The first rows (E, B) of about `count` stretches that tile the `usable` rows."""
    first = np.zeros(len(usable), dtype=bool)
    first[log.starts] = True
    for episode in np.unique(log.episodes[usable]):
        own = np.flatnonzero(usable & (log.episodes == episode))
        first[own[min(rng.integers(horizon // 2, horizon + 1), len(own) // 2) :: horizon]] = True
    rows = rng.permutation(np.flatnonzero(first & usable))[:count]
    return np.resize(rows, (-(-len(rows) // members), members)).T


@dataclass(frozen=True)
class Rollout:
    departures: Array  # (H, E, B, k), of the frame after each step
    corrections: Array  # (H, E, B, m)
    tape: Array  # (E, B, H + L, k), the same departures, newest first and after L zeros
    loop: Array  # (E, L·k, k), from a history to the next state and advice, and the correction


class Replay:
    def __init__(
        self, log: Log, frames: Array, model: Model, first: Indices, horizon: int, bounds: Box
    ) -> None:
        """`bounds` are those of advice and actions, and then of the correction: shape (2, m)."""
        n, m = self._sizes = log.state_size, log.action_size
        self.action_size = m
        self._from_history = model.from_history.astype(SINGLE)
        self._from_action = model.from_action.astype(SINGLE)
        self._length = model.from_history.shape[1] // (n + 2 * m)
        steps = np.arange(horizon)[:, None, None]
        self.live: Mask = steps < log.left[first]  # False beyond the end of a short stretch
        self.rows: Indices = first + np.minimum(steps, log.left[first] - 1)
        history = log.histories(frames, self.rows, self._length).reshape(*self.rows.shape, -1)
        marks = np.stack([np.ones(self.rows.shape), log.starts[self.rows]], axis=-1)
        self.inputs = np.concatenate([history, marks], axis=-1, dtype=SINGLE)
        self.before, self.after = (frames[self.rows + i].astype(SINGLE) for i in (0, 1))

        # How far each entry of the next frame may depart, and the correction's own bounds.
        far, low, high = np.full(n, 1e6), bounds.low[0], bounds.high[0]
        self._low = np.r_[-far, low, low].astype(SINGLE) - self.after
        self._high = np.r_[far, high, high].astype(SINGLE) - self.after
        self._most = np.broadcast_to(bounds.high[1].astype(SINGLE), (*self.rows.shape, m))

    def obey(self, allowed: Box, barred: Mask) -> None:
        """Keep each step's action within `allowed` (H, E, B, m), and correct no `barred` step."""
        m, barred = self.action_size, barred[..., None]
        low, high, recorded = self._low[..., -m:], self._high[..., -m:], self.after[..., -m:]
        low[:], high[:] = (
            np.where(barred, own, np.clip(ruled - recorded, low, high))
            for own, ruled in ((low, allowed.low), (high, allowed.high))
        )
        self._most = self._most * ~barred

    def fly(self, law: Array, kicks: Array | float = 0.0) -> Rollout:
        """`kicks` (H, E, B, m) are added to the actions."""
        (n, m), length, law = self._sizes, self._length, law.astype(SINGLE)
        horizon, members, width = self.rows.shape
        feedback = np.broadcast_to(law[:-2], (members, *law[:-2].shape))
        loop = np.concatenate([self._from_history, feedback], axis=2)
        corrections = self.inputs @ law
        rest = (self.before[..., n:-m] - self.after[..., -m:] + kicks).astype(SINGLE)
        tape = np.zeros((members, width, horizon + length, n + 2 * m), dtype=SINGLE)
        limits = zip(self._low, self._high, -self._most, self._most, strict=True)
        for t, (low, high, least, most) in enumerate(limits):
            now = horizon - t
            frame = tape[:, :, now : now + length].reshape(members, width, -1) @ loop
            correction = np.minimum(np.maximum(frame[..., -m:] + corrections[t], least), most)
            action = correction + rest[t] + tape[:, :, now, n:-m]
            frame[..., -m:] = action = np.minimum(np.maximum(action, low[..., -m:]), high[..., -m:])
            frame[..., :-m] += action @ self._from_action
            tape[:, :, now - 1], corrections[t] = (
                np.minimum(np.maximum(frame, low), high),
                correction,
            )
        departures = np.ascontiguousarray(tape[:, :, horizon - 1 :: -1].transpose(2, 0, 1, 3))
        return Rollout(departures, corrections, tape, loop)

    def gradient(self, rollout: Rollout, worth: Array) -> Array:
        """From a sum's gradient in the departures, that in the law, by the adjoint method."""
        (n, m), length, (horizon, members, width) = self._sizes, self._length, self.rows.shape
        free = ((rollout.departures > self._low) & (rollout.departures < self._high)).astype(SINGLE)
        unbounded = (np.abs(rollout.corrections) < self._most).astype(SINGLE)
        loop, from_action = (x.swapaxes(1, 2).copy() for x in (rollout.loop, self._from_action))
        adjoint = np.zeros_like(rollout.tape)
        adjoint[:, :, :horizon] = worth[::-1].transpose(1, 2, 0, 3)
        slopes = np.zeros(
            (members, width, horizon + length, m), dtype=SINGLE
        )  # laid out as the tape
        for t in reversed(range(horizon)):
            now = horizon - t
            frame = adjoint[:, :, now - 1] * free[t]
            action = frame[..., -m:] + frame[..., :-m] @ from_action * free[t, ..., -m:]
            frame[..., -m:] = slopes[:, :, now] = action * unbounded[t]
            adjoint[:, :, now : now + length] += (frame @ loop).reshape(members, width, length, -1)
            adjoint[:, :, now, n:-m] += action

        in_order = slopes[:, :, horizon:0:-1].transpose(2, 0, 1, 3).reshape(-1, m)
        gradient = self.inputs.reshape(len(in_order), -1).T @ in_order
        tape, slopes = rollout.tape.reshape(-1, n + 2 * m), slopes.reshape(-1, m)
        gradient[:-2] += np.vstack([tape[i:].T @ slopes[: len(tape) - i] for i in range(length)])
        return gradient

    def steps(self, rollout: Rollout | None = None) -> Array:
        """The frames before and after each step, (H, E, B, 2k): as flown, or else as recorded."""
        steps, size = np.concatenate([self.before, self.after], axis=-1), self.after.shape[-1]
        if rollout:
            steps[..., size:] += rollout.departures
            steps[1:, ..., :size] += rollout.departures[:-1]
        return steps

    def on_departures(self, slopes: Array) -> Array:
        """From a sum's derivatives in `steps`, those in the departures."""
        before, after = np.split(slopes * self.live[..., None], 2, axis=-1)
        after[:-1] += before[1:]
        return np.ascontiguousarray(after, dtype=SINGLE)
