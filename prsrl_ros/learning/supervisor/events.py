"""What a run tells of itself. Most events are the supervisor's."""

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
HALTED = "halted"
DEPLOYED = "deployed"
TEACHER_ONLY = "teacher only"
FAILURE = "failure"
NOT_GAINING = "not gaining"
CHOSEN = "chosen"
CARRIED = "carried"
ADOPTED = "adopted"

_WARNINGS = (WITHDRAWN, PLANT_CHANGED, HANDED_BACK, HALTED, TEACHER_ONLY, FAILURE, NOT_GAINING)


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
        """Candidates are kept all the time."""
        return self.kind != KEPT

    def line(self, episode: int) -> str:
        return f"episode {episode}  {self}" if episode else str(self)

    def __str__(self) -> str:
        when = "" if self.step is None else f" at step {self.step}"
        return f"{self.kind}{when}: {self.reason}"
