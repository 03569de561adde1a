"""One period's correction, and how it is added to whatever the controller says next."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.task import Box
from prsrl_ros.robot.actions import ActionEntry
from prsrl_ros.robot.allowance import Allowance
from prsrl_ros.robot.commands import Command
from prsrl_ros.robot.section import Section


class Offset(NamedTuple):
    amount: Array  # (m,)
    keep: Box | None = None  # where the user's rules keep the learner's action
    lasts_sec: float = 0.0

    def added_to(self, advice: Array, bounds: Box, allowance: Allowance | None) -> Array | None:
        """The learner's action, or None if the rules leave it none within its allowance.

        The bounds stop a correction, but never pull back advice that is beyond them.
        """
        limit = allowance.limit(advice) if allowance else np.inf
        amount = np.minimum(np.maximum(self.amount, -limit), limit)
        low, high = np.minimum(bounds.low, advice), np.maximum(bounds.high, advice)
        action = np.minimum(np.maximum(advice + amount, low), high)
        if self.keep is None:
            return action
        kept = self.keep.clip(action)
        allowed = (kept == action) | (abs(kept - advice) <= limit)
        return kept if self.keep.contains(kept) and allowed.all() else None


class Corrector:
    """Does to a controller's messages what the arbiter does to its advice, but in the multiplexer.

    So a command needs no trip through the bridge, and never waits for it.
    """

    def __init__(self, entries: Sequence[ActionEntry]) -> None:
        self._command = Command(
            topic="", type="", frame_id="", entries=tuple(entries), constants=()
        )
        self._bounds = Box(*np.array([entry.bounds for entry in entries]).T.copy())
        self._allowance = Allowance(entries)
        self._offset = Offset(np.zeros(len(entries)))

    @classmethod
    def parse(cls, actions: str) -> "Corrector":
        """From `robot.action` as JSON."""
        try:
            robot = Section("robot", {"action": json.loads(actions)}, "action")
        except json.JSONDecodeError as error:
            raise InputError(f"robot.action is not JSON: {error}") from None
        return cls([ActionEntry.parse(*item) for item in robot.entries("action", ActionEntry.KEYS)])

    def use(self, offset: Offset) -> None:
        size, keep = len(self._bounds.low), offset.keep
        sound = len(offset.amount) == size and bool(np.isfinite(offset.amount).all())
        if keep is not None:
            sound = sound and len(keep.low) == len(keep.high) == size
        if not sound:
            raise InputError(f"a correction must be {size} finite numbers, with a range for each")
        self._offset = offset

    def correct(self, message: Any) -> bool:
        """Change the message, unless it is a stop or cannot be corrected. Says whether it did."""
        try:
            advice = self._command.read(message)
            if self._allowance.is_stop(advice):
                return False
            action = self._offset.added_to(advice, self._bounds, self._allowance)
            if action is None:
                return False
            self._command.correct(message, action)
        except (InputError, ArithmeticError, AssertionError):  # a number that its field cannot hold
            return False
        # What has shrunk with the controller's pace does not grow back within the period.
        self._offset = Offset(action - advice, self._offset.keep)
        return True
