"""What the arbiter must respect on one plant."""

from dataclasses import dataclass

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.task import Task
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.plants.checks import finite_vector
from prsrl_ros.robot import RobotConfig
from prsrl_ros.robot.allowance import Allowance

_ADVICE_PERIODS = 3
_LEAST_ADVICE_AGE_SEC = 0.2
_PERSON_AGE_SEC = 0.5


@dataclass(frozen=True, kw_only=True)
class Rules:
    task: Task
    period_sec: float
    stop: Array | None  # (m,), the command when the teacher is gone; NaN holds its last advice
    max_change: Array  # (m,), of the correction from one period to the next
    advice_max_age_sec: float  # a teacher who is silent for longer is idle or gone
    allowance: Allowance | None = None  # a simulated plant's learner has only the bounds
    person_max_age_sec: float = _PERSON_AGE_SEC  # 0 if a person's commands do not come through us
    teacher_streams: bool = False  # it publishes at its own pace, and does not answer observations
    has_dead_man: bool = False

    @property
    def transparent(self) -> bool:
        """Whether the teacher is a controller that would drive the robot without us."""
        return self.teacher_streams and self.allowance is not None


def make_rules(problem: Problem) -> Rules:
    if problem.robot:
        return _robot_rules(problem, problem.robot)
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
        advice_max_age_sec=_advice_age_sec(period_sec),
        teacher_streams=settings.teacher_kind == "topic",
    )


def _robot_rules(problem: Problem, robot: RobotConfig) -> Rules:
    settings, period_sec = problem.settings, problem.spec.period_sec
    streams = settings.teacher_kind == "topic"
    if streams and not (robot.teacher or settings.teacher_name):
        raise InputError("robot.teacher must name the topic on which your controller commands")
    if not streams and robot.stop_command is None:
        raise InputError(
            f"robot.action.{robot.action[0].name}.stop is required, a number or hold: with "
            f"teacher:={settings.teacher} nobody else commands the robot, and 0 is not always safe"
        )
    if not streams:
        robot.command.check_whole()
    declared = robot.teacher.max_age_sec if streams and robot.teacher else None
    return Rules(
        task=problem.task,
        period_sec=period_sec,
        stop=None if robot.stop_command is None else np.array(robot.stop_command),
        max_change=np.array(robot.rate_limits) * period_sec,
        advice_max_age_sec=declared or _advice_age_sec(period_sec),
        allowance=Allowance(robot.action),
        person_max_age_sec=robot.human.max_age_sec if robot.human else 0.0,
        teacher_streams=streams,
        has_dead_man=robot.deadman is not None,
    )


def _advice_age_sec(period_sec: float) -> float:
    return max(_ADVICE_PERIODS * period_sec, _LEAST_ADVICE_AGE_SEC)
