"""Guidance in relational RL (Driessens and Džeroski; the survey's 4.1.1).

A regression tree learns Q from every move made so far, the teacher's and the learner's alike.
Q tells how far away the goal is, which depends on the number of blocks. So the policy that is
taken to other worlds is fitted apart: it learns from relations alone which moves were best.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from prsrl_ros.errors import unknown
from prsrl_ros.tabular.blocks import BlocksWorld, Score, blocks_world
from prsrl_ros.tabular.options import BlocksOptions, parse_as
from prsrl_ros.tabular.q_learning import draw_from
from prsrl_ros.tabular.world import Floats

GUIDANCE: dict[str, Callable[[int, BlocksOptions], bool]] = {
    "unguided": lambda episode, options: False,
    "traces_first": lambda episode, options: episode < options.traces,
    "interleaved": lambda episode, options: episode % options.trace_every == 0,
}
"""For each method, whether an episode is the teacher's."""

_SWEEPS = 2  # of fitted Q-iteration after each episode


@dataclass(frozen=True, kw_only=True, eq=False)
class BlocksRun:
    """What was learned, and what learning it cost."""

    q_tree: DecisionTreeRegressor  # of a world's `features`
    policy: RandomForestRegressor  # of its `relations`: the move with the largest output is made
    score: Score  # of the policy, with `test_blocks` blocks
    q_score: Score  # of acting on the Q tree there instead
    episodes: int
    traces: int  # the episodes that were the teacher's


class _Experience:
    """Which moves have been made in one world, and what the Q tree says of each of its moves."""

    def __init__(self, world: BlocksWorld) -> None:
        self.world = world
        self.made = np.zeros(len(world.origins), bool)
        self.values = np.zeros(len(world.origins))

    def play(self, is_trace: bool, limit: int, temperature: float, rng: np.random.Generator) -> int:
        """Run an episode of at most `limit` moves from a random state, and return their number."""
        world = self.world
        state = rng.choice(world.starts)
        for count in range(1, limit + 1):
            if is_trace:
                move = rng.choice(world.best_moves_of(state))
            else:
                legal = world.moves_of(state)
                move = legal[draw_from(softmax(self.values[legal] / temperature), rng)]
            self.made[move] = True
            state = world.successors[move]
            if world.done[state]:
                return count
        return limit

    def q_examples(self, gamma: float) -> tuple[NDArray[np.int8], Floats]:
        """The moves made, and their backed-up values. Reaching the goal is the one reward, of 1."""
        world = self.world
        worth = np.where(world.done, 1, gamma * world.best(self.values))
        return world.features[self.made], worth[world.successors[self.made]]

    def policy_examples(self) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
        """Every move of the states acted in, and whether it is a best one there by the Q tree.

        A tree that has seen only successes thinks equally well of every move. So among moves of
        equal value, those that were made come first, whoever made them.
        """
        world = self.world
        offered = np.isin(world.origins, world.origins[self.made])
        best = world.greedy(world.greedy(self.values) * (1.0 + self.made))
        return world.relations[offered], best[offered]


def learn_blocks(method: str, /, **settings: object) -> BlocksRun:
    """Run one of `GUIDANCE` in the blocks world. See `BlocksOptions`."""
    if method not in GUIDANCE:
        raise unknown("method", method, GUIDANCE)
    options = parse_as(BlocksOptions, settings)
    rng = np.random.default_rng(options.seed)
    tree_seed = int(rng.integers(2**32))
    sizes = sorted({int(size) for size in options.blocks})
    memory = [_Experience(blocks_world(options.goal, size)) for size in sizes]

    q_tree = DecisionTreeRegressor(random_state=tree_seed)
    moves_left, episodes, traces = options.moves, 0, 0
    while moves_left:
        is_trace = GUIDANCE[method](episodes, options)
        chosen = memory[rng.integers(len(memory))]
        limit = min(options.steps, moves_left)
        moves_left -= chosen.play(is_trace, limit, options.temperature, rng)
        episodes += 1
        traces += is_trace
        for _ in range(_SWEEPS):
            q_tree.fit(*_joined([part.q_examples(options.gamma) for part in memory]))
            for part in memory:
                part.values = q_tree.predict(part.world.features)

    # Small worlds fit many trees equally well. A forest prefers the moves that they agree on.
    policy = RandomForestRegressor(max_features=0.5, random_state=tree_seed)
    policy.fit(*_joined([part.policy_examples() for part in memory]))
    test = blocks_world(options.goal, options.test_blocks)
    return BlocksRun(
        q_tree=q_tree,
        policy=policy,
        score=test.score(policy.predict(test.relations)),
        q_score=test.score(q_tree.predict(test.features)),
        episodes=episodes,
        traces=traces,
    )


def _joined(examples: Sequence[tuple[NDArray[np.generic], ...]]) -> list[NDArray[np.generic]]:
    return [np.concatenate(column) for column in zip(*examples, strict=True)]
