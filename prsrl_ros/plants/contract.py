"""What a simulated plant and a teacher must offer."""

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import ArrayLike

from prsrl_ros.learning.experience import Array
from prsrl_ros.spec import Spec


class Plant(Protocol):
    """Gymnasium's shape, with "terminated" narrowed to "failed". It owns its random generator."""

    spec: Spec
    carry: Array
    """All that survives a reset, often nothing. Setting it and the seed fixes the next episode."""

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        """Start an episode and return `(state, info)`."""

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Apply one action and return `(state, reward, failed, timed_out, info)`.

        After a failure, `info["failure"]` may say which limit was broken.
        """


class StatefulTeacher(Protocol):
    """A controller with a memory, such as a PID. A new one is made for each simulated episode."""

    def advise(self, state: Array, dt: float, applied: Array | None) -> ArrayLike:
        """Called for every state, whoever drives.

        `applied` is the action that was really applied over the last `dt` seconds, or None at
        the start of an episode.
        """


TeacherSource = Callable[[Array], ArrayLike] | type[StatefulTeacher]
"""A plain function of the state, or a class whose instances are stateful teachers."""
