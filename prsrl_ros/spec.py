"""What a plant's states and actions mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A plant's fields, units, bounds and rate. A saved run fits only the spec it was made on."""

    state_names: tuple[str, ...]
    state_units: tuple[str, ...]
    action_names: tuple[str, ...]
    action_units: tuple[str, ...]
    action_low: tuple[float, ...]
    action_high: tuple[float, ...]
    period_sec: float

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Spec":
        """From JSON's types, in which the tuples are lists."""
        stored = {field.name: plain[field.name] for field in fields(cls)}
        values: Any = {name: tuple(x) if isinstance(x, list) else x for name, x in stored.items()}
        return cls(**values)

    @classmethod
    def numbered(
        cls, state_size: int, low: Sequence[float], high: Sequence[float], period_sec: float
    ) -> "Spec":
        """For a plant that gives its fields no names or units."""
        return cls(
            state_names=tuple(f"state_{i}" for i in range(state_size)),
            state_units=("",) * state_size,
            action_names=tuple(f"action_{i}" for i in range(len(low))),
            action_units=("",) * len(low),
            action_low=tuple(low),
            action_high=tuple(high),
            period_sec=period_sec,
        )
