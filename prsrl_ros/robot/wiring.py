"""The commanding side of a robot's config: its actions, and the topics that carry them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.robot.actions import ActionEntry
from prsrl_ros.robot.commands import Command, CommandSource, Deadman
from prsrl_ros.robot.section import Section

DEFAULT_HUMAN_AGE_SEC = 0.5
DEFAULT_RESET_SEC = 10.0


@dataclass(frozen=True, kw_only=True)
class Wiring:
    KEYS: ClassVar = "action command teacher human applied deadman reset_service reset_timeout_sec"

    command: Command
    teacher: CommandSource | None
    human: CommandSource | None
    applied: CommandSource | None  # what the robot really got
    deadman: Deadman | None
    reset_service: str | None  # a std_srvs/Trigger
    reset_timeout_sec: float

    @staticmethod
    def of(robot: Section, default_age_sec: float) -> "Wiring":
        def source(key: str, age_sec: float) -> CommandSource | None:
            if key not in robot:
                return None
            return CommandSource.parse(robot.section(key, CommandSource.KEYS), age_sec)

        action = [ActionEntry.parse(*item) for item in robot.entries("action", ActionEntry.KEYS)]
        stopless = [entry.name for entry in action if entry.stop is None]
        if 0 < len(stopless) < len(action):
            raise InputError(
                f"robot.action: give every action a stop, or none; missing in {', '.join(stopless)}"
            )
        if "reset_timeout_sec" in robot and "reset_service" not in robot:
            raise robot.error("reset_timeout_sec", "has no effect without a reset_service")
        return Wiring(
            command=Command.parse(robot.section("command", Command.KEYS), tuple(action)),
            teacher=source("teacher", default_age_sec),
            human=source("human", DEFAULT_HUMAN_AGE_SEC),
            applied=source("applied", default_age_sec),
            deadman=(
                Deadman.parse(robot.section("deadman", Deadman.KEYS))
                if "deadman" in robot
                else None
            ),
            reset_service=robot.graph_name("reset_service") if "reset_service" in robot else None,
            reset_timeout_sec=robot.positive("reset_timeout_sec", DEFAULT_RESET_SEC),
        )

    @property
    def action(self) -> tuple[ActionEntry, ...]:
        return self.command.entries

    @property
    def stop_command(self) -> tuple[float, ...] | None:
        """With NaN for an action that holds the teacher's last value."""
        return tuple(entry.stop for entry in self.action if entry.stop is not None) or None

    @property
    def rate_limits(self) -> tuple[float, ...]:
        """The fastest change of each correction, a second; infinite where there is no limit."""
        return tuple(entry.rate_limit for entry in self.action)

    def write_action(self, message: Any, action: ArrayLike) -> None:
        """Fill a command message with `action`, clipped to its bounds."""
        self.command.write(message, action)

    def read_action(self, message: Any) -> Array:
        """The action in a command message; an `InputError` names a field that is not usable."""
        return self.command.read(message)

    def check_command(self, new_message: Callable[[str], Any]) -> None:
        """Refuse actions that the command's type does not have."""
        try:
            lowest = [entry.bounds[0] for entry in self.action]
            self.write_action(new_message(self.command.type), lowest)
        except InputError as error:
            raise InputError(
                f"robot.action or robot.command in {self.command.type}: {error}"
            ) from error

    def check_topics(self, resolve: Callable[[str], str]) -> None:
        """Refuse to hear our own commands as someone else's. `resolve` gives a full topic name."""
        roles: dict[str, str] = {}
        for role in ("command", "teacher", "human"):
            if part := getattr(self, role):
                topic = resolve(part.topic)
                if roles.setdefault(topic, role) != role:
                    raise InputError(
                        f"robot.{roles[topic]} and robot.{role} are both on {topic}: remap one"
                    )
        if self.applied and roles.get(resolve(self.applied.topic), "command") != "command":
            raise InputError(f"robot.applied must come after us, but is {self.applied.topic}")
