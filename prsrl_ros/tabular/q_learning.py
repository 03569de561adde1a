"""Q-learning and its variants. Each changes how an action is chosen or how a value is updated.

Equation numbers are the survey's. The values of states that end an episode stay 0.
"""

import numpy as np
from scipy.special import entr, softmax

from prsrl_ros.errors import InputError
from prsrl_ros.tabular.options import Options
from prsrl_ros.tabular.world import Floats, World


def draw_from(chances: Floats, rng: np.random.Generator) -> int:
    """An index with the given chances, several times faster than `rng.choice`."""
    totals = chances.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1], side="right"))


class QLearning:
    """Watkins's risk-neutral rule with ε-greedy exploration: what the others depart from."""

    def __init__(self, world: World, options: Options, rng: np.random.Generator) -> None:
        self.world, self.options, self.rng = world, options, rng
        self.values = np.zeros(world.shape)
        self.visits = np.zeros(world.shape)

    def act(self, state: int, step: int) -> tuple[int, bool]:
        """The action at this step of the episode, and whether it is the teacher's."""
        preferences = self.preferences(state)
        if self.rng.random() < self.options.epsilon:
            return int(self.rng.integers(len(preferences))), False
        return draw_from(1.0 * (preferences == preferences.max()), self.rng), False

    def update(self, state: int, action: int, reward: float, following: int) -> None:
        error = reward + self.options.gamma * self.worth(following) - self.values[state, action]
        self.values[state, action] += self.change(error, self.rate(state, action))
        self.visits[state, action] += 1

    def policy(self) -> Floats:
        """(states, actions): the chances of acting, always the best action that was tried."""
        states, actions = self.world.shape
        preferences = [self.preferences(state) for state in range(states)]
        return np.eye(actions)[np.where(self.visits > 0, preferences, -np.inf).argmax(axis=1)]

    def preferences(self, state: int) -> Floats:
        return self.values[state]

    def worth(self, state: int) -> float:
        return self.values[state].max()

    def change(self, error: float, rate: float) -> float:
        return rate * error

    def rate(self, state: int, action: int) -> float:
        return self.options.alpha / (1 + self.visits[state, action] / self.options.alpha_halving)


class Heger(QLearning):
    """Minimax Q-learning (equation 3): a value starts high and only falls, to the worst case."""

    def __init__(self, world: World, options: Options, rng: np.random.Generator) -> None:
        super().__init__(world, options, rng)
        last, other = (world.rewards[..., to].max(initial=0) for to in (world.ends, ~world.ends))
        self.values[~world.ends] = last + other / (1 - options.gamma)

    def change(self, error: float, rate: float) -> float:
        return min(error, 0.0)


class Gaskett(QLearning):
    """β-pessimistic Q-learning (equation 4): with chance β the next action is the worst one."""

    def worth(self, state: int) -> float:
        beta = self.options.pessimism
        return (1 - beta) * self.values[state].max() + beta * self.values[state].min()


class Mihatsch(QLearning):
    """Mihatsch and Neuneier: bad surprises weigh 1 + κ and good ones 1 − κ."""

    def change(self, error: float, rate: float) -> float:
        kappa = self.options.aversion
        weight = 1 - kappa if error > 0 else 1 + kappa
        return rate * error * weight / (1 + abs(kappa))  # so that no update overshoots


class Geibel(QLearning):
    """Geibel and Wysotzki (equations 8 and 9): value less the weighted chance of an error state."""

    def __init__(self, world: World, options: Options, rng: np.random.Generator) -> None:
        super().__init__(world, options, rng)
        self.risks = np.zeros(world.shape)

    def preferences(self, state: int) -> Floats:
        return self.values[state] - self.options.risk_weight * self.risks[state]

    def worth(self, state: int) -> float:
        return self.values[state, self.preferences(state).argmax()]

    def update(self, state: int, action: int, reward: float, following: int) -> None:
        ahead = self.risks[following, self.preferences(following).argmax()]
        error = (following in self.world.errors) + ahead - self.risks[state, action]
        self.risks[state, action] += self.rate(state, action) * error
        super().update(state, action, reward, following)


class Law(QLearning):
    """Boltzmann exploration that shuns unpredictable, ill-rewarded actions (section 4.2)."""

    def __init__(self, world: World, options: Options, rng: np.random.Generator) -> None:
        super().__init__(world, options, rng)
        self.successors = np.zeros(world.transitions.shape)
        self.entropies = np.zeros(world.shape)
        self.rewards = np.zeros(world.shape)

    def chances(self, state: int) -> Floats:
        """(actions,): the Boltzmann distribution over risk-adjusted utilities."""
        weight, caution = self.options.entropy_weight, self.options.caution
        rewards = self.rewards[state] / (abs(self.rewards[state]).max() or 1)
        risks = weight * self.entropies[state] - (1 - weight) * rewards
        utilities = caution * (1 - risks) + (1 - caution) * self.values[state]
        return softmax(utilities / self.options.temperature)

    def act(self, state: int, step: int) -> tuple[int, bool]:
        return draw_from(self.chances(state), self.rng), False

    def update(self, state: int, action: int, reward: float, following: int) -> None:
        super().update(state, action, reward, following)
        visits = self.visits[state, action]
        self.successors[state, action, following] += 1
        self.entropies[state, action] = entr(self.successors[state, action] / visits).sum()
        self.rewards[state, action] += (reward - self.rewards[state, action]) / visits


class Advised(QLearning):
    """Q-learning in which the world's teacher acts whenever `asks` says so."""

    def __init__(self, world: World, options: Options, rng: np.random.Generator) -> None:
        super().__init__(world, options, rng)
        if len(world.teacher) == 0:
            raise InputError("this method takes advice, and the world has no teacher")

    def asks(self, state: int, step: int) -> bool:
        raise NotImplementedError

    def act(self, state: int, step: int) -> tuple[int, bool]:
        if self.asks(state, step):
            return self.world.teacher[state], True
        return super().act(state, step)


class PiReuse(Advised):
    """Algorithm 1 of García and Fernández (2019): the teacher acts with chance ψ·v^step."""

    def asks(self, state: int, step: int) -> bool:
        return self.rng.random() < self.options.psi * self.options.psi_decay**step


class Clouse(Advised):
    """Uncertainty asking (section 4.1.3): ask where the best and the worst value are alike."""

    def asks(self, state: int, step: int) -> bool:
        return np.ptp(self.values[state]) < self.options.confidence
