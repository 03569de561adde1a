"""Of several teachers, whose advice counts at this moment."""

from prsrl_ros.learning.experience import Array
from prsrl_ros.robot.advice import Advice, Presence
from prsrl_ros.robot.rules import Rules

_HEARD = Presence.LIVE, Presence.UNHEARD


class Advisers:
    """The first is the controller that would drive the robot without us."""

    def __init__(self, rules: Rules) -> None:
        self.advices = [Advice(rules) for _ in range(rules.task.teachers)]
        self._rules = rules

    def speaker(self, chosen: int, current: int, now_sec: float, *, armed: bool) -> int:
        """Any that says stop, or else the chosen one, or else the first that is not silent.

        If there is none it stays the `current` one, since a stop is made of its last command.
        """
        if not self._is_open(now_sec, armed=armed):
            return current if self.advices[0].presence(now_sec) is Presence.GONE else 0
        if (stopper := self._stopper(now_sec)) is not None:
            return stopper
        order = chosen, *range(len(self.advices))
        return next((k for k in order if self.advices[k].presence(now_sec) in _HEARD), current)

    def offers(self, now_sec: float, *, armed: bool) -> list[Array | None]:
        """What there is to choose from: each one's advice, or None from one that is silent."""
        live = [a.action if a.presence(now_sec) is Presence.LIVE else None for a in self.advices]
        if len(live) == 1 or not self._is_open(now_sec, armed=armed):
            return live[:1]
        stopper = self._stopper(now_sec)
        return live if stopper is None else [live[stopper]] * len(live)

    def _is_open(self, now_sec: float, *, armed: bool) -> bool:
        """No other controller gets a robot that is not armed, or whose own wants it at rest."""
        waits = self.advices[0].presence(now_sec) in (Presence.IDLE, Presence.UNREADABLE)
        return not self._rules.transparent or (armed and not waits)

    def _stopper(self, now_sec: float) -> int | None:
        """A stop holds until its controller commands again."""
        allowance = self._rules.allowance
        for teacher, advice in enumerate(self.advices):
            stands = len(advice.action) and advice.presence(now_sec) in (*_HEARD, Presence.IDLE)
            if allowance and stands and allowance.is_stop(advice.action):
                return teacher
        return None
