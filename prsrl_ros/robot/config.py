"""The `robot` setting: how a robot's topics map to states, actions, reward and failure."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.robot.actions import ActionEntry
from prsrl_ros.robot.entries import Input, Signal, StateEntry
from prsrl_ros.robot.section import UNLIMITED, Section
from prsrl_ros.robot.wiring import Wiring
from prsrl_ros.spec import Spec

MAX_RATE_HZ = 1000.0
DEFAULT_AGE_PERIODS = 3

_KEYS = f"rate_hz inputs state reward failure {Wiring.KEYS}"


@dataclass(frozen=True, kw_only=True)
class RobotConfig(Wiring):
    """A checked mapping. States and actions are in the order in which they were written."""

    rate_hz: float
    inputs: Mapping[str, Input]
    state: tuple[StateEntry, ...]
    reward: Signal | None  # if None, from the entries' targets and weights
    failure: Signal | None  # besides the limits

    @classmethod
    def parse(cls, values: object) -> "RobotConfig":
        """From the nested dictionary of a parameter file; a mistake is an `InputError`."""
        robot = Section("robot", values, _KEYS)
        rate_hz = robot.positive("rate_hz")
        if rate_hz > MAX_RATE_HZ:
            raise robot.error("rate_hz", f"must be at most {MAX_RATE_HZ:g}, not {rate_hz:g}")
        default_age_sec = DEFAULT_AGE_PERIODS / rate_hz
        inputs = {
            name: Input.parse(name, section, default_age_sec)
            for name, section in robot.entries("inputs", Input.KEYS)
        }
        state = [
            StateEntry.parse(*item, inputs) for item in robot.entries("state", StateEntry.KEYS)
        ]

        def signal(key: str) -> Signal | None:
            return Signal.parse(robot, key, inputs) if key in robot else None

        return cls(
            rate_hz=rate_hz,
            inputs=inputs,
            state=tuple(state),
            reward=signal("reward"),
            failure=signal("failure"),
            **vars(Wiring.of(robot, default_age_sec)),
        )

    def __post_init__(self) -> None:
        self._check_state()
        self._check_reward()
        self._check_ages()
        self.check_topics(lambda name: name)

    @cached_property
    def spec(self) -> Spec:
        return Spec(
            state_names=tuple(entry.name for entry in self.state),
            state_units=tuple(entry.unit for entry in self.state),
            action_names=tuple(entry.name for entry in self.action),
            action_units=tuple(entry.unit for entry in self.action),
            action_low=tuple(entry.bounds[0] for entry in self.action),
            action_high=tuple(entry.bounds[1] for entry in self.action),
            period_sec=1 / self.rate_hz,
        )

    @property
    def task_settings(self) -> dict[str, tuple[float, ...] | None]:
        """The state's scales and limits, under the names of the settings that they stand for."""
        return {
            "scales": tuple(entry.scale for entry in self.state if entry.scale) or None,
            "limits_low": tuple(entry.limits[0] for entry in self.state),
            "limits_high": tuple(entry.limits[1] for entry in self.state),
            "soft_low": tuple(entry.soft_limits[0] for entry in self.state),
            "soft_high": tuple(entry.soft_limits[1] for entry in self.state),
        }

    @property
    def signature(self) -> dict[str, str]:
        """Where each number comes from or goes to. With `spec`, all that a saved run depends on."""
        costs = [f"{e.weight!r} ({e.name} - {e.target!r})^2" for e in self._weighted]
        return {
            **{f"state.{entry.name}": entry.origin for entry in self.state},
            **{f"action.{e.name}": f"{e.field} of {self.command.type}" for e in self.action},
            "reward": str(self.reward or "-" + " - ".join(costs)),
        }

    @property
    def signals(self) -> tuple[Signal, ...]:
        """Every number that is read from an input, once."""
        of_state = (signal for entry in self.state for signal in entry.signals)
        return tuple(dict.fromkeys(filter(None, (*of_state, self.reward, self.failure))))

    @property
    def setpoint_inputs(self) -> set[str]:
        """The inputs that give only setpoints. Unlike sensors, they may rest or repeat."""
        setpoints = {entry.setpoint.input.name for entry in self.state if entry.setpoint}
        sensed = (*(entry.measured for entry in self.state), self.reward, self.failure)
        return setpoints - {signal.input.name for signal in sensed if signal}

    def check_fields(self, new_message: Callable[[str], Any]) -> None:
        """Refuse paths that the types do not have. `new_message` makes one from a type's name."""
        for signal in self.signals:
            try:
                signal.field.check(new_message(signal.input.type))
            except InputError as error:
                raise InputError(f"robot.inputs.{signal.input.name}: {error}") from error
        self.check_command(new_message)

    @property
    def _weighted(self) -> list[StateEntry | ActionEntry]:
        entries: list[StateEntry | ActionEntry] = [*self.state, *self.action]
        return [entry for entry in entries if entry.weight]

    def _check_state(self) -> None:
        if all(entry.soft_limits == UNLIMITED for entry in self.state):
            raise InputError(
                "robot.state: at least one entry needs soft_limits, outside which the teacher acts"
            )
        unscaled = [entry.name for entry in self.state if entry.scale is None]
        if 0 < len(unscaled) < len(self.state):
            raise InputError(
                f"robot.state: give every entry a scale, or none; missing in {', '.join(unscaled)}"
            )

    def _check_reward(self) -> None:
        if self.reward and self._weighted:
            raise InputError(
                f"robot.reward comes from a topic, so {self._weighted[0].name} cannot have a weight"
            )
        if not self.reward and not any(entry.weight for entry in self.state):
            raise InputError(
                "robot has no reward: give a state entry a weight, or set robot.reward"
            )

    def _check_ages(self) -> None:
        for name, source in self.inputs.items():
            if math.isinf(source.max_age_sec) and name not in self.setpoint_inputs:
                raise InputError(
                    f"robot.inputs.{name}.max_age_sec must be finite: only setpoints may go silent"
                )
            if math.isfinite(source.frozen_after_sec) and all(
                signal.input is not source for signal in self.signals
            ):
                raise InputError(f"robot.inputs.{name}.frozen_after_sec: no field of it is read")
