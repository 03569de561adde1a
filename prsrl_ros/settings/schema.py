"""How a setting is declared, and how text or YAML becomes its value."""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.settings import yaml_text

T = TypeVar("T")

AUTO = "auto"
"""How users write a value that is left to be derived."""

_MOST_COMMAS = 8  # in one path


def as_float(name: str, value: object) -> float:
    """A number, also from text such as `9e-3`, which YAML 1.1 does not take for one."""
    try:
        number = float(re.sub(r"\.inf$", "inf", str(value).lower()))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        hint = " (write decimals with a point)" if "," in str(value) else ""
        raise InputError(f"{name} must be a number, not {value!r}{hint}")
    return number


def as_int(name: str, value: object) -> int:
    if re.fullmatch(r"\s*[-+]?\d{1,30}\s*", str(value)):
        return int(str(value))
    number = as_float(name, value)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {value!r}")
    return int(number)


def as_bool(name: str, value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return word in ("true", "yes", "on", "1")


def as_text(name: str, value: object) -> str:
    if isinstance(value, Mapping):
        raise InputError(f"{name} must be a single value, not a section")
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(str, value))}]"
    return "" if value is None else str(value).strip()


def as_words(name: str, value: object) -> tuple[str, ...]:
    """The items of a list, or of text such as `[a, b]` or `a,b`."""
    words = (word.strip().strip("'\"") for word in as_text(name, value).strip("[]()").split(","))
    return tuple(word for word in words if word)


def as_paths(name: str, value: object) -> tuple[str, ...]:
    """As `as_words`, but a comma or a bracket in the name of something that exists is kept."""
    if isinstance(value, list | tuple):
        return tuple(filter(None, (as_text(name, item) for item in value)))
    text = as_text(name, value)
    if not _exists(text) and text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1]
    pieces, paths = text.split(","), []
    while pieces:
        counts = range(1, min(len(pieces), _MOST_COMMAS + 1) + 1)
        joined = {count: ",".join(pieces[:count]).strip().strip("'\"") for count in counts}
        count = max((count for count in counts if _exists(joined[count])), default=1)
        paths.append(joined[count])
        del pieces[:count]
    return tuple(filter(None, paths))


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 - Path's can raise


def as_floats(name: str, value: object) -> tuple[float, ...]:
    return tuple(as_float(f"each entry of {name}", word) for word in as_words(name, value))


def as_section(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a section of a config file, not {value!r}")
    return dict(value)


def as_written_section(name: str, value: object) -> dict[str, Any]:
    """Also from an argument such as `{g: 3.7}`."""
    is_text = isinstance(value, str) and value.lstrip().startswith("{")
    return as_section(name, yaml_text.load(name, str(value)) if is_text else value)


_PARSERS: dict[object, tuple[str, Callable[[str, object], Any]]] = {
    bool: ("bool", as_bool),
    int: ("int", as_int),
    float: ("float", as_float),
    str: ("text", as_text),
    tuple[str, ...]: ("names", as_words),
    tuple[float, ...]: ("floats", as_floats),
    dict[str, Any]: ("section", as_written_section),
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What a declaration says besides the name, the type and the default."""

    description: str
    unit: str = ""
    symbol: str = ""  # the paper's
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    choices: tuple[str, ...] = ()
    infinite: bool = False  # whether infinity is a legal value
    paths: bool = False  # whether its names are those of files
    live: bool = False  # may be changed while the learner runs
    argument_only: bool = False  # never read from a file, and never saved
    once: bool = False  # saved, but not inherited by a run that resumes or deploys this one


def setting(default: T, description: str, **rules: Any) -> T:
    """Declare a field of a settings dataclass. `rules` are those of `Rules`."""
    metadata = {"rules": Rules(description=description, **rules)}
    return field(default_factory=lambda: default, metadata=metadata)


@dataclass(frozen=True)
class Declaration:
    """One setting. If its default is None, it also takes `auto`."""

    name: str
    annotation: Any
    default: Any
    rules: Rules

    @property
    def kind(self) -> str:
        return self._parser[0]

    @property
    def range(self) -> str:
        """The legal values in words, or nothing if all are."""
        rules = self.rules
        bounds = (("at least", rules.at_least), ("above", rules.above), ("at most", rules.at_most))
        words = [f"{word} {bound:.10g}" for word, bound in bounds if bound is not None]
        return ", ".join(rules.choices) or " and ".join(words)

    @property
    def help(self) -> str:
        notes = ", ".join(note for note in (self.rules.unit, self.range) if note)
        return self.rules.description + (f" ({notes})" if notes else "")

    @property
    def default_text(self) -> str:
        """The default as users would write it, or nothing if it is empty."""
        if self.default is None:
            return AUTO
        if isinstance(self.default, bool):
            return str(self.default).lower()
        return as_text(self.name, self.default) if self.default not in ((), {}) else ""

    def parse(self, value: object) -> Any:
        """The checked value for what a user wrote."""
        if self.default is None and (value is None or str(value).strip().lower() == AUTO):
            return None
        parsed = self._parser[1](self.name, value)
        if isinstance(parsed, tuple):
            return tuple(map(self._check, parsed))
        return self._check(parsed)

    @property
    def _parser(self) -> tuple[str, Callable[[str, object], Any]]:
        if self.rules.paths:
            return "names", as_paths
        return _PARSERS[self.annotation.__args__[0] if self.default is None else self.annotation]

    def _check(self, value: Any) -> Any:
        rules = self.rules
        if rules.choices:
            if value.lower() not in rules.choices:
                raise unknown(self.name, value, rules.choices)
            return value.lower()
        if isinstance(value, float) and math.isinf(value) and not rules.infinite:
            raise InputError(f"{self.name} must be finite, not {value}")
        if (
            (rules.at_least is not None and value < rules.at_least)
            or (rules.above is not None and value <= rules.above)
            or (rules.at_most is not None and value > rules.at_most)
        ):
            raise InputError(f"{self.name} must be {self.range}, not {value}")
        return value
