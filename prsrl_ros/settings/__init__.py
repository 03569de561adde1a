"""Every setting, declared once. Parameters, launch arguments, help and docs derive from here.

Importing this package loads no numerical library, so that `--help` is quick.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, cast

from prsrl_ros.errors import unknown
from prsrl_ros.settings.advice import AdviceSettings
from prsrl_ros.settings.graph import GraphSettings, RealtimeSettings
from prsrl_ros.settings.guided import GuidedSettings
from prsrl_ros.settings.method import MethodSettings, PaperSettings
from prsrl_ros.settings.rating import RatingSettings
from prsrl_ros.settings.recording import RecordingSettings
from prsrl_ros.settings.run import PlantSettings, RunSettings
from prsrl_ros.settings.schema import Declaration
from prsrl_ros.settings.survey import SurveySettings


@dataclass(frozen=True, kw_only=True)
class Settings(
    RunSettings,
    PlantSettings,
    MethodSettings,
    GuidedSettings,
    PaperSettings,
    SurveySettings,
    AdviceSettings,
    RatingSettings,
    GraphSettings,
    RealtimeSettings,
    RecordingSettings,
):
    """The values for one run. `resolve` makes them from a plant's defaults, files and arguments."""

    def changed(self, **values: object) -> "Settings":
        """A copy with `values`, parsed and checked."""
        return replace(self, **parse(values))


GROUPS: dict[str, list[Declaration]] = {
    str(group.__doc__): [
        Declaration(f.name, f.type, cast(Any, f.default_factory)(), f.metadata["rules"])
        for f in fields(group)
    ]
    for group in Settings.__bases__
}
DECLARED: dict[str, Declaration] = {d.name: d for group in GROUPS.values() for d in group}


def parse(values: Mapping[str, object]) -> dict[str, Any]:
    """Check names and values as users wrote them."""
    for name in values:
        if name not in DECLARED:
            raise unknown("setting", str(name), DECLARED)
    return {name: DECLARED[name].parse(value) for name, value in values.items()}
