"""Turns a risk into whole handovers, where a coin at each step would make the command chatter."""

from prsrl_ros.learning.experience import Array

TAKE_OVER = 0.5  # the risk at which the teacher takes over
GIVE_BACK = 0.25
FIRST_HOLD = 8  # steps
LONGEST_HOLD = 128
FADE_STEPS = 30
STEADY_STEPS = 10  # over which the correction is averaged


class Handover:
    """The teacher acts from a high risk until the risk has stayed low for a while.

    That while doubles with each handover that soon follows the last. The correction's steady part
    may be holding a load that the teacher has not had to learn, so that part fades.
    """

    def __init__(self) -> None:
        self.reason = ""  # why the teacher has the plant, or nothing
        self._hold = FIRST_HOLD // 2
        self._calm = 0  # steps
        self._steady: Array | float = 0.0
        self._left = 0  # steps of the fade

    def held(self, risk: float, reason: str) -> bool:
        """Call once a step."""
        if not self.reason and risk >= TAKE_OVER:
            soon = self._calm < 2 * LONGEST_HOLD
            self._hold = min(2 * self._hold, LONGEST_HOLD) if soon else FIRST_HOLD
            self.reason = reason
        self._calm = 0 if self.reason and risk > GIVE_BACK else self._calm + 1
        if self._calm > self._hold:
            self.reason = ""
        return bool(self.reason)

    def drove(self, correction: Array) -> None:
        self._steady = self._steady + (correction - self._steady) / STEADY_STEPS
        self._left = min(self._left + 1, FADE_STEPS)

    def fading(self, *, urgent: bool) -> Array | None:
        """What is left of the correction in a step of the teacher's, if anything."""
        self._left = 0 if urgent else max(self._left - 1, 0)
        self._steady = self._steady * self._left / (self._left + 1)
        return self._steady if self._left and not isinstance(self._steady, float) else None
