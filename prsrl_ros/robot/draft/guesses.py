"""Which topic is the controller's, and which numbers make the state and the actions."""

import keyword
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from prsrl_ros.errors import InputError
from prsrl_ros.robot.draft.survey import Heard, Survey
from prsrl_ros.robot.frames import FrameTopics

_MOST_PLAIN_ENTRIES = 40
_FOLLOWED = ("m", "rad", "m/s", "rad/s")  # a command in these units is itself a goal
_GOAL_WORDS = re.compile(r"goal|target|setpoint|ref(erence)?\b|desired|waypoint")
_QUANTITIES = (  # by words in a field's path: what it is, and its unit in space and for a joint
    ("angle", r"^(roll|pitch|yaw)\(|\byaw$", "rad", "rad"),
    ("turn", r"angular|yawspeed|yaw_rate|body_rate", "rad/s", "rad/s"),
    ("acceleration", r"accel", "m/s^2", "rad/s^2"),
    ("speed", r"linear|velocit|speed", "m/s", "rad/s"),
    ("position", r"position|point\.|translation", "m", "rad"),
    ("force", r"force", "N", "N"),
    ("torque", r"torque|effort", "N m", "N m"),
)


@dataclass(frozen=True)
class Guess:
    """A state entry."""

    name: str
    field: str
    unit: str
    sources: tuple[Heard, ...]
    setpoint: str = ""
    is_error: bool = False  # whether the controller is meant to keep it at 0


class Meaning(NamedTuple):
    quantity: str
    part: str  # an axis or a joint
    unit: str

    @property
    def name(self) -> str:
        return identifier(f"{self.quantity}_{self.part}")


def meaning(path: str) -> Meaning:
    key = re.search(r"\[([^\[\]]+)\](\.\w+)?$", path)
    part = key[1] if key and not (key[2] and key[1] == "0") else re.split(r"[.(]", path)[-1]
    is_joint = bool(key) and part == (key and key[1]) and not part.isdecimal()
    plain = re.sub(r"\[.*?\]", "", path)
    for quantity, words, unit, joint_unit in _QUANTITIES:
        if found := re.search(words, plain):
            axis = "xyz"[int(part)] if part in ("0", "1", "2") else part
            part = (found[1] or "yaw") if quantity == "angle" else axis
            return Meaning(quantity, part, joint_unit if is_joint else unit)
    return Meaning(plain.rpartition(".")[2], key[1] if key else "", "")


def identifier(text: str) -> str:
    return re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")


def choose_teacher(survey: Survey) -> list[Heard]:
    """The topics that may be the controller's, the likeliest first."""

    def rank(heard: Heard) -> tuple[object, ...]:
        """In Nav2 the controller speaks before the smoother and the collision monitor."""
        first = re.search(r"_nav$|pid|ctrl|controller$", heard.topic)
        later = re.search(r"smooth|teleop|joy|learner|_out$", heard.topic)
        return not heard.moving, not first, bool(later), heard.times_sec[0]

    found = [h for h in survey.topics.values() if survey.may_teach(h.topic, h.type) and h.rate_hz]
    if not found:
        others = ", ".join(sorted(survey.topics)) or "nothing"
        raise InputError(
            f"no controller was heard, only {others}: have it drive the robot, and name its "
            "topic with --teacher"
        )
    return sorted(found, key=rank)


def action_fields(teacher: Heard) -> list[str]:
    """What the controller moves. Of a trajectory, its positions if it gives any."""
    fields = teacher.moving or [path for path, values in teacher.fields.items() if values.any()]
    if not fields:
        raise InputError(f"{teacher.topic} commanded nothing but zero: have the robot move")
    return [path for path in fields if ".positions[" in path] or fields


class StateGuesser:
    def __init__(self, survey: Survey, commands: list[Heard]) -> None:
        self._teacher = commands[0]
        heard = [
            each
            for each in survey.topics.values()
            if all(each is not command for command in commands) and each.type != FrameTopics.TYPE
        ]
        self.names = _input_names(survey, [*heard, self._teacher])
        self._paths = [each for each in heard if each.is_a("Path")]
        self._goals = [each for each in heard if _GOAL_WORDS.search(each.topic.lower())]
        sensors = [
            h for h in heard if h.rate_hz and all(h is not g for g in self._goals + self._paths)
        ]
        main = ("Odometry", "VehicleOdometry", "JointState")
        self._sensors = sorted(sensors, key=lambda each: (not each.is_a(*main), -each.rate_hz))

    def guesses(self) -> tuple[list[Guess], list[Guess]]:
        """The entries to use, and those to mention."""
        errors = [*self._on_path()] or [*self._to_goal()] or [*self._paired(self._goals)]
        followed = (guess for guess in self._paired([self._teacher]) if guess.unit in _FOLLOWED)
        errors = errors or [*followed]
        named = {guess.field for guess in errors}
        plain = [guess for guess in self._plain() if guess.field not in named]
        used = {heard.topic for guess in errors for heard in guess.sources}
        speeds = {
            guess.field
            for guess in plain
            if guess.sources[0].topic in used and guess.unit in ("m/s", "rad/s")
        }
        chosen = [g for g in plain if g.field in speeds] if errors else plain[:_MOST_PLAIN_ENTRIES]
        others = [guess for guess in plain if all(guess is not each for each in chosen)]
        return errors + chosen, [*self._clearances(), *others][:_MOST_PLAIN_ENTRIES]

    def _located(self) -> Heard | None:
        return next((s for s in self._sensors if s.is_a("Odometry", "PoseStamped")), None)

    def _on_path(self) -> Iterator[Guess]:
        if not (self._paths and (robot := self._located())):
            return
        path = min(self._paths, key=lambda heard: (not heard.topic.endswith("/plan"), heard.topic))
        pair, sources = f"{self.names[path.topic]}, {self.names[robot.topic]}", (path, robot)
        yield Guess("cross_track", f"cross_track({pair})", "m", sources, is_error=True)
        yield Guess("heading_error", f"heading_error({pair})", "rad", sources, is_error=True)
        speeds = robot.fields.get("twist.twist.linear.x")
        stride = max(0.1, round(float(abs(speeds).max()) / 2, 1)) if speeds is not None else 0.2
        for index in range(4):  # two seconds ahead at its top speed
            reach = f"{index * stride:.3g}, {(index + 1) * stride:.3g}"
            yield Guess(f"curvature_{index}", f"curvature({pair}, {reach})", "1/m", sources)

    def _to_goal(self) -> Iterator[Guess]:
        """A base is commanded along its own axes, so it needs its goal in them."""
        goal = next((goal for goal in self._goals if goal.is_a("PoseStamped")), None)
        robot = self._located()
        if goal and robot and self._teacher.is_a("Twist", "TwistStamped"):
            seen = f"pose_in({self.names[goal.topic]}, {self.names[robot.topic]})"
            yield Guess("goal_ahead", f"{seen}.x", "m", (goal, robot), is_error=True)
            yield Guess("goal_left", f"{seen}.y", "m", (goal, robot), is_error=True)
            yield Guess("goal_heading", f"yaw({seen})", "rad", (goal, robot), is_error=True)

    def _paired(self, goals: list[Heard]) -> Iterator[Guess]:
        """Each moving measurement, less the goal's field of the same meaning."""
        measured: dict[tuple[str, str], tuple[Heard, str]] = {}
        for sensor in self._sensors:
            for path in sensor.moving:
                measured.setdefault(meaning(path)[:2], (sensor, path))
        for goal in goals:
            for wanted in goal.fields:
                if (key := meaning(wanted)[:2]) in measured:
                    sensor, path = measured.pop(key)
                    found, setpoint = meaning(path), self._reference(goal, wanted)
                    field, name = self._reference(sensor, path), f"{found.name}_error"
                    yield Guess(name, field, found.unit, (sensor, goal), setpoint, is_error=True)

    def _plain(self) -> Iterator[Guess]:
        for sensor in self._sensors:
            for path in () if sensor.is_a("LaserScan") else sensor.moving:
                found = meaning(path)
                name = f"{self.names[sensor.topic]}_{found.name}".removesuffix("_data")
                yield Guess(name, self._reference(sensor, path), found.unit, (sensor,))

    def _clearances(self) -> Iterator[Guess]:
        for scan in (sensor for sensor in self._sensors if sensor.is_a("LaserScan")):
            name = self.names[scan.topic]
            yield Guess(f"{name}_ahead", f"nearest({name}, -0.5, 0.5)", "m", (scan,))

    def _reference(self, heard: Heard, path: str) -> str:
        angle, bracket, inner = path.rpartition("(")
        return f"{angle}{bracket}{self.names[heard.topic]}.{inner}"


def _input_names(survey: Survey, topics: list[Heard]) -> dict[str, str]:
    """A topic's last word, or its whole name where two would be the same."""
    words = [heard.topic.rpartition("/")[2] for heard in topics]
    names: dict[str, str] = {}
    for heard, word in zip(topics, words, strict=True):
        name = word if words.count(word) == 1 else identifier(survey.relative(heard.topic))
        names[heard.topic] = unique(name, names.values())
    return names


def unique(name: str, taken: Collection[str]) -> str:
    while (
        name in taken
        or keyword.iskeyword(name)
        or name in ("true", "false", "null", "on", "off", "yes", "no")
    ):
        name += "_"
    return name
