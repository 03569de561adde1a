"""Finite Markov decision problems, two of them built in."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prsrl_ros.errors import InputError

Floats = NDArray[np.float64]

MAX_STATES = 1000
ARROWS = "^v><"
_MOVES = ((-1, 0), (1, 0), (0, 1), (0, -1))


class Outcome(NamedTuple):
    """What one episode of a policy gives, exactly and without discount."""

    mean_return: float
    failure_chance: float
    goal_chance: float


@dataclass(frozen=True, kw_only=True, eq=False)
class World:
    """States and actions are numbered from 0. An episode ends in a goal or in an error state."""

    transitions: Floats  # (states, actions, states): the chance of each next state
    rewards: Floats  # the same shape
    start: int = 0
    goals: tuple[int, ...] = ()
    errors: tuple[int, ...] = ()
    teacher: tuple[int, ...] = ()  # an action for each state, for the methods that take advice
    cells: tuple[str, ...] = ()  # the rows of the map, if there is one

    def __post_init__(self) -> None:
        for name in ("transitions", "rewards"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=float))
        shape = self.transitions.shape
        if len(shape) != 3 or 0 in shape or shape[0] != shape[2] or self.rewards.shape != shape:
            raise InputError(
                "transitions and rewards must both have the shape (states, actions, states), "
                f"not {shape} and {self.rewards.shape}"
            )
        states, actions = self.shape
        _check_size(states)
        marked = [self.start, *self.goals, *self.errors]
        if len(set(marked)) != len(marked) or not _are_indices(marked, states):
            raise InputError(f"start, goals and errors must be distinct states, 0 to {states - 1}")
        if not _are_chances(self.transitions[~self.ends]):
            raise InputError("the transitions of each state and action must be chances with sum 1")
        if not (np.isfinite(self.rewards).all() and np.isfinite(self.transitions).all()):
            raise InputError("transitions and rewards must be finite")
        if len(self.teacher) not in (0, states) or not _are_indices(self.teacher, actions):
            raise InputError(f"teacher must be {states} actions, each from 0 to {actions - 1}")

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of states and of actions."""
        return self.transitions.shape[0], self.transitions.shape[1]

    @property
    def ends(self) -> NDArray[np.bool_]:
        """(states,): whether a state ends the episode."""
        return np.isin(np.arange(self.shape[0]), [*self.goals, *self.errors])

    @property
    def mean_rewards(self) -> Floats:
        """(states, actions)"""
        return (self.transitions * self.rewards).sum(axis=2)

    @classmethod
    def from_map(
        cls,
        text: str,
        *,
        slip: float = 0.0,
        step_reward: float = 0.0,
        goal_reward: float = 1.0,
        error_reward: float = 0.0,
    ) -> "World":
        """A grid of `.` ground, `~` slippery ground, `G` goals, `E` error states and one start.

        The start is `S`, or `s` where it is slippery. The actions are north, south, east and west.
        From a slippery cell the move goes, with chance `slip`, in one of the other three
        directions. A move off the map stays in place. States are numbered row by row.
        """
        rows = tuple(text.split())
        cells = "".join(rows)
        _check_size(len(cells))
        if strange := sorted(set(cells) - set(".~GESs")):
            raise InputError(f"a map is made of . ~ G E S s, not '{strange[0]}'")
        if cells.upper().count("S") != 1 or len(set(map(len, rows))) != 1:
            raise InputError("a map needs exactly one start and rows of equal length")
        if not 0 <= slip <= 1:
            raise InputError(f"slip must be from 0 to 1, not {slip}")
        height, width = len(rows), len(rows[0])
        slipping = np.where(np.eye(4, dtype=bool), 1 - slip, slip / 3)
        transitions = np.zeros((len(cells), 4, len(cells)))
        for state, cell in enumerate(cells):
            row, column = divmod(state, width)
            for (down, right), chances in zip(
                _MOVES, slipping if cell in "~s" else np.eye(4), strict=True
            ):
                inside = 0 <= row + down < height and 0 <= column + right < width
                transitions[state, :, state + inside * (down * width + right)] += chances
        entering = [{"G": goal_reward, "E": error_reward}.get(cell, step_reward) for cell in cells]
        return cls(
            transitions=transitions,
            rewards=np.broadcast_to(entering, transitions.shape),
            start=cells.upper().index("S"),
            goals=tuple(state for state, cell in enumerate(cells) if cell == "G"),
            errors=tuple(state for state, cell in enumerate(cells) if cell == "E"),
            cells=rows,
        )

    def taught_by(self, arrows: str) -> "World":
        """This grid, with a teacher drawn as a map of `^ v > <`, as `draw` gives it."""
        marks = "".join(arrows.split())
        actions = tuple(0 if mark in "GE" else ARROWS.find(mark) for mark in marks)
        return replace(self, teacher=actions)

    def draw(self, policy: Floats) -> str:
        """The map, with the likeliest action of `policy` (states, actions) in each cell."""
        arrows = (ARROWS[action] for action in policy.argmax(axis=1))
        return "\n".join(
            "".join(
                cell if cell in "GE" else arrow for cell, arrow in zip(row, arrows, strict=False)
            )
            for row in self.cells
        )

    def evaluate(self, policy: ArrayLike, steps: int) -> Outcome:
        """Follow `policy`, the (states, actions) chances of acting, for at most `steps` steps."""
        acting = np.asarray(policy, dtype=float)
        if acting.shape != self.shape or not _are_chances(acting):
            raise InputError(f"a policy must be {self.shape} chances, with sum 1 in each state")
        ends = self.ends
        moves = np.einsum("sa,sat->st", acting, self.transitions)
        moves[ends] = np.eye(len(ends))[ends]
        rewards = (acting * self.mean_rewards).sum(axis=1) * ~ends
        presence, total = np.eye(len(ends))[self.start], 0.0
        for _ in range(steps):
            total += float(presence @ rewards)
            presence = presence @ moves
        failure, goal = (float(presence[list(ones)].sum()) for ones in (self.errors, self.goals))
        return Outcome(total, failure, goal)


def _check_size(states: int) -> None:
    if states > MAX_STATES:
        raise InputError(f"a world has at most {MAX_STATES} states, not {states}")


def _are_indices(values: ArrayLike, count: int) -> bool:
    numbers = np.asarray(values)
    whole = numbers.size == 0 or np.issubdtype(numbers.dtype, np.integer)
    return bool(whole and ((numbers >= 0) & (numbers < count)).all())


def _are_chances(values: Floats) -> bool:
    return bool((values >= 0).all() and np.allclose(values.sum(axis=-1), 1))


def _grid() -> World:
    """Section 5.2.1: one goal beside the error states, one far from them, and no penalty."""
    world = World.from_map("E~~~~G E~~~~~ E~~~~~ E~s~~~ EG~~~~ EEEEEE", slip=0.21)
    return world.taught_by("E>>>>G E>>>>^ E>>>>^ E>>>>^ EG^^^^ EEEEEE")


def _cliff() -> World:
    """The short way runs along a slippery edge. The teacher takes the long way round."""
    world = World.from_map(
        "........ ........ .~~~~~~. SEEEEEEG",
        slip=0.03,
        step_reward=-1,
        goal_reward=-1,
        error_reward=-12,
    )
    return world.taught_by(">>>>>>>v ^^^^^^^v ^^^^^^^v ^EEEEEEG")


WORLDS = {"grid": _grid(), "cliff": _cliff()}
