"""Settings of the guided method."""

from dataclasses import dataclass

from prsrl_ros.settings.schema import setting


@dataclass(frozen=True, kw_only=True)
class GuidedSettings:
    """The guided method"""

    roughness: float = setting(
        3.0,
        "The most that commands may change in a step (RMS), in multiples of the teacher's; "
        "more allows a higher return",
        at_least=1,
        at_most=1000,
    )
    history: int | None = setting(
        None,
        "Earlier steps that the model and the correction see; auto covers the delay that is found",
        unit="steps",
        at_least=1,
        at_most=250,
    )
    horizon: int | None = setting(
        None,
        "How far ahead a change is judged; auto follows the plant's response",
        unit="steps",
        at_least=1,
        at_most=1000,
    )
    max_step: float = setting(
        4.0, "The largest RMS change of action in one update", unit="σ", at_least=0.1, at_most=100
    )
