"""What the supervisor tells of itself."""

from dataclasses import dataclass

WATCHING = "watching"
TRYING = "trying"
KEPT = "kept"
DROPPED = "dropped"
WITHDRAWN = "withdrawn"
TESTING = "testing"
PROVED = "proved"
UNPROVED = "unproved"
PLANT_CHANGED = "plant changed"
HANDED_BACK = "handed back"

_WARNINGS = (WITHDRAWN, PLANT_CHANGED, HANDED_BACK)


@dataclass(frozen=True)
class Event:
    kind: str
    reason: str
    step: int | None = None  # or None if it came at the episode's end

    @property
    def is_warning(self) -> bool:
        return self.kind in _WARNINGS

    @property
    def is_news(self) -> bool:
        """Candidates are kept and dropped all the time."""
        return self.kind not in (KEPT, DROPPED)

    def line(self, episode: int) -> str:
        return f"episode {episode}  {self}"

    def __str__(self) -> str:
        when = "" if self.step is None else f" at step {self.step}"
        return f"{self.kind}{when}: {self.reason}"
