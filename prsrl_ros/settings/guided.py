"""Settings of the guided method."""

from dataclasses import dataclass

from prsrl_ros.settings.schema import setting


@dataclass(frozen=True, kw_only=True)
class GuidedSettings:
    """The guided method"""

    history: int = setting(
        3,
        "Earlier steps that models and laws see; at least the actuators' delay",
        unit="steps",
        at_least=1,
        at_most=20,
    )
    horizon: int = setting(
        120,
        "How far ahead a change is judged, within an episode",
        unit="steps",
        at_least=1,
        at_most=1000,
    )
    max_step: float = setting(
        4.0, "The largest RMS change of action in one update", unit="σ", at_least=0.1, at_most=100
    )
