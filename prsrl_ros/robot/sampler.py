"""From messages that arrive at their own rates to one state at the control rate."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.checks import finite_vector
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.robot.config import RobotConfig
from prsrl_ros.robot.entries import StateEntry
from prsrl_ros.robot.expressions import Expression, Scope
from prsrl_ros.robot.expressions.scope import Change, Reading
from prsrl_ros.robot.feed import Feed
from prsrl_ros.robot.frames import FrameTree


class Sample(NamedTuple):
    """Every number is finite. With a `problem` the reward is 0, and nothing may be learned."""

    state: Array  # (n,); an entry whose input has a problem holds its last good value, at first 0
    reward: float
    failed: bool  # only ever on the word of an input that has no problem
    problem: str | None  # names each topic or entry that is at fault, and why


class Sampler:
    """Give it every message as it arrives, and sample it once a period, by the same clock."""

    def __init__(self, config: RobotConfig) -> None:
        self.cause = ""
        """The limits and failure rules that the latest sample broke."""
        self.faulty: set[str] = set()
        """The inputs, and by their full names the expressions, that had a problem in it."""
        self._config = config
        self._frames = FrameTree(config.frames)
        readings = [Reading() for _ in config.signals]
        self._scope = Scope(state=[0.0] * len(config.state), readings=readings, frames=self._frames)
        self._feeds = {name: Feed(s, config, readings) for name, s in config.inputs.items()}
        self._jumps: dict[str, tuple[list[float], Change]] = {}
        self._broken: dict[str, None] = {}  # since the last sample
        self._rules_by_input = {name: self._rules_of(name) for name in config.inputs}
        self._glance = Scope(readings=[Reading() for _ in config.signals])

    def forget(self) -> None:
        """Wait for new readings, as after a reset, which would otherwise look like a jump.

        Setpoints are kept, since they may never be sent again.
        """
        config, scope = self._config, self._scope
        for name in self._feeds.keys() - config.setpoint_inputs:
            self._feeds[name] = Feed(config.inputs[name], config, scope.readings)
        for memory in (self._broken, self._jumps, scope.changes, scope.progress):
            memory.clear()
        self._frames.forget()

    def receive(self, input_name: str, message: Any, now_sec: float) -> None:
        self._feeds[input_name].receive(message, now_sec)
        for name, rule in self._rules_by_input[input_name].items():
            # A failure counts even if it is over by the next sample.
            with suppress(InputError), _strictly():
                for slot, signal in rule.slots.items():
                    self._glance.readings[slot].value = signal.read(message)
                if rule.value(self._glance):
                    self._broken[name] = None

    def receive_transforms(self, message: Any, now_sec: float, *, static: bool = False) -> None:
        """A tf2_msgs/TFMessage."""
        self._frames.receive(message, now_sec, static=static)

    def sample(self, now_sec: float, applied: Array | None = None) -> Sample:
        """`applied` is the action of the period that ends now; None or empty if there was none."""
        self._scope.now_sec = self._frames.now_sec = now_sec
        problems = {
            name: f"{feed.source.topic} {problem}"
            for name, feed in self._feeds.items()
            if (problem := feed.problem(now_sec))
        }
        with _strictly():
            held, breaches = self._update_state(problems)
            breaches += self._broken_rules(problems, held)
            reward = 0.0 if problems else self._reward(applied, problems)
        self.cause, self.faulty = "; ".join(breaches), set(problems)
        problem = "; ".join(problems.values()) or None
        return Sample(np.array(self._scope.state), reward, bool(breaches), problem)

    def heard(self, input_name: str) -> bool:
        return bool(self._feeds[input_name].senders)

    def senders(self, input_name: str) -> list[frozenset[str]]:
        """Each set of joints that was heard on an input, or one empty set if none is read."""
        return list(self._feeds[input_name].senders)

    def frame_mismatches(self) -> list[str]:
        """The entries whose field and setpoint were last heard in different frames."""
        mismatches = []
        for entry in self._config.state:
            field, goal = self._frame(entry.measured), self._frame(entry.setpoint)
            if field and goal and field != goal:
                mismatches.append(
                    f"robot.state.{entry.name}: the field is in {field} and the setpoint in "
                    f"{goal}: use pose_in or vector_in"
                )
        return mismatches

    def _frame(self, expression: Expression | None) -> str:
        if not (expression and expression.signal):
            return ""
        message = self._scope.readings[expression.reads[0].slot].message
        return "" if message is None else expression.signal.frame(message)

    def _rules_of(self, input_name: str) -> dict[str, Expression]:
        """The failure rules that one message of this input decides, unless it may be a spike."""
        guarded = any(
            entry.max_jump < math.inf and input_name in entry.measured.inputs
            for entry in self._config.state
        )
        return {
            name: rule
            for name, rule in self._config.failures.items()
            if rule.inputs == {input_name}
            and (rule.signal or (rule.is_instant and not rule.states and not guarded))
        }

    def _update_state(self, problems: dict[str, str]) -> tuple[set[int], list[str]]:
        """The entries that keep their old values, and the limits that the others are beyond."""
        held: set[int] = set()
        breaches, scope = [], self._scope
        for index, entry in enumerate(self._config.state):
            if problems and _is_blind(entry.whole, problems, held):
                held.add(index)
                continue
            try:
                value = _believable(entry.whole.value(scope))
                if entry.max_jump < math.inf and not entry.measured.signal:
                    self._check_jump(entry)
            except InputError as error:
                held.add(index)
                problems[f"robot.state.{entry.name}"] = f"robot.state.{entry.name}: {error}"
                continue
            scope.state[index] = value
            if not entry.limits[0] < value < entry.limits[1] and (breach := entry.breach(value)):
                breaches.append(breach)
        return held, breaches

    def _check_jump(self, entry: StateEntry) -> None:
        """Of a computed value; its feed checks a plain field. A new goal is never a jump."""
        readings, goal_inputs = self._scope.readings, self._config.setpoint_inputs
        slots = entry.measured.slots
        goals = [readings[n].heard_sec for n, s in slots.items() if s.input.name in goal_inputs]
        if entry.name not in self._jumps or self._jumps[entry.name][0] != goals:
            self._jumps[entry.name] = goals, Change()
        value, at_sec = entry.measured.timed(self._scope)
        if jump := entry.jump("its value", self._jumps[entry.name][1], value, at_sec):
            raise InputError(jump)

    def _broken_rules(self, problems: dict[str, str], held: set[int]) -> list[str]:
        broken, self._broken = self._broken, {}
        for name, rule in self._config.failures.items():
            try:
                if not _is_blind(rule, problems, held) and _believable(rule.value(self._scope)):
                    broken[name] = None
            except InputError as error:
                problems[name] = f"{name}: {error}"
        return [f"{name} is true: {self._config.failures[name].root}" for name in broken]

    def _reward(self, applied: Array | None, problems: dict[str, str]) -> float:
        config = self._config
        if applied is not None and len(applied):
            names = config.spec.action_names
            self._scope.action = finite_vector("applied action", applied, names).tolist()
        else:
            self._scope.action = [entry.target for entry in config.action]
        try:
            return _believable(config.reward.value(self._scope), math.inf)
        except InputError as error:
            problems["robot.reward"] = f"robot.reward: {error}"
            return 0.0


def _strictly() -> np.errstate:
    """Have NumPy raise where it would give NaN or infinity, so that the cause can be named."""
    return np.errstate(all="raise", under="ignore")


def _is_blind(expression: Expression, problems: dict[str, str], held: set[int]) -> bool:
    return not (expression.inputs.isdisjoint(problems) and expression.states.isdisjoint(held))


def _believable(value: float, largest: float = ABSURD) -> float:
    if not abs(value) < largest:
        raise InputError(f"its value is {value:g}")
    return value
