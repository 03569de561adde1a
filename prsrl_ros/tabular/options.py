"""The settings of the finite-problem methods."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, cast

from prsrl_ros.errors import unknown
from prsrl_ros.settings.schema import Declaration, setting


def _share(default: float, description: str) -> float:
    return setting(default, description, at_least=0, at_most=1)


@dataclass(frozen=True, kw_only=True)
class Options:
    episodes: int = setting(3000, "episodes of learning", at_least=1, at_most=1e6)
    steps: int = setting(100, "most steps in an episode", at_least=1, at_most=1e4)
    seed: int = setting(0, "fixes the whole run", at_least=0)
    gamma: float = setting(0.95, "discount", at_least=0, at_most=0.999)
    alpha: float = setting(0.5, "first learning rate", above=0, at_most=1)
    alpha_halving: float = setting(
        20.0, "visits to a state and action after which its rate has halved", above=0, infinite=True
    )
    epsilon: float = _share(0.2, "chance of a random action")
    psi: float = _share(0.9, "pi_reuse: chance of the teacher's action at an episode's start")
    psi_decay: float = _share(0.8, "pi_reuse: factor on that chance at each step")
    pessimism: float = _share(0.1, "gaskett: weight of the worst next action")
    aversion: float = setting(
        0.8, "mihatsch: extra weight of bad surprises; below 0 seeks risk", at_least=-1, at_most=1
    )
    risk_weight: float = setting(20.0, "geibel: return given up to avoid one failure", at_least=0)
    confidence: float = setting(0.1, "clouse: asks while values differ by less", at_least=0)
    caution: float = _share(0.5, "law: weight of an action's safety against its value")
    entropy_weight: float = _share(0.5, "law: weight of entropy against reward in the risk")
    temperature: float = setting(0.05, "law: Boltzmann temperature", above=0)
    safety: float = _share(0.98, "moldovan: least chance of being able to return to the start")


DECLARED = {
    f.name: Declaration(f.name, f.type, cast(Any, f.default_factory)(), f.metadata["rules"])
    for f in fields(Options)
}


def parse_options(values: Mapping[str, object]) -> Options:
    for name in values.keys() - DECLARED.keys():
        raise unknown("setting", name, DECLARED)
    return Options(**{name: DECLARED[name].parse(value) for name, value in values.items()})
