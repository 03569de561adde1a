"""A setting that is given for a saved run is applied or refused, and never ignored."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.settings import DECLARED, GROUPS, Settings
from prsrl_ros.settings.graph import GraphSettings, RealtimeSettings
from prsrl_ros.settings.schema import as_text

_FIXED = ("plant", "method", "scales", "recordings", "clone_episodes", "transfer", "transfer_map")
# With one of these changed, a checkpoint's returns, values or models would mean something else.
_FIXED_ON_RESUME = ("steps", "wind", "env_args", "history", "gamma", "deploy", "alternate")

_Need = tuple[str, Callable[[Settings], object]]


def _learning_by(*methods: str) -> _Need:
    return (
        f"while {' or '.join(methods)} learns",
        lambda settings: settings.method in methods and not settings.deploy,
    )


def _gate(*gates: str) -> _Need:
    return (
        f"with gate {' or '.join(gates)}",
        lambda settings: set(gates) & set(map(str.lower, settings.gate)),
    )


def _one_of(name: str, *values: str) -> _Need:
    return f"with {name} {' or '.join(values)}", lambda settings: getattr(settings, name) in values


_LEARNING: _Need = ("while a run learns", lambda settings: not settings.deploy)
_SIMULATED_REALTIME: _Need = (
    "on a simulated plant in real time",
    lambda settings: settings.realtime and settings.plant != "hardware",
)
_PAPER = _learning_by("prsrl", "pisrl")
_NEEDS: dict[str, tuple[_Need, ...]] = {
    "wind": (_one_of("plant", "helicopter"),),
    "env env_args failure": (_one_of("plant", "gym"),),
    "robot": (_one_of("plant", "hardware"),),
    "gamma poor_return controllability tolerance": (_LEARNING,),
    "alpha value_update use_decay newcomer_uses": (_PAPER,),
    "roughness history horizon max_step": (_learning_by("guided"),),
    "population mutation trials": (_learning_by("evolution"),),
    "risk_aversion": (_one_of("criterion", "exponential", "mean_variance", "failure_penalty"),),
    "tail": (_one_of("criterion", "value_at_risk", "cvar", "return_floor"),),
    "return_floor": (_one_of("criterion", "return_floor"),),
    "variance_cap": (_one_of("criterion", "variance_cap"),),
    "reuse reuse_decay": (_gate("reuse"),),
    "ask_share": (_gate("uniform"),),
    "teacher_confidence": (_gate("confidence"),),
    "autonomy": (_gate("blend"),),
    "foresight": (_gate("lookahead", "fatal"),),
    "fatal_reward": (_gate("fatal"),),
    "poor_return": (_gate("demonstration"),),
    "tolerance": (
        (
            f"{_PAPER[0]}, or with gate demonstration",
            lambda settings: _PAPER[1](settings) or _gate("demonstration")[1](settings),
        ),
    ),
    "rate_hz stop_command": (_SIMULATED_REALTIME,),
    "deadline": (("in real time", lambda settings: settings.realtime),),
    "record_topics": (("with record:=true", lambda settings: settings.record),),
}
"""What else must hold for a setting to have any effect."""

_OF_THE_GRAPH = (
    *(d.name for group in (GraphSettings, RealtimeSettings) for d in GROUPS[str(group.__doc__)]),
    *("record", "record_topics"),
)


def check_changes(folder: str, saved: Mapping[str, Any], settings: Settings) -> None:
    """Refuse a setting that differs from the saved run's, and cannot or would not take effect."""
    before = {name: saved.get(name, declared.default) for name, declared in DECLARED.items()}
    changed = [name for name in DECLARED if before[name] != getattr(settings, name)]
    for name in changed:
        if name in _FIXED + (_FIXED_ON_RESUME if settings.resume else ()):
            old, new = (_text(name, value) for value in (before[name], getattr(settings, name)))
            raise InputError(f"{folder} was made with {name} {old}, not {new}")
    if _scales(before["robot"]) != _scales(settings.robot) and before["robot"]:
        raise InputError(f"{folder} was made with other scales in robot.state")
    for names, needs in _NEEDS.items():
        for name in filter(names.split().__contains__, changed):
            for when, holds in needs:
                if not holds(settings):
                    raise InputError(f"{name} would have no effect on {folder}: it counts {when}")


def check_without_graph(given: Collection[str], settings: Settings, command: str) -> None:
    """Refuse, among the settings that were `given`, those that only a graph of nodes heeds."""
    for name in _OF_THE_GRAPH:
        if name in given and getattr(settings, name) != DECLARED[name].default:
            raise InputError(f"{name} needs the ROS graph: use '{command}'")


def _text(name: str, value: object) -> str:
    if value in (None, "", (), {}):
        return "unset"
    return str(value) if isinstance(value, dict) else as_text(name, value)


def _scales(robot: Mapping[str, Any]) -> list[float | str]:
    """As written, since a mistake in the section is for its own parser to name."""
    state = robot.get("state")
    entries = state.values() if isinstance(state, dict) else ()
    scales = (entry["scale"] for entry in entries if isinstance(entry, dict) and "scale" in entry)
    return [_number_if_any(str(scale)) for scale in scales]


def _number_if_any(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
