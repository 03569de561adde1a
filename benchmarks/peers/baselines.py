"""Stable-Baselines3's SAC and PPO, plain or as a residual on the teacher."""

import math
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from benchmarks.peers.arenas import Arena, Controller, Point
from benchmarks.peers.tuning import Tuning
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.task import Box

COPIES = 10  # Of the plant, stepped side by side. Every copy's steps count.
LAYERS = [64, 64]
WARM_UP_GRADIENTS = 150


@dataclass(frozen=True)
class Peer:
    arena: Arena
    algorithm: str
    scale: float | None  # None for a plain peer, which has no teacher.
    tuning: Tuning
    remark: str = ""

    @property
    def name(self) -> str:
        kind = "plain" if self.scale is None else f"residual {self.scale:g}"
        return f"{self.algorithm.upper()} {kind} {self.remark}".strip()

    def learn(self, seed: int) -> list[Point]:
        """Spend the arena's budget, and evaluate the noiseless policy at each checkpoint."""
        torch.set_num_threads(1)
        torch.distributions.Distribution.set_default_validate_args(False)
        copies = [PeerEnv(self) for _ in range(COPIES)]
        env = VecNormalize(
            DummyVecEnv([lambda copy=copy: copy for copy in copies]),  # type: ignore[misc]
            norm_reward=self.algorithm == "ppo",
            gamma=self.tuning.discount,
        )
        build = {"sac": self._sac, "ppo": self._ppo}[self.algorithm]
        model, mean_action = build(env, seed * COPIES)  # The copies take consecutive seeds.
        examiner = Examiner(self, copies, env, mean_action, seed)
        extra = [CriticWarmUp()] if self.algorithm == "sac" else []
        model.learn(self.arena.checkpoints[-1], callback=[examiner, *extra])
        return examiner.points

    def _shared(self) -> dict[str, Any]:
        return {
            "gamma": self.tuning.discount,
            "learning_rate": lambda remaining: self.tuning.rate * max(remaining, 0.05),
            "policy_kwargs": {"net_arch": LAYERS, "optimizer_kwargs": {"fused": True}},
            "device": "cpu",
        }

    def _ppo(self, env: VecNormalize, seed: int) -> tuple[PPO, torch.nn.Module]:
        rollout = self.arena.round_steps // self.tuning.rollouts
        model = PPO(
            "MlpPolicy",
            env,
            n_steps=rollout // COPIES,
            batch_size=math.ceil(rollout / 4),
            gae_lambda=0.9,
            target_kl=0.05,
            seed=seed,
            **self._shared(),
        )
        policy = model.policy
        torch.nn.init.constant_(policy.log_std, math.log(self._noise))
        return model, torch.nn.Sequential(
            policy.mlp_extractor.policy_net, policy.action_net, torch.nn.Hardtanh()
        )

    def _sac(self, env: VecNormalize, seed: int) -> tuple[SAC, torch.nn.Module]:
        """It starts from a zero mean and little noise, not from uniformly random actions."""
        actions = len(self.arena.plant(steps=1).spec.action_names)
        final_noise = self._noise / 3
        model = SAC(
            "MlpPolicy",
            env,
            buffer_size=self.arena.checkpoints[-1] + COPIES,
            learning_starts=0,
            train_freq=2,
            gradient_steps=2 * COPIES // self.arena.steps_per_gradient,
            tau=0.02,
            n_steps=self.tuning.lookahead,
            ent_coef="auto_0.02",
            target_entropy=actions * math.log(final_noise * math.sqrt(math.tau * math.e)),
            seed=seed,
            **self._shared(),
        )
        actor = model.actor
        for layer, bias in ((actor.mu, 0.0), (actor.log_std, math.log(self._noise))):
            torch.nn.init.zeros_(layer.weight)
            torch.nn.init.constant_(layer.bias, bias)
        return model, torch.nn.Sequential(actor.latent_pi, actor.mu, torch.nn.Tanh())

    @property
    def _noise(self) -> float:
        """In the policy's units. No residual starts with more on the plant than the tuned one."""
        if self.scale is None:
            return self.tuning.noise
        return self.tuning.noise * min(1.0, self.arena.search_scale / self.scale)


class Wiring:
    """What a peer sees and what its action does, for one episode."""

    def __init__(self, peer: Peer, bounds: Box) -> None:
        self._peer = peer
        self._bounds = bounds
        self._state: Array | None = None
        self._action = np.zeros_like(bounds.low)

    def observe(self, state: Array) -> Array:
        """With memory: the state, its last change and the action that made it."""
        previous, self._state = state if self._state is None else self._state, state
        if not self._peer.tuning.memory:
            return state
        return np.concatenate((state, state - previous, self._action))

    def command(self, action: Array) -> Array:
        self._action = action
        if self._peer.scale is None:
            return self._bounds.from_unit(action)
        assert self._state is not None
        half_range = (self._bounds.high - self._bounds.low) / 2
        return self._peer.arena.teacher(self._state) + self._peer.scale * half_range * action


class PeerEnv(gymnasium.Env[Array, Array]):
    """One copy of the plant with a peer's wiring and reward. It counts its failures."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._plant = peer.arena.plant(steps=peer.arena.episode_steps)
        spec = self._plant.spec
        self.bounds = Box(np.array(spec.action_low), np.array(spec.action_high))
        self.failures = 0
        self.action_space = gymnasium.spaces.Box(-1, 1, self.bounds.low.shape)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, self.reset()[0].shape)

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        state, info = self._plant.reset(seed=seed)
        self._wiring = Wiring(self._peer, self.bounds)
        self._reward = 0.0
        return self._wiring.observe(state), info

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        state, reward, failed, timed_out, info = self._plant.step(self._wiring.command(action))
        self.failures += failed
        # The last step repeats a reward: the helicopter's is 0, which no state foretells.
        if not timed_out:
            self._reward = self._peer.arena.shaped_reward(reward)
        return self._wiring.observe(state), self._reward, failed, timed_out, info


class CriticWarmUp(BaseCallback):
    """Holds SAC's actor still at first, or it follows an untrained critic into failures."""

    def _on_step(self) -> bool:
        assert isinstance(self.model, SAC)
        self.model.actor.requires_grad_(self.model._n_updates >= WARM_UP_GRADIENTS)
        return True


class Examiner(BaseCallback):
    """Evaluates between updates, whenever a checkpoint has been reached."""

    def __init__(
        self,
        peer: Peer,
        copies: list[PeerEnv],
        env: VecNormalize,
        mean_action: torch.nn.Module,
        seed: int,
    ) -> None:
        super().__init__()
        self._peer, self._copies, self._env = peer, copies, env
        self._mean_action, self._seed = mean_action, seed
        self.points: list[Point] = []

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.num_timesteps in self._peer.arena.checkpoints:
            with torch.inference_mode():
                result = self._peer.arena.evaluate(self._new_controller, self._seed)
            failures = sum(copy.failures for copy in self._copies)
            self.points.append(Point(self.num_timesteps, failures, *result))

    _on_training_end = _on_rollout_start

    def _new_controller(self) -> Controller:
        wiring = Wiring(self._peer, self._copies[0].bounds)

        def control(state: Array) -> Array:
            seen = torch.as_tensor(self._env.normalize_obs(wiring.observe(state)))
            return wiring.command(self._mean_action(seen).numpy())

        return control
