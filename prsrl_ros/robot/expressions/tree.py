"""A checked expression: a tree of plain data that evaluates itself."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.robot.expressions.scope import Scope
from prsrl_ros.robot.geometry import wrapped
from prsrl_ros.robot.signals import Signal


@dataclass(frozen=True, eq=False)
class Node:
    form: str
    """How it is written, with `{}` for each part."""
    parts: tuple["Node", ...] = ()
    angle: bool = False  # whether its value is wrapped to ±pi

    def __call__(self, scope: Scope) -> Any:
        raise NotImplementedError

    def text(self, spell: Callable[[Signal], str]) -> str:
        return self.form.format(*(part.text(spell) for part in self.parts))

    def __str__(self) -> str:
        return self.text(lambda s: f"{s.input.name}.{s.path}" if s.field.steps else s.input.name)

    def walk(self) -> Iterator["Node"]:
        """Parts come before the whole."""
        for part in self.parts:
            yield from part.walk()
        yield self


@dataclass(frozen=True, eq=False, kw_only=True)
class Constant(Node):
    value: Any

    def __call__(self, scope: Scope) -> Any:
        return self.value

    def text(self, spell: Callable[[Signal], str]) -> str:
        return self.form


@dataclass(frozen=True, eq=False, kw_only=True)
class Read(Node):
    signal: Signal
    slot: int

    def __call__(self, scope: Scope) -> Any:
        return scope.readings[self.slot].value

    def text(self, spell: Callable[[Signal], str]) -> str:
        return spell(self.signal)


@dataclass(frozen=True, eq=False, kw_only=True)
class State(Node):
    index: int
    source: "Expression"

    def __call__(self, scope: Scope) -> Any:
        return scope.state[self.index]


@dataclass(frozen=True, eq=False, kw_only=True)
class Action(Node):
    index: int

    def __call__(self, scope: Scope) -> Any:
        return scope.action[self.index]


@dataclass(frozen=True, eq=False, kw_only=True)
class Call(Node):
    compute: Callable[..., Any]
    framed: bool = False
    track: int | None = None  # which progress along a path it follows

    def __call__(self, scope: Scope) -> Any:
        values = [part(scope) for part in self.parts]
        try:
            if not self.framed:
                return self.compute(*values)
            progress = () if self.track is None else (scope.progress[self.track],)
            return self.compute(scope.frames, *progress, *values)
        except (ArithmeticError, ValueError) as error:
            raise InputError(f"{self} has no value: {error}") from None


@dataclass(frozen=True, eq=False)
class Choice(Node):
    """Its parts are the value if true, the condition, and the value if false."""

    def __call__(self, scope: Scope) -> Any:
        when_true, condition, when_false = self.parts
        met = condition(scope)
        if isinstance(met, np.ndarray):
            with np.errstate(all="ignore"):  # in the branch that is not taken
                return np.where(met, when_true(scope), when_false(scope))
        return when_true(scope) if met else when_false(scope)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rate(Node):
    of: "Expression"
    smoothing_sec: float

    def advance(self, scope: Scope) -> None:
        value, at_sec = self.of.timed(scope)
        change = scope.changes[id(self)]
        change.note(value, at_sec, angle=self.of.root.angle, smoothing_sec=self.smoothing_sec)

    def __call__(self, scope: Scope) -> Any:
        rate = scope.changes[id(self)].rate
        if rate is None:
            raise InputError(f"{self} has no value until there is a second reading")
        return rate


class Expression:
    """A whole expression that gives one number, and what it depends on."""

    def __init__(self, root: Node) -> None:
        self.root = root
        nodes = list(root.walk())
        used = [node.source for node in nodes if isinstance(node, State)]
        self.reads = [node for node in nodes if isinstance(node, Read)]
        """Its own, without those of the state entries that it names."""
        self.slots: dict[int, Signal] = {read.slot: read.signal for read in self.reads}
        for source in used:
            self.slots |= source.slots
        self.states: set[int] = {node.index for node in nodes if isinstance(node, State)}
        self.uses_action = any(isinstance(node, Action) for node in nodes)
        framed = any(isinstance(node, Call) and node.framed for node in nodes)
        self.uses_frames: bool = framed or any(source.uses_frames for source in used)
        self._rates = [node for node in nodes if isinstance(node, Rate)]
        self.is_instant = not (framed or self._rates)
        """Whether it needs no transform, and nothing of earlier periods."""

    def __str__(self) -> str:
        """With topics and types in the place of the inputs' names."""
        return str(self.signal or self.root.text(lambda signal: f"<{signal}>"))

    @property
    def signal(self) -> Signal | None:
        """The field that it is, if it is nothing more."""
        return self.root.signal if isinstance(self.root, Read) else None

    @cached_property
    def inputs(self) -> frozenset[str]:
        return frozenset(signal.input.name for signal in self.slots.values())

    def value(self, scope: Scope) -> float:
        """Evaluate it once a period. An `InputError` says why it has no value."""
        for rate in self._rates:  # also those in a branch that is not taken now
            rate.advance(scope)
        return float(self.root(scope))

    def timed(self, scope: Scope) -> tuple[float, float]:
        """The value, and the time of the readings that it comes from."""
        if scope.frames:
            scope.frames.newest_sec = -math.inf
        value = float(self.root(scope))
        return value, scope.moment(self._sensors, with_frames=self.uses_frames)

    @cached_property
    def _sensors(self) -> list[int]:
        return [slot for slot, s in self.slots.items() if s.input.max_age_sec < math.inf]


def difference(measured: Expression, setpoint: Expression | None, *, wrap: bool) -> Expression:
    root = measured.root
    if setpoint:
        root = Call("({} - {})", (root, setpoint.root), compute=operator.sub)
    return Expression(Call("wrap({})", (root,), True, compute=wrapped) if wrap else root)
