"""Reads the `rules` setting."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.rules import Rule, Rulebook
from prsrl_ros.robot.expressions import Expression, Scope, Vocabulary
from prsrl_ros.robot.section import Range, Section
from prsrl_ros.settings.schema import as_floats
from prsrl_ros.spec import Spec

MAX_RULES = 64


def read_rulebook(written: Mapping[str, Any], spec: Spec) -> Rulebook:
    if len(written) > MAX_RULES:
        raise InputError(f"there can be at most {MAX_RULES} rules, not {len(written)}")
    vocabulary = Vocabulary.of_state(spec.state_names)
    rules = Section("rules", written, " ".join(map(str, written)))
    return Rulebook(
        tuple(
            _rule(name, rules.section(name, "when keep teacher"), vocabulary, spec)
            for name in written
        )
    )


def _rule(name: str, section: Section, vocabulary: Vocabulary, spec: Spec) -> Rule:
    condition = vocabulary.parse(section, "when")
    if not condition.is_instant:
        raise section.error("when", "can use only the state's entries: make one for that value")
    barred = section.flag("teacher", False)
    if barred == ("keep" in section):
        raise InputError(
            f"{section.path} needs either 'keep: {{ACTION: [low, high]}}' or 'teacher: true'"
        )
    far = np.full(len(spec.action_names), -np.inf if barred else np.inf)
    low, high = -far, far
    if not barred:
        keep = section.section("keep", " ".join(spec.action_names))
        if not keep.names():
            raise section.error("keep", "names no action")
        for action in keep.names():
            index = spec.action_names.index(action)
            low[index], high[index] = _ends(keep, action)
            bounds = [spec.action_low[index], spec.action_high[index]]
            if low[index] > bounds[1] or high[index] < bounds[0]:
                raise keep.error(action, f"lies outside that action's bounds, {bounds}")
    return Rule(name, partial(_holds, condition), low, high)


def _ends(keep: Section, action: str) -> Range:
    """Unlike other ranges, this may be a single point, such as a speed of 0."""
    ends = as_floats(f"{keep.path}.{action}", keep.text(action))
    is_point = ends == (0,) or (len(ends) == 2 and ends[0] == ends[1] and "[" in keep.text(action))
    return (ends[0], ends[0]) if is_point else keep.range(action)


def _holds(condition: Expression, states: Array) -> Any:
    """A condition that has no value, such as one with the root of a negative, holds."""
    try:
        with np.errstate(all="ignore", invalid="raise"):
            return condition.root(Scope(state=np.moveaxis(states, -1, 0))) != 0
    except InputError:
        return np.array([_holds(condition, state) for state in states]) if states.ndim > 1 else True
