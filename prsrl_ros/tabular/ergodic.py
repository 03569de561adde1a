"""Moldovan and Abbeel: explore only in ways that keep the way back to the start open."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.tabular.options import Options
from prsrl_ros.tabular.q_learning import draw_from
from prsrl_ros.tabular.world import Floats, World

MAX_STATES = 256  # each newly visited state costs two linear programs
_TOLERANCE = 1e-9


class Moldovan:
    """A planner on the part of the world that it has seen (the survey's section 3.3).

    Standing in a state, it sees the true dynamics of that state and of those one step away. An
    unseen state counts as one of no return. A goal counts as home: the next episode starts anew.
    """

    def __init__(self, world: World, options: Options, rng: np.random.Generator) -> None:
        if world.shape[0] > MAX_STATES:
            raise InputError(f"moldovan takes at most {MAX_STATES} states, not {world.shape[0]}")
        self.world, self.options, self.rng = world, options, rng
        self.visited = np.zeros(world.shape[0], dtype=bool)
        self.seen = self.visited.copy()
        self._plan: Floats = np.zeros(world.shape)
        self._stale = True
        self._arrive(world.start)

    def act(self, state: int, step: int) -> tuple[int, bool]:
        # The constraint holds for a plan as a whole, so a plan is kept until the episode leaves it.
        if (step == 0 and self._stale) or not self._plan[state].any():
            self._plan = self._occupancy(state, bonus=abs(self.world.rewards).max() or 1)
            self._stale = step > 0
        return draw_from(self._plan[state], self.rng), False

    def update(self, state: int, action: int, reward: float, following: int) -> None:
        if not self.visited[following]:
            self._arrive(following)

    def policy(self) -> Floats:
        """(states, actions): the plan without a bonus; uniform in states that it never enters."""
        plan = self._occupancy(self.world.start, bonus=0)
        plan[~plan.any(axis=1)] = 1
        return plan / plan.sum(axis=1, keepdims=True)

    def return_chances(self) -> Floats:
        """(states,): the best chance of getting home through seen states."""
        world = self.world
        home = np.isin(np.arange(world.shape[0]), [world.start, *world.goals])
        open_ = self.seen & ~home & ~world.ends
        moves = sparse.csr_array(world.transitions[open_].reshape(-1, world.shape[0]))
        chances = (home & self.seen).astype(np.float64)
        before = np.zeros_like(chances)
        while (chances - before).max() > _TOLERANCE / 1000:
            before = chances.copy()
            chances[open_] = (moves @ chances).reshape(-1, world.shape[1]).max(axis=1)
        return chances

    def _arrive(self, state: int) -> None:
        self.visited[state] = self.seen[state] = self._stale = True
        if not self.world.ends[state]:
            self.seen |= self.world.transitions[state].any(axis=0)

    def _occupancy(self, origin: int, bonus: float) -> Floats:
        """(states, actions): the discounted use of each action under the best safe policy.

        After each step the agent is called home with chance 1 − γ. The linear program maximises
        reward, plus `bonus` for each step into an unvisited state, while the chance of getting home
        is at least `safety`, or as high as it can be if no policy reaches that.
        """
        world, gamma = self.world, self.options.gamma
        states, actions = world.shape
        live = self.seen & ~world.ends
        moves = sparse.csr_array(world.transitions[live].reshape(-1, states))
        leaving = sparse.kron(sparse.identity(live.sum()), np.ones((1, actions)))
        flow = leaving - gamma * moves[:, live].T
        source = 1.0 * (np.flatnonzero(live) == origin)
        returning = moves @ (self.return_chances() * np.where(live, 1 - gamma, 1))
        gains = world.mean_rewards[live].ravel() + moves @ (bonus * (live & ~self.visited))

        def best(objective: Floats, level: float) -> Floats:
            solution = linprog(-objective, [-returning], [_TOLERANCE - level], flow, source)
            if not solution.success:
                raise RunError(f"moldovan found no plan: {solution.message}")
            return solution.x

        use = best(gains, min(self.options.safety, returning @ best(returning, 0)))
        plan = np.zeros(world.shape)
        plan[live] = np.maximum(use, 0).reshape(-1, actions)
        return plan
