"""SBX's SAC and CrossQ as residuals on the teacher, flown like a `prsrl_ros.Learner`.

The updates and the replay buffer are the library's. Its loop over steps is not used, because it
costs as much again as the updates.
"""

import copy
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import optax
import sbx
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from benchmarks.peers.tuning import Settings
from benchmarks.suite.flying import flights
from benchmarks.suite.plants import Plant
from prsrl_ros.learning.experience import Array

LAYERS = [64, 64]
ALGORITHMS = {"SAC": (sbx.SAC, {"tau": 0.02}), "CrossQ": (sbx.CrossQ, {})}
BATCH = 128
CRITIC_RATE = 1e-3
FIRST_NOISE, FINAL_NOISE = 0.5, 1 / 6  # In the policy's units. The second is the entropy target.
ROUND = 48  # Gradient steps in one compiled call. CrossQ's policy delay divides it.
EARLY_EPISODES = 30
EARLY_ROUNDS, LATER_ROUNDS = 10, 4  # After each episode.
WARM_UP_EPISODES = 2
REMEMBERED_ACTIONS = 2
RECENT_EPISODES = 3
AVERAGED_ROUNDS = 10


@dataclass(frozen=True, kw_only=True)
class Tuning(Settings):
    scale: float = 0.25  # Of the residual, as a share of half the action's range.
    hold: int = 2  # Steps of the plant for which each residual lasts.
    discount: float = 0.8  # For each decision.
    lookahead: int = 2  # Decisions' rewards in each target.
    memory: bool = False  # It also sees the state's last change, the advice and its last actions.
    decay: float = 1.0  # Of AdamW.
    rate: float = 3e-4  # Of the actor and the entropy's weight.


class Policy:
    """Commands the advice plus an actor's scaled action, and learns nothing."""

    def __init__(
        self, plant: Plant, tuning: Tuning, networks: Any, actor: Any, normaliser: VecNormalize
    ) -> None:
        self._plant, self._tuning = plant, tuning
        self._reach = tuning.scale * (plant.high - plant.low) / 2
        self._networks, self._actor, self._normaliser = networks, actor, normaliser

    def start(self, state: Array) -> Array:
        self._state, self._rewards = state, []
        self._acting = self._actor.replace(opt_state=None)  # Fewer arrays make each call quicker.
        self._actions = deque([0 * self._reach] * REMEMBERED_ACTIONS, REMEMBERED_ACTIONS)
        self._decide(self._observe(state))
        return self._command()

    def step(self, state: Array, reward: float) -> Array:
        self._rewards.append(reward)
        if len(self._rewards) % self._tuning.hold == 0:
            self._decide(self._observe(state))
        return self._command()

    def finish(self, state: Array, reward: float, *, failed: bool) -> None:
        pass

    def _observe(self, state: Array) -> Array:
        previous, self._state = self._state, state
        if not self._tuning.memory:
            return state
        return np.concatenate((state, state - previous, self._plant.advice, *self._actions))

    def _decide(self, seen: Array) -> None:
        action = self._networks.select_action(self._acting, self._normalised(seen))
        self._actions.append(np.asarray(action)[0])

    def _normalised(self, seen: Array) -> Array:
        return self._normaliser.normalize_obs(seen[None])

    def _command(self) -> Array:
        plant = self._plant
        return np.clip(plant.advice + self._reach * self._actions[-1], plant.low, plant.high)


class Residual(Policy):
    """Explores during an episode, and learns after it."""

    def __init__(self, plant: Plant, algorithm: str, tuning: Tuning, seed: int) -> None:
        spaces = _Spaces(len(plant.reset(0)), len(plant.low), tuning.memory)
        normaliser = VecNormalize(DummyVecEnv([lambda: spaces]), norm_reward=False, epsilon=1e-14)
        normaliser.obs_rms.count = 1e-14  # Its prior variance of 1 would drown small entries.
        self._model = _build(algorithm, normaliser, tuning, seed)
        networks = self._model.policy
        super().__init__(plant, tuning, networks, networks.actor_state, normaliser)
        self._rng = np.random.default_rng(seed)
        self._decisions: list[tuple[Array, Array]] = []
        self._returns: list[float] = []
        self._weights: deque[Any] = deque(maxlen=AVERAGED_ROUNDS)
        self._best_return, self._best = -math.inf, self._frozen(self._actor)

    def learn(self, episodes: Sequence[int]) -> Array:
        set_random_seed(episodes[0])  # The replay buffer samples with NumPy's global generator.
        return flights(self._plant, self, episodes)

    def deploy(self, episodes: Sequence[int]) -> list[Array]:
        """Without noise: the latest actor, its recent average, and that of the best episodes."""
        mean = jax.tree.map(lambda *arrays: jnp.asarray(np.mean(arrays, axis=0)), *self._weights)
        latest, averaged = map(self._frozen, (self._actor, self._actor.replace(params=mean)))
        return [flights(self._plant, policy, episodes) for policy in (latest, averaged, self._best)]

    def finish(self, state: Array, reward: float, *, failed: bool) -> None:
        self._rewards.append(reward)
        if not self._returns:
            self._usual_cost = -fmean(self._rewards)
        self._returns.append(-math.inf if failed else sum(self._rewards))
        if (recent := fmean(self._returns[-RECENT_EPISODES:])) > self._best_return:
            self._best_return, self._best = recent, self._frozen(self._actor)
        self._store(self._observe(state), failed)
        self._train()

    def _decide(self, seen: Array) -> None:
        key = self._rng.integers(2**32, size=2, dtype=np.uint32)
        action = self._networks.sample_action(self._acting, self._normalised(seen), key)
        self._actions.append(np.asarray(action)[0])
        self._decisions.append((seen, self._actions[-1]))

    def _store(self, last_seen: Array, failed: bool) -> None:
        seen, actions = zip(*self._decisions, strict=True)
        self._decisions.clear()
        self._normaliser.obs_rms.update(np.array(seen))
        steps = zip(seen, (*seen[1:], last_seen), actions, self._shaped(failed), strict=True)
        for count, step in enumerate(steps, start=1):
            last = count == len(seen)
            info = {"TimeLimit.truncated": last and not failed}
            self._model.replay_buffer.add(*step, last, [info])

    def _shaped(self, failed: bool) -> Array:
        """Each decision's change of a score from 0 to 1, in which small errors still count.

        Rewarding the change is potential-based shaping: it leaves the best policy as it was, and
        spares the critic the part of the value that no action moves. A failure scores 0.
        """
        hold, count = self._tuning.hold, len(self._rewards)
        costs = -np.array(self._rewards)[[*range(hold - 1, count - 1, hold), -1]]
        scores = 1 / (1 + np.sqrt(costs / self._usual_cost))
        scores[-1] *= not failed
        return np.diff(scores, prepend=scores[0]) / (1 - self._tuning.discount)

    def _train(self) -> None:
        """At first the actor stays still, or it follows an untrained critic into failures."""
        for _ in range(EARLY_ROUNDS if len(self._returns) <= EARLY_EPISODES else LATER_ROUNDS):
            self._model.train(ROUND, BATCH)
            self._weights.append(self._networks.actor_state.params)
        if len(self._returns) <= WARM_UP_EPISODES:
            self._networks.actor_state = self._actor
        self._actor = self._networks.actor_state

    def _frozen(self, actor: Any) -> Policy:
        normaliser = copy.deepcopy(self._normaliser)
        return Policy(self._plant, self._tuning, self._networks, actor, normaliser)


class _Spaces(gymnasium.Env[Array, Array]):
    """Tells the library the sizes, and is never stepped."""

    def __init__(self, states: int, actions: int, memory: bool) -> None:
        seen = 2 * states + (1 + REMEMBERED_ACTIONS) * actions if memory else states
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (seen,))
        self.action_space = gymnasium.spaces.Box(-1, 1, (actions,))


def _build(algorithm: str, env: VecNormalize, tuning: Tuning, seed: int) -> Any:
    """It starts from a zero mean and little noise, not from uniformly random actions."""
    final_entropy = math.log(FINAL_NOISE * math.sqrt(math.tau * math.e))
    make, extra = ALGORITHMS[algorithm]
    model = make(
        "MlpPolicy",
        env,
        learning_rate=tuning.rate,
        gamma=tuning.discount,
        n_steps=tuning.lookahead,
        ent_coef="auto_0.02",
        target_entropy=env.action_space.shape[0] * final_entropy,
        policy_kwargs={
            "net_arch": LAYERS,
            "optimizer_class": optax.adamw,
            "optimizer_kwargs": {"weight_decay": tuning.decay},
        },
        qf_learning_rate=CRITIC_RATE,
        buffer_size=100_000,
        seed=seed,
        **extra,
    )
    model.set_logger(Logger(None, []))
    weights = model.policy.actor_state.params
    layers = weights.get("params", weights)
    for index, bias in enumerate((0.0, math.log(FIRST_NOISE)), start=len(LAYERS)):
        head = layers[f"Dense_{index}"]
        head.update(kernel=jnp.zeros_like(head["kernel"]), bias=jnp.full_like(head["bias"], bias))
    baked_in = (tuning.rate, tuning.decay) if algorithm == "CrossQ" else ()
    _share_compiled(model, (algorithm, env.observation_space.shape, *baked_in))
    return model


_FIRST_MODELS: dict[object, Any] = {}


def _share_compiled(model: Any, kind: object) -> None:
    """JAX compiles again for each new function object, so models of a kind use the first one's."""
    first = _FIRST_MODELS.setdefault(kind, model)
    for owner, source, name in (
        (model.policy, first.policy, "actor_state"),
        (model.policy, first.policy, "qf_state"),
        (model, first, "ent_coef_state"),
    ):
        compiled = getattr(source, name)
        state = getattr(owner, name).replace(apply_fn=compiled.apply_fn, tx=compiled.tx)
        setattr(owner, name, state)
