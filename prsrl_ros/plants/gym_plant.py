"""Any Gymnasium environment with continuous actions, as a plant."""

import inspect
import re
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError, RunError, require, unknown
from prsrl_ros.learning.experience import EMPTY, Array
from prsrl_ros.plants.checks import finite_vector, horizon
from prsrl_ros.plants.user_code import import_module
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
    """An environment, given as an id, as `module:id` or as an object, with its spaces flattened.

    Gymnasium's `terminated` may mean a fall or a goal, so the user says which steps are failures:
    `failure` is "terminated", "never" or a `FailureRule`. A failure ends the episode even if the
    environment would go on, and any other ending is reported as `timed_out`.

    `steps` replaces the time limit that an id is registered with; an object's own limit can only
    be shortened. An environment that is made here from its id and `arguments` is closed by `close`,
    or else as soon as the plant is dropped.
    """

    carry: Array = EMPTY

    def __init__(
        self,
        env: "str | Env[Any, Any]",
        failure: str | FailureRule,
        steps: int | None = None,
        arguments: Mapping[str, Any] | None = None,
    ) -> None:
        self._is_failure = _failure_rule(failure)
        limit = None if steps is None else horizon(steps)
        self.env = _environment(env, limit, arguments or {})
        self.close = weakref.finalize(self, self.env.close if isinstance(env, str) else bool)
        try:
            self._describe()
        except InputError:
            self.close()
            raise

    def _describe(self) -> None:
        _check_reset(self.env)
        self._states = self.env.observation_space
        names = tuple(_entry_names(self._states))
        self._actions = _box(self.env.action_space)
        if not self._actions.is_bounded() or not (self._actions.low < self._actions.high).all():
            raise InputError(
                f"every action needs finite bounds with low < high, but the space is "
                f"{self._actions}: wrap the environment to declare them"
            )
        if not np.issubdtype(self._actions.dtype, np.floating):
            raise InputError(f"actions must be continuous, but the space is {self._actions}")
        low, high = _flat(self._actions.low).tolist(), _flat(self._actions.high).tolist()
        self.spec = Spec.numbered(len(names), low, high, _period_sec(self.env))
        if all(names) and len(set(names)) == len(names):
            self.spec = replace(self.spec, state_names=names)

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        try:
            observation, info = _returned("reset", self.env.reset(seed=seed), "observation info")
            return self._state(observation), info
        except Exception as error:
            raise RunError(f"the environment's reset raised {error!r}") from error

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        box = self._actions
        shaped = finite_vector("action", action, self.spec.action_names).reshape(box.shape)
        command = np.asarray(shaped.clip(box.low, box.high), dtype=box.dtype)
        observation, reward, terminated, truncated, info = _returned(
            "step", self.env.step(command), "observation reward terminated truncated info"
        )
        state, reward = self._state(observation), np.asarray(reward, dtype=np.float64).item()
        failed = bool(self._is_failure(state, reward, bool(terminated), info))
        return state, reward, failed, bool(terminated or truncated) and not failed, info

    def _state(self, observation: Any) -> Array:
        from gymnasium import spaces

        is_box = isinstance(self._states, spaces.Box)
        return _flat(observation if is_box else spaces.flatten(self._states, observation))


def _failure_rule(failure: str | FailureRule) -> FailureRule:
    if callable(failure):
        return failure
    if failure not in FAILURE_RULES:
        raise unknown("failure rule", str(failure), FAILURE_RULES)
    return FAILURE_RULES[failure]


def _environment(
    env: "str | Env[Any, Any]", steps: int | None, arguments: Mapping[str, Any]
) -> "Env[Any, Any]":
    gymnasium = require("gymnasium", "a Gymnasium plant")
    made: Env[Any, Any]
    if isinstance(env, gymnasium.Env) and not arguments:
        made = env if steps is None else gymnasium.wrappers.TimeLimit(env, steps)
    elif isinstance(env, str):
        try:
            if module := env.rpartition(":")[0]:
                import_module(module)
            made = gymnasium.make(env, max_episode_steps=steps, **_with_numbers(arguments))
        except Exception as error:  # the user's module and constructor may raise anything
            hint = "; give its arguments as env_args" if isinstance(error, TypeError) else ""
            raise InputError(
                f"cannot make the Gymnasium environment '{env}': {error}{hint}"
            ) from error
    else:
        raise InputError(f"expected a Gymnasium environment or its id, not {env!r}")
    return made


def _with_numbers(value: Any) -> Any:
    """YAML 1.1 leaves `1e-3` as text."""
    if isinstance(value, Mapping):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    is_number = isinstance(value, str) and re.fullmatch(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+", value)
    return float(value) if is_number else value


def _check_reset(env: "Env[Any, Any]") -> None:
    try:
        inspect.signature(env.unwrapped.reset).bind(seed=0)
    except TypeError:
        raise InputError(
            "the environment's reset takes no seed, as in the old Gym: "
            "give it Gymnasium's reset(self, *, seed=None, options=None)"
        ) from None


def _returned(method: str, result: Any, names: str) -> Any:
    if not isinstance(result, tuple | list) or len(result) != len(names.split()):
        raise TypeError(f"{method} must return ({', '.join(names.split())}), unlike the old Gym's")
    return result


def _entry_names(space: Any, prefix: str = "") -> Iterator[str]:
    """In the order in which Gymnasium flattens them. A lone Box gives its entries no names."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in parts:
            yield from _entry_names(part, f"{prefix}_{key}" if prefix else str(key))
    elif isinstance(space, spaces.Box) or (prefix and space.is_np_flattenable):
        size = spaces.flatdim(space)
        yield from (f"{prefix}_{i}" if prefix and size > 1 else prefix for i in range(size))
    else:
        raise InputError(
            f"the environment's observation space must be a Box, a Dict or a Tuple, not {space}"
        )


def _box(space: object) -> "Box":
    from gymnasium.spaces import Box

    if not isinstance(space, Box):
        raise InputError(f"the environment's action space must be a Box, not {space}")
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
