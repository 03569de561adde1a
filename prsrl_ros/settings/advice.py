"""Settings of advice beyond one teacher's."""

from dataclasses import dataclass
from typing import Any

from prsrl_ros.settings.schema import setting


@dataclass(frozen=True, kw_only=True)
class AdviceSettings:
    """Rules and several teachers"""

    rules: dict[str, Any] = setting({}, "Where the learner's commands are bounded, or barred")
    other_teachers: tuple[str, ...] = setting(
        (), "Controllers to choose among besides teacher, and written like it"
    )
