"""Which entry of an earlier run each entry of this one is, by name or by `transfer_map`."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.learning.experience import Array
from prsrl_ros.learning.guided.transfer import Conversion
from prsrl_ros.learning.task import Box
from prsrl_ros.settings.schema import as_float, as_section
from prsrl_ros.spec import Spec

_NEW = "none"
_SECTIONS = ("state", "action")
_NUMBER = r"[-+]?\s*[\d.,]+(?:[eE][-+]?\d+)?"
_TERM = re.compile(
    rf"(?:(?P<before>{_NUMBER})\s*\*|(?P<minus>-))?(?P<name>[^*/]+)"
    rf"(?:(?P<sign>[*/])\s*(?P<after>{_NUMBER}))?"
)
_FORMS = f"NAME, -NAME, FACTOR * NAME, NAME / FACTOR or {_NEW}"
_SAME_PERIOD = 0.01  # relative


@dataclass(frozen=True)
class _Entries:
    """The states or the actions of both runs, each name with its unit."""

    kind: str
    there: dict[str, str]
    here: dict[str, str]

    def matched(self, stated: Mapping[str, object]) -> tuple[Array, list[str]]:
        """The factors (there, here), and the differences in words."""
        links = self._links(stated)
        factors = np.zeros((len(self.there), len(self.here)))
        notes = []
        for name, (old, factor) in links.items():
            if factor is None and self.there[old] != self.here[name]:
                was, now = (unit or "no unit" for unit in (self.there[old], self.here[name]))
                raise InputError(
                    f"{self.kind} {name} was in {was} and is now in {now}: give the factor, as in "
                    f"transfer_map:='{{{self.kind}: {{{name}: FACTOR * {old}}}}}'"
                )
            factors[list(self.there).index(old), list(self.here).index(name)] = factor or 1
            if name != old or (factor or 1) != 1:
                notes.append(f"{name} is {f'{factor:g} × ' if factor else ''}{old}")
        added = [name for name in self.here if name not in links]
        dropped = [old for old, row in zip(self.there, factors, strict=True) if not row.any()]
        if dropped and (unexplained := [name for name in added if name not in stated]):
            raise InputError(
                f"that run has no {self.kind} {', '.join(unexplained)}, and this one no "
                f"{', '.join(dropped)}: say what each was, or {_NEW}, as in "
                f"transfer_map:='{{{self.kind}: {{{unexplained[0]}: {dropped[0]}}}}}'"
            )
        if not links:
            raise InputError(f"the runs have no {self.kind} in common")
        for word, names in (("added", added), ("dropped", dropped)):
            notes += [f"{word} {', '.join(names)}"] * bool(names)
        return factors, [f"{self.kind}: {', '.join(notes)}"] * bool(notes)

    def _links(self, stated: Mapping[str, object]) -> dict[str, tuple[str, float | None]]:
        """For each name here that has one, the name there, and the factor if one was given."""
        links = {}
        for name, text in stated.items():
            if name not in self.here:
                raise unknown(f"{self.kind} of this run in transfer_map", str(name), self.here)
            if str(text).lower() != _NEW:  # YAML's null too
                links[name] = self._term(f"transfer_map.{self.kind}.{name}", text)
        taken = [old for old, _ in links.values()]
        if twice := next((old for old in taken if taken.count(old) > 1), None):
            raise InputError(f"transfer_map uses {self.kind} {twice} twice")
        same = [name for name in self.here if name in self.there and name not in (*stated, *taken)]
        return links | {name: (name, None) for name in same}

    def _term(self, place: str, text: object) -> tuple[str, float | None]:
        if isinstance(text, str) and text in self.there:
            return text, None
        if not isinstance(text, str) or not (term := _TERM.fullmatch(text.strip())):
            raise InputError(f"{place} must be {_FORMS}, not {text!r}")
        if (old := term["name"].strip()) not in self.there:
            raise unknown(f"{self.kind} of that run in transfer_map", old, self.there)
        if not (term["before"] or term["minus"] or term["after"]):
            return old, None
        before, after = (_factor(place, term[part] or "1") for part in ("before", "after"))
        factor = before / after if term["sign"] == "/" else before * after
        return old, -factor if term["minus"] else factor


def _factor(place: str, text: str) -> float:
    factor = as_float(f"the factor in {place}", "".join(text.split()))
    if not 1e-12 <= abs(factor) <= 1e12:
        raise InputError(f"the factor in {place} must be from 1e-12 to 1e12 in size")
    return factor


def conversion(there: Spec, here: Spec, stated: Mapping[str, object]) -> tuple[Conversion, str]:
    """How to rewrite a law that was made `there`, and the differences in words."""
    if not math.isclose(there.period_sec, here.period_sec, rel_tol=_SAME_PERIOD):
        raise InputError(
            f"the period was {there.period_sec:g} s and is now {here.period_sec:g} s, "
            "and a correction holds for one period only"
        )
    for section in stated.keys() - _SECTIONS:
        raise unknown("section of transfer_map", str(section), _SECTIONS)
    (states, state_notes), (actions, action_notes) = (
        _Entries(kind, _units(there, kind), _units(here, kind)).matched(
            as_section(f"transfer_map.{kind}", stated.get(kind) or {})
        )
        for kind in _SECTIONS
    )
    before, now = (Box(np.array(x.action_low), np.array(x.action_high)) for x in (there, here))
    converted = np.sort([before.low @ actions, before.high @ actions], axis=0)
    moved = actions.any(axis=0) & ~np.isclose(converted, [now.low, now.high]).all(axis=0)
    rebounded = ", ".join(np.array(here.action_names)[moved])
    notes = [*state_notes, *action_notes, *[f"other bounds of {rebounded}"] * bool(rebounded)]
    return Conversion(states=states, actions=actions, there=before, here=now), "; ".join(notes)


def _units(spec: Spec, kind: str) -> dict[str, str]:
    names, units = getattr(spec, f"{kind}_names"), getattr(spec, f"{kind}_units")
    return dict(zip(names, units, strict=True))
