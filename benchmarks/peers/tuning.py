"""The peers' settings, and the greedy search that chooses among them."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar


@dataclass(frozen=True)
class Settings:
    def __str__(self) -> str:
        """What differs from the defaults."""
        changed = (
            field.name for field in fields(self) if getattr(self, field.name) != field.default
        )
        return " ".join(f"{name}={getattr(self, name)}" for name in changed) or "defaults"


@dataclass(frozen=True, kw_only=True)
class Tuning(Settings):
    discount: float = 0.95
    rate: float = 2e-3  # Of Adam. It falls linearly to a twentieth.
    noise: float = 0.2  # At the start, in the policy's units.
    memory: bool = False
    rollouts: int = 2  # PPO: updates in each of the arena's rounds.
    lookahead: int = 3  # SAC: steps of reward in each target.


Changes = tuple[dict[str, Any], ...]
T = TypeVar("T", bound=Settings)

_COMMON: Changes = (
    {"discount": 0.99},
    {"discount": 0.8},
    {"noise": 0.4},
    {"rate": 7e-4},
    {"memory": True},
)
RESIDUAL_CHANGES: dict[str, Changes] = {
    "ppo": (*_COMMON, {"noise": 0.1}, {"rate": 5e-3}, {"rollouts": 1}, {"rollouts": 4}),
    "sac": (*_COMMON, {"lookahead": 10}),
}
PLAIN_CHANGES: Changes = ({"noise": 0.05},)


def search(start: T, changes: Changes, score: Callable[[T], float]) -> T:
    """Try each change in turn on the best so far. `score` should remember its answers."""
    best = start
    for change in changes:
        best = max(best, replace(best, **change), key=score)
    return best
