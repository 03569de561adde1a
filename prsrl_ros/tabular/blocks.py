"""The blocks world, with every state and move listed, and its description by relations."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.tabular.world import Floats

FEWEST_BLOCKS, MOST_BLOCKS = 2, 7  # seven have 37,633 states
FLOOR = -1
_ROUNDING = 1e-9

State = tuple[int, ...]
"""What each block stands on: another block, or `FLOOR`."""

Move = tuple[int, int]
"""A block, and where it is put."""


class Goal(NamedTuple):
    holds: Callable[[State], bool]
    arguments: dict[str, int]  # the blocks that its variables stand for


GOALS = {
    "stack": Goal(lambda state: state.count(FLOOR) == 1, {}),
    "unstack": Goal(lambda state: state.count(FLOOR) == len(state), {}),
    "on": Goal(lambda state: state[0] == 1, {"A": 0, "B": 1}),
}


def moves(state: State) -> Iterator[Move]:
    """A block with nothing on it may go onto another such block, or down to the floor."""
    clear = [block for block in range(len(state)) if block not in state]
    yield from permutations(clear, 2)
    yield from ((block, FLOOR) for block in clear if state[block] != FLOOR)


def after(state: State, move: Move) -> State:
    block, place = move
    return (*state[:block], place, *state[block + 1 :])


def describe(
    state: State, move: Move, arguments: dict[str, int]
) -> tuple[dict[str, int], dict[str, int]]:
    """The relations and the counts that describe moving X onto Y, before the move is made.

    They speak of X, Y and the goal's variables, and ask the same questions whatever the goal.
    """
    beneath = {block: _beneath(state, block) for block in (FLOOR, *range(len(state)))}
    variables = {"X": move[0], "Y": move[1], **arguments}
    heights = {f"height({name})": len(beneath[block]) for name, block in variables.items()}
    heights["tallest"] = max(map(len, beneath.values()))

    relations: dict[str, int] = {}
    for name, block in variables.items():
        relations[f"floor({name})"] = block == FLOOR
        relations[f"clear({name})"] = block not in state
    for (first, a), (second, b) in combinations(variables.items(), 2):
        relations[f"{first} = {second}"] = a == b
    for (first, a), (second, b) in permutations(variables.items(), 2):
        relations[f"on({first}, {second})"] = b in beneath[a][:1]
        relations[f"above({first}, {second})"] = b in beneath[a][:-1]
    for first, second in combinations(("height(X)", "height(Y)", "tallest"), 2):
        relations[f"{first} - {second}"] = heights[first] - heights[second]
    return relations, heights | {"blocks": len(state), "towers": state.count(FLOOR)}


def _beneath(state: State, block: int) -> list[int]:
    """From what the block stands on down to the floor."""
    return [] if block == FLOOR else [state[block], *_beneath(state, state[block])]


class Score(NamedTuple):
    """Shares of all the states in which the goal does not hold yet."""

    solved: float  # from which the goal is reached in the fewest moves possible
    reached: float  # from which it is reached at all


class BlocksWorld:
    """States and moves are numbered. The moves of one state have consecutive numbers.

    `features`, `relations`, `origins` and `successors` have a row for each move; `done` and
    `fewest_moves` have one for each state.
    """

    def __init__(self, goal: str, blocks: int) -> None:
        if goal not in GOALS:
            raise unknown("goal", goal, GOALS)
        if not FEWEST_BLOCKS <= blocks <= MOST_BLOCKS:
            raise InputError(f"a world has {FEWEST_BLOCKS} to {MOST_BLOCKS} blocks, not {blocks}")
        self.blocks = blocks
        holds, arguments = GOALS[goal]
        self.states: list[State] = [(FLOOR,) * blocks]
        numbers = {self.states[0]: 0}
        origins, successors, features = [], [], bytearray()
        for origin, state in enumerate(self.states):  # which grows as states are found
            for move in moves(state):
                following = after(state, move)
                if following not in numbers:
                    numbers[following] = len(self.states)
                    self.states.append(following)
                origins.append(origin)
                successors.append(numbers[following])
                relations, counts = describe(state, move, arguments)
                features += np.fromiter((relations | counts).values(), np.int8).tobytes()
        self.features = np.frombuffer(features, np.int8).reshape(len(origins), -1)
        self.relations = self.features[:, : len(relations)]  # without the counts
        self.origins, self.successors = np.array(origins), np.array(successors)
        self._first_moves = self.origins.searchsorted(np.arange(len(self.states) + 1))
        self.done = np.array([holds(state) for state in self.states])
        self.starts = np.flatnonzero(~self.done)
        self.fewest_moves = self._moves_to_goal(lambda left: -self.best(-left))

    def moves_of(self, state: int) -> NDArray[np.intp]:
        return np.arange(self._first_moves[state], self._first_moves[state + 1])

    def best_moves_of(self, state: int) -> NDArray[np.intp]:
        """Those that begin a shortest way to the goal: what the teacher chooses among."""
        legal = self.moves_of(state)
        return legal[self.fewest_moves[self.successors[legal]] < self.fewest_moves[state]]

    def score(self, preferences: Floats) -> Score:
        """How always making the preferred move fares, if ties are broken in the worst way."""
        greedy = self.greedy(preferences)
        needed = self._moves_to_goal(lambda left: self.best(np.where(greedy, left, 0)))[self.starts]
        return Score(
            solved=float(np.mean(needed == self.fewest_moves[self.starts])),
            reached=float(np.mean(np.isfinite(needed))),
        )

    def greedy(self, preferences: Floats) -> NDArray[np.bool_]:
        """(moves,): whether no move of the same state is preferred."""
        return preferences >= self.best(preferences)[self.origins] - _ROUNDING

    def best(self, preferences: Floats) -> Floats:
        """(states,): the largest of each state's entries in `preferences`, (moves,)."""
        return np.maximum.reduceat(preferences, self._first_moves[:-1])

    def _moves_to_goal(self, choose: Callable[[Floats], Floats]) -> Floats:
        """(states,): infinite if never. `choose` picks among the counts left after each move."""
        counts = np.full(len(self.states), np.inf)
        while True:
            updated = np.where(self.done, 0, 1 + choose(counts[self.successors]))
            if np.array_equal(updated, counts):
                return counts
            counts = updated


@lru_cache(maxsize=8)
def blocks_world(goal: str, blocks: int) -> BlocksWorld:
    """Shared between runs, because listing a large world takes seconds."""
    return BlocksWorld(goal, blocks)
