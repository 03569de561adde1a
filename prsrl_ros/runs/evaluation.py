"""The figures of an evaluation."""

import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from prsrl_ros.errors import RunError
from prsrl_ros.learning.criteria import Outcomes, make_criterion
from prsrl_ros.runs.episode_log import Row, count_failures, scored
from prsrl_ros.runs.summary import Estimate, comparison, policy_rows, rounded
from prsrl_ros.settings import Settings


def figures(settings: Settings, rows: Sequence[Row]) -> dict[str, Any]:
    """Plain data. A margin is half the width of a 95% confidence interval."""
    flown = policy_rows(rows) if settings.alternate else rows
    if not flown:
        raise RunError("the policy drove no whole episode: was the run armed?")
    if not (whole := scored(flown)):
        raise RunError("every episode of the policy lacked data: episodes.csv says why")
    returns = [row.total_reward for row in whole]
    estimate = Estimate.of(returns)
    outcomes = Outcomes(np.array([returns]), np.array([[row.failed for row in whole]], dtype=bool))
    result = {
        "episodes": len(flown),
        "mean_return": estimate.mean,
        "return_margin": estimate.margin,
        "failures": count_failures(flown),
        "teacher_share": statistics.fmean(row.teacher_share for row in flown),
        "criterion": settings.criterion,
        "criterion_value": make_criterion(settings)(outcomes),
        "returns": returns,
    }
    if settings.alternate:
        result["teacher_failures"] = count_failures(row for row in rows if row.episode % 2)
        for name, other in comparison(rows).items():
            if name != "policy":
                result |= {f"{name}_return": other.mean, f"{name}_margin": other.margin}
    return result


def describe(result: dict[str, Any]) -> str:
    """The single figures, one to a line."""
    return "\n".join(
        f"{name.replace('_', ' '):<24}{value if isinstance(value, str) else rounded(value)}"
        for name, value in result.items()
        if isinstance(value, int | float | str)
    )
