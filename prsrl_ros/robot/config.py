"""The `robot` setting: how a robot's topics map to states, actions, reward and failure."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.robot.entries import StateEntry
from prsrl_ros.robot.expressions import Expression, Vocabulary
from prsrl_ros.robot.frames import FrameTopics
from prsrl_ros.robot.reward import Reward
from prsrl_ros.robot.section import UNLIMITED, Section
from prsrl_ros.robot.signals import Input, Kind, Signal
from prsrl_ros.robot.wiring import Wiring
from prsrl_ros.spec import Spec

MAX_RATE_HZ = 1000.0
DEFAULT_AGE_PERIODS = 3

_KEYS = f"rate_hz inputs frames constants state reward failure {Wiring.KEYS}"


@dataclass(frozen=True, kw_only=True)
class RobotConfig(Wiring):
    """A checked mapping. States and actions are in the order in which they were written."""

    rate_hz: float
    inputs: Mapping[str, Input]
    state: tuple[StateEntry, ...]
    reward: Reward
    failures: Mapping[str, Expression]  # besides the limits, by their full names
    signals: tuple[Signal, ...]  # every value that is read from an input, once
    frames: FrameTopics
    names_frames: bool  # whether transforms are surely needed, and not only if frames differ

    @classmethod
    def parse(cls, values: object, *, needs_reward: bool = True) -> "RobotConfig":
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
        vocabulary = Vocabulary(inputs)
        if "constants" in robot:
            vocabulary.add_constants(robot.named("constants"))
        state: list[StateEntry] = []
        for name, section in robot.entries("state", StateEntry.KEYS):
            state.append(StateEntry.parse(name, section, vocabulary, 1 / rate_hz))
            vocabulary.add_state(name, len(state) - 1, state[-1].whole)
        failures = _failure_rules(robot, vocabulary)
        wiring = Wiring.of(robot, default_age_sec)
        vocabulary.add_actions([entry.name for entry in wiring.action])
        reward = Reward.parse(robot, vocabulary, state, wiring.action, needed=needs_reward)
        frames = robot.section("frames", FrameTopics.KEYS) if "frames" in robot else None
        return cls(
            rate_hz=rate_hz,
            inputs=inputs,
            state=tuple(state),
            reward=reward,
            failures=failures,
            signals=tuple(vocabulary.signals),
            frames=FrameTopics.parse(frames or Section("frames", {}, ""), default_age_sec),
            names_frames=vocabulary.names_frames,
            **vars(wiring),
        )

    def __post_init__(self) -> None:
        self._check_state()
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
        return {
            **{f"state.{entry.name}": entry.origin for entry in self.state},
            **{f"action.{e.name}": f"{e.field} of {self.command.type}" for e in self.action},
            "reward": str(self.reward),
        }

    @property
    def uses_frames(self) -> bool:
        return any(expression.uses_frames for expression in self._expressions)

    @cached_property
    def setpoint_inputs(self) -> frozenset[str]:
        """The inputs that give only goals. Unlike sensors, they may rest or repeat.

        A goal is a `setpoint`, a path, or what never ages and is read along with a sensor.
        """
        ageless = {name for name, source in self.inputs.items() if math.isinf(source.max_age_sec)}
        goals = {name for entry in self.state if entry.setpoint for name in entry.setpoint.inputs}
        goals |= {signal.input.name for signal in self.signals if signal.kind is Kind.PATH}
        sensed: set[str] = set()
        rules = (*self.failures.values(), *filter(None, [self.reward.expression]))
        for expression in (*(entry.measured for entry in self.state), *rules):
            signals = [read.signal for read in expression.reads]
            read = {signal.input.name for signal in signals if signal.kind is not Kind.PATH}
            sensed |= read - ageless
            if expression.inputs - ageless or (expression.uses_frames and self.names_frames):
                goals |= read & ageless
        return frozenset(goals - sensed)

    def check_fields(self, new_message: Callable[[str], Any]) -> None:
        """Refuse paths that the types do not have. `new_message` makes one from a type's name."""
        for signal in self.signals:
            try:
                signal.check(new_message(signal.input.type))
            except InputError as error:
                raise InputError(f"robot.inputs.{signal.input.name}: {error}") from error
        self.check_command(new_message)

    @property
    def _expressions(self) -> list[Expression]:
        rules = [*self.failures.values(), *filter(None, [self.reward.expression])]
        return [entry.whole for entry in self.state] + rules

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


def _failure_rules(robot: Section, vocabulary: Vocabulary) -> dict[str, Expression]:
    """One rule, or several with names."""
    if robot.is_section("failure"):
        section = robot.named("failure")
        keys = section.names()
    else:
        section, keys = robot, ["failure"] if "failure" in robot else []
    rules = {key: vocabulary.parse(section, key) for key in keys}
    for key, rule in rules.items():
        if not (rule.slots or rule.uses_frames):
            raise section.error(key, "must read an input or a state entry")
    return {f"{section.path}.{key}": rule for key, rule in rules.items()}
