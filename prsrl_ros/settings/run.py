"""Settings of the run and of its plant."""

from dataclasses import dataclass
from typing import Any

from prsrl_ros.settings.schema import setting

PLANTS = ("helicopter", "business", "gym", "hardware")
NODES = ("plant", "bridge", "teacher", "case_base", "learner", "monitor", "recorder")


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """Run"""

    episodes: int = setting(
        30, "The total number of episodes, counting resumed ones", at_least=1, at_most=10**6
    )
    steps: int = setting(600, "The longest episode", unit="steps", at_least=1, at_most=10**6)
    seed: int = setting(0, "The seed of every random draw", at_least=0, at_most=2**63 - 1)
    out: str = setting("", "The run folder; by default a new one under runs/", once=True)
    config: str = setting("", "A ROS parameter file with further settings", argument_only=True)
    resume: str = setting("", "A run folder to continue", argument_only=True)
    deploy: str = setting("", "A run folder whose best policy acts, with no noise or learning")
    alternate: bool = setting(False, "Let the teacher take every other episode of a deployment")
    transfer: str = setting("", "A run folder on a related task, whose correction is tried first")
    transfer_map: dict[str, Any] = setting({}, "With transfer: what each entry was in that run")
    max_failures: int | None = setting(
        None, "Stop the run at this many failures, or never if auto", at_least=0
    )

    def too_many(self, failures: int) -> bool:
        return self.max_failures is not None and failures >= max(self.max_failures, 1)

    def is_over(self, episodes_done: int, failures: int) -> bool:
        return episodes_done >= self.episodes or self.too_many(failures)


@dataclass(frozen=True, kw_only=True)
class PlantSettings:
    """Plant and teacher"""

    plant: str = setting(
        "helicopter", "The plant, as the launch file or the command names it", choices=PLANTS
    )
    teacher: str = setting(
        "baseline",
        "baseline (the plant's own), poor or very_poor (the helicopter's, which crash), "
        "FILE.py:NAME or MODULE:NAME (a function or class), "
        "service[:NAME] (your node), or topic[:NAME] (your controller; real time only)",
    )
    wind: str = setting(
        "2009/1", "The helicopter's wind, as 2009/N, 2008/N, none, or 2 or 8 raw numbers"
    )
    env: str = setting("", "The Gymnasium environment's id, or MODULE:ID")
    env_args: dict[str, Any] = setting(
        {}, "Arguments for that environment's constructor, such as {g: 3.7}"
    )
    failure: str = setting(
        "", "Which of its endings are failures: terminated, never, or FILE.py:FUNCTION"
    )
    robot: dict[str, Any] = setting({}, "How a real robot's topics map to states and actions")
    scales: tuple[float, ...] | None = setting(
        None, "What each state entry is divided by before distances are measured", above=0
    )
    limits_low: tuple[float, ...] = setting((), "A state below this is a failure", infinite=True)
    limits_high: tuple[float, ...] = setting((), "A state above this is a failure", infinite=True)
    soft_low: tuple[float, ...] = setting(
        (), "The teacher acts in a state below this", infinite=True
    )
    soft_high: tuple[float, ...] = setting(
        (), "The teacher acts in a state above this", infinite=True
    )

    @property
    def teacher_kind(self) -> str:
        """`service`, `topic`, or `code` for one that our own teacher node runs."""
        kind = self.teacher.partition(":")[0]
        return kind if kind in ("service", "topic") else "code"

    @property
    def teacher_name(self) -> str:
        """The service or topic that the teacher is reached by, if the setting names one."""
        return "" if self.teacher_kind == "code" else self.teacher.partition(":")[2]
