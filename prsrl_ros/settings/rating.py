"""Settings of a person's reward."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from prsrl_ros.errors import InputError
from prsrl_ros.settings.schema import setting

if TYPE_CHECKING:
    from prsrl_ros.settings import Settings


@dataclass(frozen=True, kw_only=True)
class RatingSettings:
    """A person's reward"""

    rating: str = setting(
        "none",
        "How a person's good and bad enter the reward",
        choices=("none", "alone", "added"),
    )
    rating_weight: float = setting(1.0, "If added: the reward of a good step", above=0)
    reaction_sec: tuple[float, ...] = setting(
        (0.2, 0.8),
        "The rater's shortest and longest delay",
        unit="s",
        at_least=0,
        at_most=3600,
    )
    joy_topic: str = setting("", "A sensor_msgs/Joy topic whose buttons give ratings")
    good_button: int = setting(0, "Its button for good", at_least=0, at_most=255)
    bad_button: int = setting(1, "Its button for bad", at_least=0, at_most=255)
    takeover_is_bad: bool = setting(False, "Count each takeover as one bad")
    rater: str = setting("", "FILE.py:NAME that rates a simulated plant")


def check_rating(settings: "Settings") -> None:
    """Refuse settings that contradict each other."""
    if settings.rating == "none":
        for name in ("joy_topic", "takeover_is_bad", "rater"):
            if getattr(settings, name):
                raise InputError(f"{name} needs rating:=alone or rating:=added")
        return
    if settings.method not in ("guided", "teacher"):
        raise InputError(f"method guided learns from ratings, and {settings.method} does not")
    span = settings.reaction_sec
    if len(span) != 2 or span[0] > span[1]:
        raise InputError(f"reaction_sec must be [soonest, latest], not {list(span)}")
    if settings.good_button == settings.bad_button:
        raise InputError(f"good_button and bad_button are both {settings.good_button}")
    if settings.rater and settings.plant == "hardware":
        raise InputError("rater is for simulated plants: on hardware, publish on the topic rating")


def require_rater(settings: "Settings") -> None:
    """For a run that does not keep to real time, and so hears no person."""
    if settings.rating != "none" and not (settings.rater or settings.deploy):
        raise InputError(
            f"rating:={settings.rating} needs rater:=FILE.py:NAME, "
            "or a person and 'prsrl launch' with realtime:=true"
        )
