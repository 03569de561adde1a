"""The guided learning rule, top to bottom. docs/guided.md has it as equations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prsrl_ros.learning.criteria import Criterion
from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.guided import constants as c
from prsrl_ros.learning.guided.boost import Boost, switching
from prsrl_ros.learning.guided.correction import Correction, Exploration, GuidedPolicy
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.improvement import Findings, Improvement
from prsrl_ros.learning.guided.known import Known
from prsrl_ros.learning.guided.reward import reward_of
from prsrl_ros.learning.guided.scales import Scales
from prsrl_ros.learning.policy import Judgement
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

_RADIUS_FACTORS = {Judgement.KEPT: c.RADIUS_GROWTH, Judgement.UNCLEAR: 1 / c.RADIUS_GROWTH}


@dataclass(frozen=True, kw_only=True)
class GuidedKnowledge:
    log: Log
    known: Known
    candidate: Correction  # is tried next
    kept: Correction  # the last that drove and kept up
    noise: Exploration | None = None  # once the teacher has been seen
    radius: float = math.inf  # of the trust region, in sigmas
    findings: Findings | None = None  # of the last step on the model
    boost: Boost | None = None  # while that is searched, in the model's place

    @cached_property
    def policy(self) -> GuidedPolicy:
        noise = None if self.boost else self.noise
        return GuidedPolicy(known=self.known, correction=self.candidate, exploration=noise)

    @cached_property
    def best(self) -> GuidedPolicy:
        return GuidedPolicy(known=self.known, correction=self.kept)


class GuidedImprover:
    def __init__(self, settings: Settings, task: Task, criterion: Criterion) -> None:
        self._task = task
        self._settings = settings
        self._rest = task.actions.to_unit(np.zeros(task.action_size))
        self._improvement = Improvement(settings, task, criterion)
        self._zero = Correction.zero(task.state_size, task.action_size)

    def initial(self) -> GuidedKnowledge:
        task, zero = self._task, self._zero
        log = Log.empty(task.state_size, task.action_size)
        return GuidedKnowledge(log=log, known=Known.empty(task), candidate=zero, kept=zero)

    def absorb(
        self, knowledge: GuidedKnowledge, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> GuidedKnowledge:
        """Recordings give cases, and help to fit the model. The correction stays zero."""
        log = knowledge.log
        for episode in recorded:
            log = log.extended(episode, safe=True, recorded=True)
        return self._remembering(knowledge, log, rng)[0] if log.valid.any() else knowledge

    def update(
        self,
        knowledge: GuidedKnowledge,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> GuidedKnowledge:
        # Remember the episode. Only one that went well adds to the known region.
        safe = judgement is not Judgement.DROPPED and not episode.withdrawals
        memory = knowledge.noise.memory if knowledge.noise else 0.0
        log = knowledge.log.extended(episode, safe=safe, noise_memory=memory)
        if log.episodes.max(initial=0) <= knowledge.log.episodes.max(initial=0):  # nothing of use
            return knowledge
        knowledge, scales = self._remembering(knowledge, log, rng)
        if not episode.by(Source.LEARNER).any():
            return self._watched(knowledge, scales, episode)
        if judgement is Judgement.OTHER or knowledge.noise is None:
            return knowledge

        # Go on from the candidate if it was kept, and otherwise from the last that was.
        kept = knowledge.candidate if judgement is Judgement.KEPT else knowledge.kept
        kept, radius = self._zero if judgement is Judgement.ABANDONED else kept, knowledge.radius
        if knowledge.findings and knowledge.findings.share:
            radius *= _RADIUS_FACTORS.get(judgement, 0.5)
        radius = min(max(radius, c.LEAST_RADIUS), self._settings.max_step)
        noise, knowledge = knowledge.noise, replace(knowledge, kept=kept, radius=radius)
        if knowledge.boost:
            return self._boosted(knowledge, knowledge.boost, scales, episode)

        # Improve on it with the model.
        with np.errstate(all="ignore"):  # a trial step may be unstable
            candidate, factors, findings = self._improvement(log, scales, kept, noise, radius, rng)

        # Explore as much as the plant can afford, and half as much after a failure.
        most = c.MOST_NOISE if noise.sigma is None else noise.sigma
        sizes = np.minimum(noise.sizes * (0.5 if episode.failed else factors), most)
        memory = math.exp(-1 / max(c.NOISE_MEMORY, findings.delay / 4))
        noise = replace(noise, sizes=sizes, memory=memory)
        return replace(knowledge, candidate=candidate, noise=noise, findings=findings)

    def _remembering(
        self, knowledge: GuidedKnowledge, log: Log, rng: np.random.Generator
    ) -> tuple[GuidedKnowledge, Scales]:
        """With a new log, what follows from it, and new draws of the noise."""
        scales, noise, sigma = Scales.of(log), knowledge.noise, self._settings.sigma
        known = Known.of(log, scales.frames.spread, self._task, self._settings.eta)
        if noise is None or noise.sigma != sigma or (log.alone | log.recorded).all():
            room = np.minimum(scales.actions.spread, self._task.most_correction)
            sizes = np.minimum(c.FIRST_NOISE * room, c.MOST_NOISE)
            sizes = sizes if sigma is None else np.full(len(sizes), sigma)
            noise = Exploration(sizes=sizes, sigma=sigma, memory=math.exp(-1 / c.NOISE_MEMORY))
        noise = replace(noise, seed=int(rng.integers(2**63)))
        radius = knowledge.radius if knowledge.noise else self._settings.max_step / 2
        return replace(knowledge, log=log, known=known, noise=noise, radius=radius), scales

    def _watched(
        self, knowledge: GuidedKnowledge, scales: Scales, episode: Episode
    ) -> GuidedKnowledge:
        """The teacher's first episodes say whether a model is to be followed."""
        log, boost = knowledge.log, knowledge.boost or Boost()
        boost = boost.after(0, episode.total_reward, failed=episode.failed)
        first = (log.alone | log.recorded).all() and len(knowledge.known.cases)
        if first and not self._task.reward:
            explained = reward_of(
                log, scales.frames(log.frames), scales.frames, self._task, frugal=False
            ).explained
            smooth = explained >= c.EXPLAINED and switching(log, self._rest) <= c.SWITCHING
            return replace(knowledge, boost=None if smooth else boost)
        return replace(knowledge, boost=knowledge.boost and boost)

    def _boosted(
        self, knowledge: GuidedKnowledge, boost: Boost, scales: Scales, episode: Episode
    ) -> GuidedKnowledge:
        changes = np.diff(episode.actions[episode.valid], axis=0)
        changes = changes[~episode.switches[episode.valid][:-1]]
        next_roughness = c.BOOST_STEP * np.sqrt((changes**2).sum() / max(changes.size, 1))
        rough = next_roughness > self._settings.roughness * scales.roughness
        boost = boost.after(boost.level, episode.total_reward, failed=episode.failed, rough=rough)
        boost = boost.chosen()
        candidate = boost.correction(knowledge.log, self._rest, self._task.most_correction)
        return replace(knowledge, candidate=candidate, boost=boost)
