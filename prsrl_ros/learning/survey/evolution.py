"""Neuroevolution from clones of the teacher (section 4.1.1), the PR-SRL paper's baseline.

The survey gives the idea of Martín H. and de Lope, not their operators: seed the population with
the teacher, and allow only slight changes. This is a steady-state genetic algorithm that does so.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prsrl_ros.learning.criteria import Outcomes, least_samples, make_criterion
from prsrl_ros.learning.experience import Array, Episode, Source
from prsrl_ros.learning.paper.rule import (
    CaseKnowledge,
    CasePolicy,
    PaperImprover,
    comparable_return,
    demonstrated,
)
from prsrl_ros.learning.policy import Judgement, Situation, Suggestion
from prsrl_ros.learning.survey.network import Network, clone
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

_RETRIAL_EVERY = 5  # turns; the leader flies again, so that one lucky episode does not last
_STEPS_PER_INPUT = 10  # of the teacher's, before it is cloned


@dataclass(frozen=True)
class NetworkPolicy:
    """The network acts, with no noise. The cases only tell the gates what is known."""

    known: CasePolicy
    network: Network | None  # without one, the teacher acts

    def __len__(self) -> int:
        return len(self.known)

    @property
    def scales(self) -> Array:
        return self.known.scales

    @property
    def theta(self) -> float:
        return self.known.theta

    def suggest(self, situation: Situation) -> Suggestion:
        suggestion = self.known.suggest(situation)
        if self.network is None:
            suggestion.distance = math.inf
        else:
            suggestion.action = self.network.actions(situation.state)
        suggestion.noise_scale = 0 * suggestion.noise_scale
        return suggestion


@dataclass(frozen=True)
class Individual:
    network: Network
    returns: tuple[float, ...] = ()  # of its latest trials
    failed: bool = False


@dataclass(frozen=True, kw_only=True)
class Population:
    known: CaseKnowledge
    watched: tuple[Episode, ...] = ()  # the teacher's, until there is enough to clone
    waiting: tuple[Individual, ...] = ()  # the first of them flies next
    ranked: tuple[Individual, ...] = ()  # the best first
    turns: int = 0

    @cached_property
    def policy(self) -> NetworkPolicy:
        return self._flown_by(self.waiting)

    @cached_property
    def best(self) -> NetworkPolicy:
        """The leader, or the teacher while every network that was tried has failed."""
        return self._flown_by([one for one in self.ranked if not one.failed])

    def _flown_by(self, individuals: Sequence[Individual]) -> NetworkPolicy:
        return NetworkPolicy(self.known.policy, individuals[0].network if individuals else None)


class EvolutionImprover:
    def __init__(self, settings: Settings, task: Task) -> None:
        self._settings = settings
        self._task = task
        self._cloner = PaperImprover(settings, task)
        self._criterion = make_criterion(settings)
        self._trials = settings.trials or least_samples(settings)

    def initial(self) -> Population:
        return Population(known=self._cloner.initial())

    def update(
        self,
        knowledge: Population,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> Population:
        flew = (
            bool(knowledge.waiting)
            and episode.by(Source.LEARNER).any()
            and judgement is not Judgement.OTHER
        )
        knowledge = self.absorb(knowledge, [episode], rng)
        # Such steps need not be valid: the stop command never is, nor a person who drives past us.
        failed = episode.failed or Source.HUMAN in episode.sources  # or had to be rescued
        if not flew or (Source.FALLBACK in episode.sources and not failed):
            return knowledge

        settings = self._settings
        flown, *waiting = knowledge.waiting
        returns = (*flown.returns, comparable_return(episode, settings))
        flown = Individual(flown.network, returns, failed)
        if len(returns) < self._trials and not flown.failed:
            return replace(knowledge, waiting=(flown, *waiting))

        others = [one for one in knowledge.ranked if not one.network.same_as(flown.network)]
        ranked = sorted([*others, flown], key=self._fitness, reverse=True)
        del ranked[settings.population :]
        turns = knowledge.turns + 1
        if not waiting:
            sigma = knowledge.known.policy.sigma if settings.sigma is None else settings.sigma
            size = settings.mutation * sigma
            retrial = turns % _RETRIAL_EVERY == 0 and not ranked[0].failed
            waiting = [Individual(ranked[0].network if retrial else _child(ranked, size, rng))]
        return replace(knowledge, waiting=tuple(waiting), ranked=tuple(ranked), turns=turns)

    def absorb(
        self, knowledge: Population, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> Population:
        """Remember where the teacher has been. Once that is enough, seed the population."""
        knowledge = replace(knowledge, known=self._cloner.absorb(knowledge.known, recorded, rng))
        watched = (*knowledge.watched, *(e for e in recorded if not e.failed))
        if knowledge.waiting or not watched:
            return knowledge
        shown = [(episode, demonstrated(episode, self._task)) for episode in watched]
        states = np.concatenate([episode.states[rows] for episode, rows in shown])
        actions = np.concatenate([episode.actions[rows] for episode, rows in shown])
        if len(states) < _STEPS_PER_INPUT * (1 + self._task.state_size):
            return replace(knowledge, watched=tuple(e for e, rows in shown if len(rows)))
        networks = clone(states, actions, self._settings.population, rng)
        return replace(knowledge, watched=(), waiting=tuple(map(Individual, networks)))

    def _fitness(self, individual: Individual) -> tuple[bool, float]:
        """A failure ranks last under every criterion, as a short crash can return the most."""
        returns = np.array([individual.returns])
        outcomes = Outcomes(returns, np.full(returns.shape, individual.failed))
        return not individual.failed, self._criterion(outcomes)


def _child(ranked: Sequence[Individual], size: float, rng: np.random.Generator) -> Network:
    """A mutated cross of the winners of two tournaments."""
    winners = (int(rng.integers(len(ranked), size=3).min()) for _ in range(2))
    mother, father = (ranked[winner].network for winner in winners)
    return mother.crossed(father, rng).mutated(size, rng)
