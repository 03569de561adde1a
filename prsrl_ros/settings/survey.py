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
        "The weight of risk in exponential, mean_variance and failure_penalty",
        symbol="β",
        at_least=0,
    )
    tail: float = setting(
        0.1,
        "The share of worst returns in value_at_risk, cvar and return_floor",
        above=0,
        at_most=1,
    )
    return_floor: float | None = setting(None, "The lowest return that this criterion accepts")
    variance_cap: float | None = setting(
        None, "The highest variance of the return that this criterion accepts", at_least=0
    )

    reuse: float = setting(
        1.0,
        "The teacher's chance in the first step, under the reuse gate",
        symbol="ψ",
        at_least=0,
        at_most=1,
    )
    reuse_decay: float = setting(
        0.95,
        "The factor by which that chance shrinks in each step",
        symbol="υ",
        at_least=0,
        at_most=1,
    )
    ask_share: float = setting(
        0.25, "The teacher's share of the steps, under the uniform gate", at_least=0, at_most=1
    )
    teacher_confidence: float = setting(
        5.0, "The visits after which the confidence gate trusts both equally", above=0
    )
    autonomy: float = setting(
        1.0,
        "The learner's weight in a well-known state, under the blend gate",
        at_least=0,
        at_most=1,
    )
    foresight: int = setting(
        10,
        "How far the lookahead and fatal gates look ahead",
        unit="steps",
        at_least=1,
        at_most=100,
    )
    fatal_reward: float | None = setting(
        None,
        "The fatal gate's lowest safe reward; auto is the teacher's lowest, less its range",
        symbol="τ",
    )
    poor_return: float | None = setting(
        None, "A lower return calls for a demonstration; auto is the teacher's, less tolerance"
    )
    controllability: float = setting(
        0.0,
        "How strongly exploration seeks predictable outcomes; 0 is not at all",
        symbol="w",
        at_least=0,
        at_most=100,
    )

    population: int = setting(
        6, "The number of networks that evolution keeps", at_least=2, at_most=1000
    )
    mutation: float = setting(
        0.5, "The RMS change of action that a mutation makes", unit="σ", above=0, at_most=100
    )
    trials: int | None = setting(
        None,
        "The episodes that judge each network; auto is 1, or 3 if the criterion needs a spread",
        at_least=1,
        at_most=100,
    )
