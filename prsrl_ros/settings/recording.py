"""Settings for making recordings and for starting from them."""

from dataclasses import dataclass

from prsrl_ros.settings.schema import setting


@dataclass(frozen=True, kw_only=True)
class RecordingSettings:
    """Recordings"""

    record: bool = setting(False, "Write a bag into the run folder")
    record_topics: tuple[str, ...] = setting((), "Further topics for the bag")
    recordings: tuple[str, ...] = setting(
        (),
        "Learn from these first: bags, recorded run folders, or CSV files of demonstrations",
        paths=True,
    )
