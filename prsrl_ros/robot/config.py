"""The `robot` setting: how a robot's topics map to states, actions, reward and failure."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.robot.commands import Command, CommandSource, Deadman
from prsrl_ros.robot.entries import ActionEntry, Input, Signal, StateEntry
from prsrl_ros.robot.section import UNLIMITED, Section
from prsrl_ros.spec import Spec

MAX_RATE_HZ = 1000.0
DEFAULT_AGE_PERIODS = 3
DEFAULT_HUMAN_AGE_SEC = 0.5

_KEYS = "rate_hz inputs state action command reward failure teacher human deadman reset_service"


@dataclass(frozen=True, kw_only=True)
class RobotConfig:
    """A checked mapping. States and actions are in the order in which they were written."""

    rate_hz: float
    inputs: Mapping[str, Input]
    state: tuple[StateEntry, ...]
    command: Command
    reward: Signal | None  # if None, from the entries' targets and weights
    failure: Signal | None  # besides the limits
    teacher: CommandSource | None
    human: CommandSource | None
    deadman: Deadman | None
    reset_service: str | None  # a std_srvs/Trigger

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
        action = [ActionEntry.parse(*item) for item in robot.entries("action", ActionEntry.KEYS)]

        def signal(key: str) -> Signal | None:
            return Signal.parse(robot, key, inputs) if key in robot else None

        def source(key: str, age_sec: float) -> CommandSource | None:
            if key not in robot:
                return None
            return CommandSource.parse(robot.section(key, CommandSource.KEYS), age_sec)

        return cls(
            rate_hz=rate_hz,
            inputs=inputs,
            state=tuple(state),
            command=Command.parse(robot.section("command", Command.KEYS), tuple(action)),
            reward=signal("reward"),
            failure=signal("failure"),
            teacher=source("teacher", default_age_sec),
            human=source("human", DEFAULT_HUMAN_AGE_SEC),
            deadman=(
                Deadman.parse(robot.section("deadman", Deadman.KEYS))
                if "deadman" in robot
                else None
            ),
            reset_service=robot.graph_name("reset_service") if "reset_service" in robot else None,
        )

    def __post_init__(self) -> None:
        self._check_state()
        self._check_reward()
        self._check_ages()
        self.check_topics(lambda name: name)

    @property
    def action(self) -> tuple[ActionEntry, ...]:
        return self.command.entries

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
    def stop_command(self) -> tuple[float, ...]:
        return tuple(entry.stop for entry in self.action)

    @property
    def rate_limits(self) -> tuple[float, ...]:
        """The fastest change of each action, a second; infinite where there is no limit."""
        return tuple(entry.rate_limit for entry in self.action)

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

    def write_action(self, message: Any, action: ArrayLike) -> None:
        """Fill a command message with `action`, clipped to its bounds."""
        self.command.write(message, action)

    def read_action(self, message: Any) -> Array:
        """The action in a command message; an `InputError` names a field that is not usable."""
        return self.command.read(message)

    def check_fields(self, new_message: Callable[[str], Any]) -> None:
        """Refuse paths that the types do not have. `new_message` makes one from a type's name."""
        for signal in self.signals:
            try:
                signal.field.check(new_message(signal.input.type))
            except InputError as error:
                raise InputError(f"robot.inputs.{signal.input.name}: {error}") from error
        try:
            self.write_action(new_message(self.command.type), self.stop_command)
        except InputError as error:
            raise InputError(f"robot.action in {self.command.type}: {error}") from error

    def check_topics(self, resolve: Callable[[str], str]) -> None:
        """Refuse to hear our own commands as someone else's. `resolve` gives a full topic name."""
        roles: dict[str, str] = {}
        for role in ("command", "teacher", "human"):
            if part := getattr(self, role):
                topic = resolve(part.topic)
                if roles.setdefault(topic, role) != role:
                    raise InputError(
                        f"robot.{roles[topic]} and robot.{role} are both on {topic}: remap one"
                    )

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
