"""Turns a risk into whole handovers, where a coin at each step would make the command chatter."""

TAKE_OVER = 0.5  # the risk at which the teacher takes over
GIVE_BACK = 0.25
FIRST_HOLD = 8  # steps
LONGEST_HOLD = 128


class Handover:
    """The teacher acts from a high risk until the risk has stayed low for a while.

    That while doubles with each handover that soon follows the last.
    """

    def __init__(self) -> None:
        self.reason = ""  # why the teacher has the plant, or nothing
        self._hold = FIRST_HOLD // 2
        self._calm = 0  # steps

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
