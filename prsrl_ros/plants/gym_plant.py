"""Any Gymnasium environment with Box spaces, as a plant."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError, require, unknown
from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.plants.checks import finite_vector, horizon
from prsrl_ros.spec import Spec

if TYPE_CHECKING:
    from gymnasium import Env
    from gymnasium.spaces import Box

FailureRule = Callable[[Array, float, bool, dict[str, Any]], bool]
"""Whether a step is a failure, from its `(state, reward, terminated, info)`."""

FAILURE_RULES: dict[str, FailureRule] = {
    "terminated": lambda _state, _reward, terminated, _info: terminated,
    "never": lambda _state, _reward, _terminated, _info: False,
}
DEFAULT_PERIOD_SEC = 0.05


class GymPlant:
    """An environment, given as an id, as `module:id` or as an object, with its Boxes flattened.

    Gymnasium's `terminated` may mean a fall or a goal, so the user says which steps are failures:
    `failure` is "terminated", "never" or a `FailureRule`. A failure ends the episode even if the
    environment would go on, and any other ending is reported as `timed_out`.

    `steps` replaces the time limit that an id is registered with; an object's own limit can only
    be shortened.
    """

    carry: Array = EMPTY

    def __init__(
        self, env: "str | Env[Any, Any]", failure: str | FailureRule, steps: int | None = None
    ) -> None:
        self._is_failure = _failure_rule(failure)
        limit = None if steps is None else horizon(steps)
        self.env = _environment(env, limit)
        states = _box("observation", self.env.observation_space)
        self._actions = _box("action", self.env.action_space)
        if not self._actions.is_bounded() or not (self._actions.low < self._actions.high).all():
            raise InputError(
                f"every action needs finite bounds with low < high, but the space is "
                f"{self._actions}: wrap the environment to declare them"
            )
        if not np.issubdtype(self._actions.dtype, np.floating):
            raise InputError(f"actions must be continuous, but the space is {self._actions}")
        low, high = _flat(self._actions.low).tolist(), _flat(self._actions.high).tolist()
        self.spec = Spec.numbered(states.low.size, low, high, _period_sec(self.env))

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed)
        return _flat(observation), info

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        box = self._actions
        shaped = finite_vector("action", action, self.spec.action_names).reshape(box.shape)
        command = np.asarray(shaped.clip(box.low, box.high), dtype=box.dtype)
        observation, reward, terminated, truncated, info = self.env.step(command)
        state, reward = _flat(observation), np.asarray(reward, dtype=np.float64).item()
        failed = bool(self._is_failure(state, reward, bool(terminated), info))
        return state, reward, failed, bool(terminated or truncated) and not failed, info


def _failure_rule(failure: str | FailureRule) -> FailureRule:
    if callable(failure):
        return failure
    if failure not in FAILURE_RULES:
        raise unknown("failure rule", str(failure), FAILURE_RULES)
    return FAILURE_RULES[failure]


def _environment(env: "str | Env[Any, Any]", steps: int | None) -> "Env[Any, Any]":
    gymnasium = require("gymnasium", "a Gymnasium plant")
    made: Env[Any, Any]
    if isinstance(env, gymnasium.Env):
        made = env if steps is None else gymnasium.wrappers.TimeLimit(env, steps)
    elif isinstance(env, str):
        try:
            made = gymnasium.make(env, max_episode_steps=steps)
        except (gymnasium.error.Error, ImportError, ValueError) as error:
            raise InputError(f"cannot make the Gymnasium environment '{env}': {error}") from error
    else:
        raise InputError(f"expected a Gymnasium environment or its id, not {env!r}")
    return made


def _box(kind: str, space: object) -> "Box":
    from gymnasium.spaces import Box

    if not isinstance(space, Box):
        raise InputError(f"the environment's {kind} space must be a Box, not {space}")
    return space


def _period_sec(env: "Env[Any, Any]") -> float:
    """Gymnasium has no standard for this: take `dt`, or else the frame rate."""
    frame_rate = env.metadata.get("render_fps")
    return float(
        getattr(env.unwrapped, "dt", None) or (1 / frame_rate if frame_rate else DEFAULT_PERIOD_SEC)
    )


def _flat(values: ArrayLike) -> Array:
    """A copy, because environments may reuse their arrays."""
    return np.array(values, dtype=np.float64).reshape(-1)
