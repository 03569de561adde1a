"""In lockstep the run waits for the recorder, so that the bag loses nothing."""

from collections.abc import Callable

from prsrl_interfaces.msg import Observation, RecorderStatus
from prsrl_ros.nodes import topics
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.nodes.topics import Topic

RECORDER_STATUS = Topic("recorder_status", RecorderStatus, kept=1)
LEAD_STEPS = topics.OBSERVATION.kept // 2
"""How far the plant may be ahead. Publishers keep twice as many messages for a slow reader."""


class Pace:
    """Puts one piece of work off until the recorder is far enough. In real time nothing waits."""

    def __init__(self, node: RunNode) -> None:
        self._binding = node.settings.record and not node.settings.realtime
        self._recorded = (0, 0)  # whole episodes, and steps of the next
        self._held: tuple[tuple[int, int], Callable[[], None]] | None = None
        if self._binding:
            node.subscribe(RECORDER_STATUS, self._on_status)

    def awaited(self) -> str:
        episodes, steps = self._recorded
        return f"the recorder (episode {episodes + 1}, step {steps})" if self._held else ""

    def before_step(self, latest: Observation, work: Callable[[], None]) -> None:
        """Do `work` once the bag is near the `latest` observation."""
        lag = latest.step - LEAD_STEPS
        self._when((latest.episode - 1, lag) if lag > 0 else (0, 0), work)

    def after_episode(self, episode: int, work: Callable[[], None]) -> None:
        """Do `work` once the whole of `episode` is in the bag."""
        self._when((episode, 0), work)

    def _when(self, needed: tuple[int, int], work: Callable[[], None]) -> None:
        if self._binding and self._recorded < needed:
            self._held = (needed, work)
        else:
            self._held = None
            work()

    def _on_status(self, status: RecorderStatus) -> None:
        self._recorded = (status.episode, status.steps)
        if self._held:
            self._when(*self._held)
