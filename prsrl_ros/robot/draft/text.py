"""The draft as a commented parameter file, with the ranges that its entries really took."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import yaml

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.robot.config import DEFAULT_AGE_PERIODS, MAX_RATE_HZ, RobotConfig
from prsrl_ros.robot.draft import guesses
from prsrl_ros.robot.draft.guesses import Guess, StateGuesser, meaning, unique
from prsrl_ros.robot.draft.survey import Heard, Survey
from prsrl_ros.robot.frames import FrameTopics
from prsrl_ros.robot.sampler import Sampler

_AGE_IN_GAPS = 2.5
_LEAST_AGE_SEC = 0.1  # a busy computer stalls for longer than a short listen shows
_BOUNDS_MARGIN = 0.25  # of the commands' range
_SOFT_REACH = 2  # times the farthest that an entry was from its target
_EPISODE_SEC = 20
_MOST_SAMPLES = 3000

_HEADING = """\
# A draft from {seconds:.0f} s of the robot. Read every line: ranges are only what was seen.
# docs/robot-config.md explains each key. Then run: prsrl check THIS_FILE
/**:
  ros__parameters:"""


def draft(survey: Survey) -> str:
    text = "\n".join(_Draft(survey).lines()) + "\n"
    RobotConfig.parse(yaml.safe_load(text)["/**"]["ros__parameters"]["robot"])
    return text


class _Draft:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._teacher, *self._rivals = commands = guesses.choose_teacher(survey)
        self._rate_hz = min(_rounded(self._teacher.rate_hz), MAX_RATE_HZ)
        self._end_sec = max(heard.times_sec[-1] for heard in survey.topics.values())
        guesser = StateGuesser(survey, commands)
        self._names = guesser.names
        self._chosen, self._others = guesser.guesses()
        if not self._chosen:
            raise InputError(f"no sensor's numbers changed while {self._teacher.topic} commanded")
        self._frames = self._frame_topic()
        self._seen, self._troubles = self._replay()

    def lines(self) -> Iterator[str]:
        survey = self._survey
        yield _HEADING.format(seconds=self._end_sec - survey.start_sec)
        yield from [f"    namespace: {_scalar(survey.namespace)}"] if survey.namespace else []
        yield from ["    use_sim_time: true"] if survey.is_simulated else []
        yield f"    steps: {max(round(_EPISODE_SEC * self._rate_hz), 100)}  # periods an episode"
        yield "    robot:"
        body = [f"rate_hz: {self._rate_hz!r}  # the controller's"]
        body += ["inputs:", *_indented(self._input_lines())]
        body += [f"frames: {_flow({'topic': self._frames})}"] if self._frames != "/tf" else []
        body += ["state:", *_indented(self._state_lines())]
        body += ["action:", *_indented(self._action_lines()), *self._wiring_lines()]
        body += [f"# {topic} was not read: {why}" for topic, why in survey.skipped.items()]
        yield from (f"      {' '.join(line.splitlines())}" for line in body)

    def _input_lines(self) -> Iterator[str]:
        usable = [guess for guess in self._chosen if guess.field in self._seen]
        used = _sources(usable)
        for topic, heard in (used | _sources(self._chosen + self._others)).items():
            line = f"{self._names[topic]}: {_flow(self._input(heard))}  # {_rhythm(heard)}"
            yield line if topic in used else f"# {line}"

    def _input(self, heard: Heard) -> dict[str, Any]:
        """What a goal last said holds until it says something else, unless it is a stream."""
        everything = self._chosen + self._others
        is_goal = heard.is_a("Path") or any(
            heard is guess.sources[1 if guess.setpoint else 0]
            for guess in everything
            if guess.is_error
        )
        rests = heard.is_a("Path") or heard is self._teacher or heard.rate_hz < self._rate_hz / 3
        age_sec = math.inf if is_goal and rests else self._age_sec(heard)
        topic = self._survey.relative(heard.topic)
        return {"topic": topic, "type": heard.type, "max_age_sec": age_sec}

    def _age_sec(self, heard: Heard) -> float:
        periods_sec = DEFAULT_AGE_PERIODS / self._rate_hz
        return _rounded(max(periods_sec, _AGE_IN_GAPS * heard.longest_gap_sec, _LEAST_AGE_SEC))

    def _state_lines(self) -> Iterator[str]:
        usable = [guess for guess in self._chosen if guess.field in self._seen]
        if not usable:
            raise InputError(f"no state could be read: {next(iter(self._troubles.values()))}")
        errors = [guess for guess in usable if guess.is_error]
        yield "# Outside soft_limits the controller drives. Add limits, beyond which it has failed."
        if errors:
            yield "# The reward is minus the sum of weight * value^2, which was about -1 a step."
        else:
            yield "# No goal was heard. Give what matters a setpoint or a target, and a weight:"
            yield "# as a start, the first entry is kept at its mean."
        # Errors of speed and heading only serve those of position, so they cost less.
        main = [g for g in errors if "/" not in g.unit and "heading" not in g.name] or errors
        taken: list[str] = []
        for guess in self._chosen + self._others:
            taken.append(unique(guess.name, taken))
            entry, values = _entry(guess), self._seen.get(guess.field)
            if values is None:
                yield f"# {taken[-1]}: {_flow(entry)}  # {self._troubles[guess.field]}"
                continue
            if any(guess is each for each in errors or usable[:1]):
                share = 1 / len(main) if any(guess is each for each in main) else 0.0
                entry |= _limits_and_cost(guess, values, share if errors else 1.0)
            line = f"{taken[-1]}: {_flow(entry)}  # {_range(values)}"
            yield line if any(guess is each for each in usable) else f"# {line}"

    def _action_lines(self) -> Iterator[str]:
        yield "# Set the bounds to what the robot may be asked for."
        taken: list[str] = []
        for path in guesses.action_fields(self._teacher):
            found, values = meaning(path), self._teacher.fields[path]
            taken.append(unique(found.name, taken))
            bounds = _bounds(values, is_position=found.quantity in ("position", "angle"))
            entry = {"field": path, "unit": found.unit, "bounds": bounds}
            yield f"{taken[-1]}: {_flow(entry)}  # {_range(values)}"

    def _wiring_lines(self) -> Iterator[str]:
        teacher, relative = self._teacher, self._survey.relative
        topic = relative(teacher.topic)
        source = {"topic": topic, "max_age_sec": self._age_sec(teacher)}
        yield f"teacher: {_flow(source)}  # {_rhythm(teacher)}"
        for rival in self._rivals:
            yield f"# {relative(rival.topic)} carries commands too; --teacher chooses it instead."
        yield "# Name the topic that the robot obeys, and start the multiplexer: docs/hardware.md."
        yield f"command: {_flow({'topic': f'{topic}_learner', 'type': teacher.type})}"

    def _frame_topic(self) -> str:
        """Nav2 keeps a robot's transforms in its namespace."""
        own = f"/{self._survey.namespace}/tf"
        return "tf" if own in self._survey.topics else "/tf"

    def _replay(self) -> tuple[dict[str, Array], dict[str, str]]:
        """By each entry's field, the values that a run would have seen, or why it saw none."""
        everything = self._chosen + self._others
        config = self._trial(everything)
        sampler, period_sec = Sampler(config), config.spec.period_sec
        step_sec = max(period_sec, (self._end_sec - self._survey.start_sec) / _MOST_SAMPLES)
        seen: dict[str, list[float]] = {}
        troubles = dict.fromkeys((guess.field for guess in everything), "it was never sampled")
        due_sec = self._survey.start_sec
        for now_sec, heard, message in self._in_order():
            while due_sec < now_sec:
                state, _, _, problem = sampler.sample(due_sec)
                for guess, entry, value in zip(everything, config.state, state, strict=True):
                    if sampler.faulty & {*entry.whole.inputs, f"robot.state.{entry.name}"}:
                        troubles[guess.field] = re.sub(r"robot\.state\.\w+: ", "", str(problem))
                    else:
                        seen.setdefault(guess.field, []).append(value)
                due_sec += step_sec
            if heard.type == FrameTopics.TYPE:
                sampler.receive_transforms(message, now_sec, static=heard.topic.endswith("_static"))
            elif (name := self._names.get(heard.topic, "")) in config.inputs:
                sampler.receive(name, message, now_sec)
        first_causes = {field: cause.partition("; ")[0] for field, cause in troubles.items()}
        return {field: np.array(values) for field, values in seen.items()}, first_causes

    def _trial(self, entries: list[Guess]) -> RobotConfig:
        """Only its state is of use."""
        needed = {"soft_limits": 3, "weight": 1}
        return RobotConfig.parse(
            {
                "rate_hz": self._rate_hz,
                "inputs": {self._names[t]: self._input(h) for t, h in _sources(entries).items()},
                "state": {f"s{index}": _entry(g) | needed for index, g in enumerate(entries)},
                "action": {"none": {"field": "data", "bounds": 1, "stop": 0}},
                "command": {"topic": "none", "type": "std_msgs/msg/Float64"},
            }
        )

    def _in_order(self) -> list[tuple[float, Heard, Any]]:
        stamped = (
            (time_sec, heard, message)
            for heard in self._survey.topics.values()
            for time_sec, message in zip(heard.times_sec, heard.messages, strict=True)
        )
        return sorted(stamped, key=lambda each: each[0])


def _entry(guess: Guess) -> dict[str, Any]:
    entry = {"field": guess.field, "setpoint": guess.setpoint, "unit": guess.unit}
    return {key: value for key, value in entry.items() if value}


def _limits_and_cost(guess: Guess, values: Array, share: float) -> dict[str, Any]:
    target = 0.0 if guess.is_error else float(f"{values.mean():.4g}")
    reach = _SOFT_REACH * max(float(abs(values - target).max()), 1e-3)
    soft = _outward(target - reach, target + reach)
    cost: dict[str, Any] = {}
    reachable = guess.unit != "rad" or max(map(abs, soft)) < 3  # an angle wraps at pi
    if reachable and (share or values.any()):
        cost["soft_limits"] = soft[1] if guess.is_error else soft
    elif share:
        cost["soft_limits"] = 3.0
    if share:
        cost["weight"] = _rounded(share / max(float(np.mean((values - target) ** 2)), 1e-8))
    return cost | ({"target": target} if target else {})


def _bounds(values: Array, *, is_position: bool) -> list[float]:
    """Any other command may have to be 0, and keeps to one side of that if it always did."""
    low, high = float(values.min()), float(values.max())
    if is_position:
        margin = _BOUNDS_MARGIN * (high - low)
        return _outward(low - margin, high + margin)
    margin = _BOUNDS_MARGIN * max(-low, high)
    return _outward(low - margin if low < 0 else 0.0, high + margin if high > 0 else 0.0)


def _sources(entries: Iterable[Guess]) -> dict[str, Heard]:
    return {heard.topic: heard for guess in entries for heard in guess.sources}


def _rhythm(heard: Heard) -> str:
    if not heard.rate_hz:
        return "sent now and then"
    return f"{heard.rate_hz:.3g} Hz, longest gap {1000 * heard.longest_gap_sec:.0f} ms"


def _range(values: Array) -> str:
    return f"was {values.min():.3g} to {values.max():.3g}"


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _outward(low: float, high: float) -> list[float]:
    """Rounded to two digits of the width."""
    digits = 1 - math.floor(math.log10(high - low or abs(high) or 1.0))
    step = 10.0**-digits
    first, last = math.floor(low / step), math.ceil(high / step)
    return [round(first * step, digits), round(max(last, first + 1) * step, digits)]


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _flow(values: Mapping[str, Any]) -> str:
    return "{" + ", ".join(f"{key}: {_scalar(x)}" for key, x in values.items() if x != "") + "}"


def _scalar(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    if isinstance(value, str):
        is_plain = re.fullmatch(r"[\w/][\w/.^]*", value) and yaml.safe_load(value) == value
        return value if is_plain else json.dumps(value)
    return ".inf" if math.isinf(value) else np.format_float_positional(value, trim="0")
