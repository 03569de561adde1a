"""Settings of the survey's gates, criteria and improvers."""

from dataclasses import dataclass

from prsrl_ros.settings.schema import setting

CRITERIA = (
    "expected",
    "worst_case",
    "worst_model",
    "exponential",
    "mean_variance",
    "failure_penalty",
    "return_floor",
    "variance_cap",
    "value_at_risk",
    "cvar",
    "sharpe",
)


@dataclass(frozen=True, kw_only=True)
class SurveySettings:
    """The survey's parts"""

    criterion: str = setting("expected", "What makes one policy better", choices=CRITERIA)
    risk_aversion: float | None = setting(
        None,
        "exponential, mean_variance, failure_penalty: the weight of risk; auto suits any scale",
        symbol="β",
        at_least=0,
    )
    tail: float = setting(
        0.1, "value_at_risk, cvar, return_floor: the share of worst returns", above=0, at_most=1
    )
    return_floor: float | None = setting(None, "return_floor: the lowest acceptable return")
    variance_cap: float | None = setting(
        None, "variance_cap: the highest acceptable variance of the return", at_least=0
    )

    reuse: float = setting(
        1.0, "Gate reuse: the teacher's chance at step 0", symbol="ψ", at_least=0, at_most=1
    )
    reuse_decay: float = setting(
        0.95, "Gate reuse: multiplies that chance at each step", symbol="υ", at_least=0, at_most=1
    )
    ask_share: float = setting(
        0.25, "Gate uniform: the teacher's share of the steps", at_least=0, at_most=1
    )
    teacher_confidence: float = setting(
        5.0, "Gate confidence: visits that make the learner the teacher's equal", above=0
    )
    autonomy: float = setting(
        1.0, "Gate blend: the learner's weight in a well-known state", at_least=0, at_most=1
    )
    foresight: int = setting(
        10, "Gates lookahead and fatal: how far they look", unit="steps", at_least=1, at_most=100
    )
    fatal_reward: float | None = setting(
        None,
        "Gate fatal: a lower reward is fatal; auto is the teacher's lowest, less its range",
        symbol="τ",
    )
    poor_return: float | None = setting(
        None, "Gate demonstration: a lower return is poor; auto is the teacher's, less tolerance"
    )
    controllability: float = setting(
        0.0,
        "How strongly exploration seeks predictable outcomes; 0 is not at all",
        symbol="w",
        at_least=0,
        at_most=100,
    )

    population: int = setting(6, "evolution: the networks kept", at_least=2, at_most=1000)
    mutation: float = setting(
        0.5, "evolution: a mutation's RMS change of action", unit="σ", above=0, at_most=100
    )
    trials: int | None = setting(
        None,
        "evolution: episodes that judge a network; auto is 1, or 3 if the criterion needs a spread",
        at_least=1,
        at_most=100,
    )
