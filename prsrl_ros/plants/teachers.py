"""Python functions or classes as teachers."""

from collections.abc import Sequence

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.experience import Array, Observation
from prsrl_ros.learning.task import Task
from prsrl_ros.plants.contract import StatefulTeacher, TeacherSource
from prsrl_ros.plants.plausible import plausible_vector
from prsrl_ros.spec import Spec


def checked_advice(advice: object, spec: Spec, task: Task) -> Array:
    """Any teacher's action, refused if absurd and clipped to the bounds."""
    return task.actions.clip(plausible_vector("teacher's action", advice, spec.action_names))


class Teachers:
    """One teacher, or several. One of several that answers None is silent at that step."""

    def __init__(self, sources: Sequence[TeacherSource], spec: Spec, task: Task) -> None:
        self._teachers = list(map(_Teacher, sources))
        self._spec = spec
        self._task = task

    def advise(self, observations: Sequence[Observation]) -> Array:
        """Write the advice into the last of `observations`, which they have not seen yet."""
        several, advices = len(self._teachers) > 1, list[Array | None]()
        for number, teacher in enumerate(self._teachers, 1):
            try:
                for observation in observations:
                    advice = teacher.see(observation)
            except Exception as error:
                who = f"teacher {number}" if several else "the teacher"
                raise RunError(f"{who} raised {error!r}") from error
            silent = several and advice is None
            advices.append(None if silent else checked_advice(advice, self._spec, self._task))
        observation.hear(advices)
        if not len(observation.advice):
            raise RunError("every teacher is silent")
        return observation.advice


class _Teacher:
    """Shows the user's code each observation, and starts it afresh after a reset."""

    def __init__(self, source: TeacherSource) -> None:
        if isinstance(source, type) and not hasattr(source, "advise"):
            raise InputError(f"the teacher {source.__name__} needs advise(state, dt, applied)")
        if not callable(source):
            raise InputError(f"a teacher must be a function or a class, not {source!r:.80}")
        self._source = source
        self._instance: StatefulTeacher | None = None

    def see(self, observation: Observation) -> object:
        state = observation.state.copy()
        if not isinstance(self._source, type):
            return self._source(state)
        if self._instance is None or observation.after_reset:
            self._instance = self._source()
        applied = observation.applied.copy() if len(observation.applied) else None
        return self._instance.advise(state, observation.dt, applied)
