"""The gate that lets a teacher who took over in danger finish the rescue."""

from prsrl_ros.learning import gates
from prsrl_ros.learning.experience import Observation
from prsrl_ros.learning.policy import Suggestion
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

_LOST = 1.5
_WELL_KNOWN = 0.75  # of theta
_CALM_STEPS = 3


class Latch:
    """Once a state is unknown or beyond the soft limits, the teacher acts until all is calm.

    The sigmoid alone would toss a coin at each step, and so could undo the rescue. The teacher
    also acts, without latching, wherever the policy itself asks for it.
    """

    def __init__(self, task: Task) -> None:
        self._beyond_soft_limits = gates.soft_limits(task)
        self._steps_left = 0

    def __call__(self, seen: Observation, suggestion: Suggestion, settings: Settings) -> float:
        distance = suggestion.distance / suggestion.theta
        if seen.valid and (
            distance > _LOST or self._beyond_soft_limits(seen, suggestion, settings)
        ):
            self._steps_left = _CALM_STEPS
        elif self._steps_left:
            self._steps_left = self._steps_left - 1 if distance < _WELL_KNOWN else _CALM_STEPS
        return float(self._steps_left > 0 or suggestion.hazard >= 1)
