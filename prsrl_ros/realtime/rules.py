"""What the arbiter must respect on one plant."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.task import Task
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.checks import finite_vector

_ADVICE_PERIODS = 3
_LEAST_ADVICE_AGE_SEC = 0.2


@dataclass(frozen=True, kw_only=True)
class Rules:
    task: Task
    period_sec: float
    stop: Array  # (m,), the command when the teacher is missing
    max_change: Array  # (m,), from one period to the next
    advice_max_age_sec: float  # a teacher who is silent for longer is missing


def make_rules(problem: Problem) -> Rules:
    settings, spec = problem.settings, problem.spec
    if not settings.stop_command:
        raise InputError("real time needs stop_command: what the plant gets without a teacher")
    stop = finite_vector("stop_command", settings.stop_command, spec.action_names)
    if not problem.task.actions.contains(stop):
        raise InputError(f"stop_command {stop.tolist()} is outside the action bounds")
    period_sec = 1 / settings.rate_hz if settings.rate_hz else spec.period_sec
    return Rules(
        task=problem.task,
        period_sec=period_sec,
        stop=stop,
        max_change=np.full(len(stop), np.inf),
        advice_max_age_sec=max(_ADVICE_PERIODS * period_sec, _LEAST_ADVICE_AGE_SEC),
    )
