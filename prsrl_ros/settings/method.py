"""Settings that every method shares, and those of the paper's learning rule."""

from dataclasses import dataclass

from prsrl_ros.settings.schema import setting


@dataclass(frozen=True, kw_only=True)
class MethodSettings:
    """Method"""

    method: str = setting(
        "guided", "How to learn: guided, prsrl, pisrl or evolution; teacher does not learn"
    )
    gate: tuple[str, ...] = setting(
        (),
        "Who decides that the teacher acts: sigmoid, undisplaced, step, confidence, blend, "
        "lookahead, fatal, reuse, uniform, demonstration or none; the most cautious wins",
    )
    supervise: bool = setting(
        False, "Put the supervisor over a method other than guided, which always has it"
    )
    sigma: float | None = setting(
        None,
        "Exploration noise, on actions scaled to [-1, 1]",
        symbol="σ",
        at_least=0,
        at_most=1,
        live=True,
    )
    theta: float | None = setting(None, "Radius of the known region", symbol="θ", above=0)
    k: float = setting(6.0, "Steepness of the sigmoid gate", symbol="k", above=0, live=True)
    eta: int = setting(50_000, "The most cases kept", symbol="η", at_least=1, at_most=5_000_000)


@dataclass(frozen=True, kw_only=True)
class PaperSettings:
    """The paper's learning rule"""

    gamma: float = setting(0.95, "Discount of case values", symbol="γ", at_least=0, at_most=1)
    alpha: float = setting(0.3, "Step size of case values", symbol="α", above=0, at_most=1)
    tolerance: float = setting(
        0.05, "Learn from episodes within this share of the best return", symbol="Θ", at_least=0
    )
    value_update: str = setting(
        "positive", "Which TD errors move a case's value", choices=("positive", "both")
    )
    use_decay: float = setting(
        1.0, "What is left of a case's use count after an episode", above=0, at_most=1
    )
    newcomer_uses: float = setting(
        0.0,
        "A new case's use count, as a share of the mean; at 0 a full base takes in hardly any",
        at_least=0,
        at_most=10,
    )
    clone_episodes: int = setting(
        3, "The episodes in which pisrl first clones the teacher", at_least=0
    )
