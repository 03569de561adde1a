"""The guided method, climbing a model of the person's ratings in place of a reward or beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prsrl_ros.learning.criteria import Criterion
from prsrl_ros.learning.experience import Array, Episode
from prsrl_ros.learning.guided.rule import GuidedImprover, GuidedKnowledge
from prsrl_ros.learning.policy import Judgement, Policy
from prsrl_ros.learning.rating.credit import Credits
from prsrl_ros.learning.rating.opinion import Opinion
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings


@dataclass(frozen=True, kw_only=True)
class RatedKnowledge:
    own: GuidedKnowledge  # the rewards in its log include the opinion
    credited: Credits
    opinion: Opinion

    @property
    def policy(self) -> Policy:
        return self.own.policy

    @property
    def best(self) -> Policy:
        return self.own.best


class RatedImprover:
    def __init__(self, settings: Settings, task: Task, criterion: Criterion) -> None:
        self._settings = settings
        self._task = task
        self._criterion = criterion
        self._alone = settings.rating == "alone"
        self._weight = 1.0 if self._alone else settings.rating_weight
        soonest, latest = settings.reaction_sec
        self._reaction_steps = soonest / task.period_sec, latest / task.period_sec

    def initial(self) -> RatedKnowledge:
        size = self._task.state_size
        opinion = Opinion.none(size)
        own = self._guided(opinion).initial()
        return RatedKnowledge(own=own, credited=Credits.empty(size), opinion=opinion)

    def absorb(
        self, knowledge: RatedKnowledge, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> RatedKnowledge:
        knowledge = self._heard(knowledge, recorded)
        relabelled = [self._relabelled(episode, knowledge.opinion) for episode in recorded]
        own = self._guided(knowledge.opinion).absorb(knowledge.own, relabelled, rng)
        return replace(knowledge, own=own)

    def update(
        self,
        knowledge: RatedKnowledge,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> RatedKnowledge:
        knowledge = self._heard(knowledge, [episode])
        opinion, own = knowledge.opinion, knowledge.own
        own = self._guided(opinion).update(own, self._relabelled(episode, opinion), rng, judgement)
        if self._alone and not opinion.slopes.any():  # there is nothing to climb, or to explore for
            own = replace(own, candidate=own.kept, noise=knowledge.own.noise or own.noise)
        return replace(knowledge, own=own)

    def _heard(self, knowledge: RatedKnowledge, episodes: Sequence[Episode]) -> RatedKnowledge:
        """Fit the opinion anew, and put it in the place of the last one throughout the log."""
        credited = knowledge.credited
        for episode in episodes:
            credited = credited.extended(episode, self._reaction_steps)
        if credited is knowledge.credited:
            return knowledge
        opinion, log = Opinion.of(credited), knowledge.own.log
        reached = np.roll(log.frames[:, : log.state_size], -1, axis=0)
        change = np.where(log.valid, opinion(reached) - knowledge.opinion(reached), 0.0)
        log = replace(log, rewards=log.rewards + self._weight * change)
        own = replace(knowledge.own, log=log)
        return RatedKnowledge(own=own, credited=credited, opinion=opinion)

    def _relabelled(self, episode: Episode, opinion: Opinion) -> Episode:
        plants = 0.0 if self._alone else episode.rewards
        rewards = plants + self._weight * opinion(episode.states[1:])
        return replace(episode, rewards=np.where(episode.valid, rewards, 0.0))

    def _guided(self, opinion: Opinion) -> GuidedImprover:
        """It is told the whole reward if that is known, and otherwise fits the sum."""
        stated = None if self._alone else self._task.reward

        def reward(states: Array, actions: Array) -> Array:
            return self._weight * opinion(states) + (stated(states, actions) if stated else 0.0)

        task = replace(self._task, reward=reward if self._alone or stated else None)
        return GuidedImprover(self._settings, task, self._criterion)
