"""A Python function or class as the teacher."""

from collections.abc import Iterable

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.experience import Array, Observation
from prsrl_ros.learning.task import Task
from prsrl_ros.plants.contract import StatefulTeacher, TeacherSource
from prsrl_ros.plants.plausible import plausible_vector
from prsrl_ros.spec import Spec


def checked_advice(advice: object, spec: Spec, task: Task) -> Array:
    """Any teacher's action, refused if absurd and clipped to the bounds."""
    return task.actions.clip(plausible_vector("teacher's action", advice, spec.action_names))


class Teacher:
    """Shows the user's code each observation, and starts it afresh after a reset."""

    def __init__(self, source: TeacherSource, spec: Spec, task: Task) -> None:
        if isinstance(source, type) and not hasattr(source, "advise"):
            raise InputError(f"the teacher {source.__name__} needs advise(state, dt, applied)")
        self._source = source
        self._spec = spec
        self._task = task
        self._instance: StatefulTeacher | None = None

    def advise(self, observations: Iterable[Observation]) -> Array:
        """The action for the last of `observations`, which the teacher has not seen yet."""
        try:
            for observation in observations:
                advice = self._see(observation)
        except Exception as error:
            raise RunError(f"the teacher raised {error!r}") from error
        return checked_advice(advice, self._spec, self._task)

    def _see(self, observation: Observation) -> object:
        state = observation.state.copy()
        if not isinstance(self._source, type):
            return self._source(state)
        if self._instance is None or observation.after_reset:
            self._instance = self._source()
        applied = observation.applied.copy() if len(observation.applied) else None
        return self._instance.advise(state, observation.dt, applied)
