"""The settings of the finite-problem methods."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar, cast

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.settings.schema import Declaration, setting
from prsrl_ros.tabular.blocks import FEWEST_BLOCKS, GOALS, MOST_BLOCKS

T = TypeVar("T")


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


@dataclass(frozen=True, kw_only=True)
class BlocksOptions:
    goal: str = setting("on", "one tower, all on the floor, or A on B", choices=tuple(GOALS))
    blocks: tuple[float, ...] = setting(
        (3, 4), "sizes of the worlds to learn in", at_least=FEWEST_BLOCKS, at_most=MOST_BLOCKS
    )
    test_blocks: int = setting(
        6, "size of the world to be scored in", at_least=FEWEST_BLOCKS, at_most=MOST_BLOCKS
    )
    moves: int = setting(100, "moves in all, the teacher's included", at_least=1, at_most=10_000)
    steps: int = setting(20, "most moves in an episode", at_least=1)
    seed: int = setting(0, "fixes the whole run", at_least=0)
    gamma: float = setting(0.9, "discount", at_least=0.1, at_most=0.999)
    temperature: float = setting(0.2, "Boltzmann temperature", at_least=1e-6)
    traces: int = setting(10, "traces_first: the teacher's episodes", at_least=1)
    trace_every: int = setting(2, "interleaved: one episode in so many is a trace", at_least=1)

    def __post_init__(self) -> None:
        if not self.blocks or any(size % 1 for size in self.blocks):
            raise InputError(f"blocks must be whole numbers such as 3,4, not {list(self.blocks)}")


def declarations(kind: type) -> dict[str, Declaration]:
    return {
        f.name: Declaration(f.name, f.type, cast(Any, f.default_factory)(), f.metadata["rules"])
        for f in fields(kind)
    }


def parse_as(kind: type[T], values: Mapping[str, object]) -> T:
    declared = declarations(kind)
    for name in values.keys() - declared.keys():
        raise unknown("setting", name, declared)
    return kind(**{name: declared[name].parse(value) for name, value in values.items()})


def parse_options(values: Mapping[str, object]) -> Options:
    return parse_as(Options, values)
