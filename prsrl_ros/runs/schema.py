"""What a checkpoint and a trace store, and under which names.

Each kind of record has a tag and a list of stored fields. They are the format: if a class or a
field is renamed in the code, only the right-hand sides here change. Any other change needs a new
`FORMAT`, and a step in `migrations.py`.
"""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

KIND = "$kind"


class Record(NamedTuple):
    home: str  # MODULE:CLASS below prsrl_ros, which is imported only if the record is met
    stored: str  # the fields' names; `stored=attribute` where the code has another

    @property
    def fields(self) -> dict[str, str]:
        pairs = (name.partition("=") for name in self.stored.split())
        return {stored: attribute or stored for stored, _, attribute in pairs}


RECORDS = {
    "case_base": Record("learning.case_base:CaseBase", "states actions values uses scales"),
    "episode": Record(
        "learning.experience:Episode",
        "states actions rewards sources valid cases failed advice noise after_reset "
        "withdrawals changed ratings teachers",
    ),
    "linear_fit": Record("learning.ridge:LinearFit", "centre slopes level error"),
    "trace": Record(
        "runs.traces:Trace",
        "episode failed steps states actions sources distances by_teacher "
        "rewards advice corrections extent roughness",
    ),
    # The supervisor.
    "supervised": Record("learning.supervisor.standing:Supervised", "own standing"),
    "standing": Record(
        "learning.supervisor.standing:Standing",
        "teacher hearsay kept tried trial deployed doubt tries trials drops restarts debt stale "
        "motion balance events",
    ),
    "tested": Record("learning.supervisor.standing:Tested", "policy record explores_first"),
    "outcome": Record(
        "learning.supervisor.outcome:Outcome",
        "total steps failed share best_reward worst_reward restlessness first_reward jumps curve",
    ),
    "balance": Record("learning.supervisor.balance:Balance", "fit curved reach window allowed"),
    "event": Record("learning.supervisor.events:Event", "kind reason step"),
    # Several teachers.
    "panelled": Record("learning.panel.rule:Panelled", "own standing panel"),
    "panel": Record(
        "learning.panel.rule:Panel", "turns regions settled rounds barred first tested trial flown"
    ),
    "regions": Record("learning.panel.regions:Regions", "low high teachers"),
    # The guided method.
    "guided": Record(
        "learning.guided.rule:GuidedKnowledge",
        "log known candidate kept noise radius findings boost",
    ),
    "guided_policy": Record(
        "learning.guided.correction:GuidedPolicy", "known correction exploration"
    ),
    "correction": Record("learning.guided.correction:Correction", "gains offset start bound"),
    "exploration": Record("learning.guided.correction:Exploration", "sizes sigma memory seed"),
    "known": Record("learning.guided.known:Known", "cases slopes theta"),
    "log": Record(
        "learning.guided.history:Log",
        "frames rewards draws valid starts episodes alone safe recorded stale",
    ),
    "findings": Record(
        "learning.guided.improvement:Findings", "responds delay horizon explained share"
    ),
    "boost": Record("learning.guided.boost:Boost", "level highest tried"),
    "audition": Record(
        "learning.guided.audition:Audition", "own standing carried restlessness record"
    ),
    "carried": Record("learning.guided.transfer:Carried", "correction reactions"),
    "imitation_policy": Record(
        "runs.imitation_policy:ImitationPolicy",
        "cases theta borders sides gains imitation deferred rest soft_low soft_high",
    ),
    # A person's reward.
    "rated": Record("learning.rating.rule:RatedKnowledge", "own credited opinion"),
    "credits": Record("learning.rating.credit:Credits", "states values"),
    "opinion": Record("learning.rating.opinion:Opinion", "centres spreads slopes level"),
    # The paper's methods.
    "case_knowledge": Record("learning.paper.rule:CaseKnowledge", "policy best_return episodes"),
    "case_policy": Record("learning.paper.rule:CasePolicy", "cases theta sigma"),
    # The survey's.
    "population": Record(
        "learning.survey.evolution:Population", "known watched waiting ranked turns"
    ),
    "individual": Record("learning.survey.evolution:Individual", "network returns failed"),
    "network": Record("learning.survey.network:Network", "centre spread hidden output"),
    "network_policy": Record("learning.survey.evolution:NetworkPolicy", "known network"),
    "watched": Record("learning.survey.watching:WatchedKnowledge", "own estimates"),
    "watched_policy": Record("learning.survey.watching:WatchedPolicy", "own estimates"),
    "estimates": Record(
        "learning.survey.estimates:Estimates",
        "foresight cells forecast recent teacher_returns teacher_rewards poor_episode",
    ),
    "cells": Record(
        "learning.survey.cells:Cells", "centres radius visits worst_rewards controllability"
    ),
    "forecast": Record("learning.survey.forecast:Forecast", "changes"),
}
_TAGS = {f"prsrl_ros.{record.home}": tag for tag, record in RECORDS.items()}


def plain(value: Any) -> Any:
    """Records as tagged dicts, and tuples as lists. Arrays, numbers and text stay as they are."""
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    tag = _TAGS.get(f"{type(value).__module__}:{type(value).__name__}")
    if tag is None:
        return value
    fields = RECORDS[tag].fields.items()
    return {KIND: tag} | {stored: plain(getattr(value, name)) for stored, name in fields}


def built(node: Any) -> Any:
    """The inverse of `plain`."""
    if isinstance(node, list):
        return tuple(map(built, node))
    if not isinstance(node, Mapping):
        return node
    record = RECORDS[node[KIND]]
    module, _, name = record.home.partition(":")
    kind = getattr(importlib.import_module(f"prsrl_ros.{module}"), name)
    return kind(**{name: built(node[stored]) for stored, name in record.fields.items()})
