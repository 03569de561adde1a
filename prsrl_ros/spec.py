"""What a plant's states and actions mean."""

from dataclasses import dataclass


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
