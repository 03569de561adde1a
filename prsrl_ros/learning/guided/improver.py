"""The guided learning rule: watch the teacher, then fly, judge and improve in turn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prsrl_ros.learning.criteria import least_samples, make_criterion
from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.guided import known
from prsrl_ros.learning.guided.history import Log
from prsrl_ros.learning.guided.home import Home, spreads
from prsrl_ros.learning.guided.imitation import cloned, imitate
from prsrl_ros.learning.guided.knowledge import GuidedKnowledge
from prsrl_ros.learning.guided.results import Verdict
from prsrl_ros.learning.guided.returns import Returns, luck_of
from prsrl_ros.learning.guided.search import Search, refined
from prsrl_ros.learning.task import Task
from prsrl_ros.settings import Settings

_FEWEST_STEPS = 10  # of the teacher's, to derive anything from
_READY = 0.8  # the share of the teacher's steps that must be known and imitated
_LONGEST_WATCH = 10  # episodes
_STEPS_PER_ENTRY = 5  # of exploration, before models are fitted
_LEAST_RADIUS = 0.5  # sigmas
_RADIUS_FACTORS = {Verdict.KEPT_UP: 1.3, Verdict.UNCLEAR: 0.8, Verdict.DROPPED: 0.5}
_BROKEN_PROMISE = 0.7  # the radius's factor
_WORTHWHILE = 0.02  # a rehearsed gain, in standard deviations of the reward
_LEAST_NOISE = 0.5  # of sigma
_CLONED_STEPS = 1800


class GuidedImprover:
    def __init__(self, settings: Settings, task: Task) -> None:
        self._settings = settings
        self._task = task
        self._criterion = make_criterion(settings)
        self._search = Search(settings.horizon, task.soft_limits, self._criterion)

    def initial(self) -> GuidedKnowledge:
        return GuidedKnowledge.empty(self._task, self._settings.history)

    def update(
        self, knowledge: GuidedKnowledge, episode: Episode, rng: np.random.Generator
    ) -> GuidedKnowledge:
        if not episode.valid.any():
            return knowledge
        knowledge = replace(knowledge, log=knowledge.log.extended(episode))
        if len(knowledge.candidate) and episode.by(Source.LEARNER).any():
            knowledge = self._flown(self._remembered(knowledge, episode), episode, rng)
        elif knowledge.flights:
            knowledge = self._remembered(self._with_baseline(knowledge, episode), episode)
        else:
            knowledge = self._watched(self._with_baseline(knowledge, episode), episode)
        return self._compared(knowledge) if knowledge.flights else knowledge

    def absorb(
        self, knowledge: GuidedKnowledge, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> GuidedKnowledge:
        """Imitate the recorded teacher; then take up the recorded policy where it did best."""
        recorded = [episode for episode in recorded if episode.valid.any()]
        flown = [episode for episode in recorded if episode.by(Source.LEARNER).any()]
        shown = [episode for episode in recorded if not episode.by(Source.LEARNER).any()]
        log = knowledge.log.extended(*shown or flown)
        if log.demonstrated.sum() < _FEWEST_STEPS:
            return knowledge
        knowledge = self._imitating(self._calibrated(replace(knowledge, log=log)))[0]
        for episode in recorded:
            knowledge = self._remembered(knowledge, known.located(knowledge.candidate, episode))
        for episode in filter(self._comparable, shown):
            knowledge = self._with_baseline(knowledge, episode)
        knowledge = replace(knowledge, teachers_turn=False, proven=True)

        best = _best_run([episode for episode in flown if self._return(episode) is not None])
        example, controller = Log.empty(self._task).extended(*best), knowledge.verified
        if not self._explored(example) or (shown and _mean_reward(best) <= _mean_reward(shown)):
            return knowledge
        steps = example.transitions(controller.depth, controller.rest)
        controller = cloned(controller, steps[steps.sources == Source.LEARNER])
        comparable = list(filter(self._comparable, best))
        returns = Returns(
            *(np.array([*map(f, comparable)], float) for f in (self._return, luck_of))
        )
        return replace(
            knowledge.revised(controller=controller, noise=_LEAST_NOISE),
            verified=controller,
            log=log.extended(*best) if shown else log,
            results=replace(knowledge.results, learner=returns),
            flights=len(best),
        )

    def _watched(self, knowledge: GuidedKnowledge, episode: Episode) -> GuidedKnowledge:
        """Until the learner acts, derive the settings and the imitation afresh."""
        log, policy = knowledge.log, knowledge.candidate
        if log.demonstrated.sum() < _FEWEST_STEPS:
            return knowledge
        gaps = known.distances(policy.cases, episode)[episode.valid]
        familiar = float(np.mean(gaps < policy.theta))
        if not knowledge.restarts:
            knowledge = self._calibrated(knowledge)
        knowledge, imitated = self._imitating(knowledge)
        watched = log.count - knowledge.watch_from
        ready = (watched > 0 and min(imitated, familiar) >= _READY) or watched >= _LONGEST_WATCH
        return self._remembered(replace(knowledge, teachers_turn=not ready, proven=False), episode)

    def _calibrated(self, knowledge: GuidedKnowledge) -> GuidedKnowledge:
        """Derive whatever the user has not set."""
        settings, log = self._settings, knowledge.log
        scales = spreads(log) if self._task.scales is None else self._task.scales
        return replace(knowledge, home=Home.of(log, self._task.limits)).revised(
            cases=replace(knowledge.candidate.cases, scales=scales),
            theta=settings.theta or known.derive_theta(log, scales),
            sigma=settings.sigma or known.derive_sigma(log),
        )

    def _imitating(self, knowledge: GuidedKnowledge) -> tuple[GuidedKnowledge, float]:
        """Begin from a new imitation, stricter after each restart. Also, the share it takes on."""
        policy, strictness = knowledge.candidate, 2.0**knowledge.restarts
        controller, share = imitate(
            knowledge.log, policy.controller.depth, policy.sigma, strictness
        )
        return replace(knowledge, verified=controller).revised(controller=controller), share

    def _remembered(self, knowledge: GuidedKnowledge, episode: Episode) -> GuidedKnowledge:
        limits, floor = self._task.soft_limits, knowledge.home.reward_floor
        cases = known.grown(knowledge.candidate, episode, limits, floor, self._settings.eta)
        return knowledge.revised(cases=cases)

    def _with_baseline(self, knowledge: GuidedKnowledge, episode: Episode) -> GuidedKnowledge:
        value = self._return(episode)
        if value is None and not episode.failed:
            return knowledge
        return replace(knowledge, results=knowledge.results.with_teacher(value, luck_of(episode)))

    def _return(self, episode: Episode) -> float | None:
        """The return, or None if others drove too much or too little was seen to tell."""
        ours = (episode.by(Source.TEACHER) | episode.by(Source.LEARNER)).sum()
        others = np.isin(episode.sources, (Source.HUMAN, Source.FALLBACK)).sum()
        if episode.failed or others > ours / 10:
            return None
        if not self._settings.realtime:
            return episode.total_reward
        steps = self._settings.steps
        return episode.total_reward * steps / len(episode) if ours >= steps / 4 else None

    def _comparable(self, episode: Episode) -> bool:
        """Whether a recorded episode's return can be set beside this run's."""
        return self._settings.realtime or len(episode) == self._settings.steps

    def _flown(
        self, knowledge: GuidedKnowledge, episode: Episode, rng: np.random.Generator
    ) -> GuidedKnowledge:
        """Keep the controller that flew and improve it, or go back to the verified one."""
        policy, results, value = knowledge.candidate, knowledge.results, self._return(episode)
        again = policy.controller.same_as(knowledge.verified)
        if episode.failed:
            knowledge = knowledge.after_failure()
            results, verdict = results.with_failure(), Verdict.DROPPED
        elif value is None:
            verdict = Verdict.UNCLEAR
        else:
            results, verdict = results.with_learner(value, luck_of(episode), again)
        if (again and episode.failed) or results.trail_teacher():
            return knowledge.restarted()

        factor = _RADIUS_FACTORS[verdict]
        if value is not None and results.fell_short(knowledge.promise * len(episode)):
            factor = min(factor, _BROKEN_PROMISE)
        radius = min(max(knowledge.radius * factor, _LEAST_RADIUS), self._settings.max_step)
        knowledge = replace(
            knowledge, results=results, radius=radius, promise=0.0, flights=knowledge.flights + 1
        )
        if verdict is Verdict.DROPPED:
            return knowledge.revised(controller=knowledge.verified)
        if verdict is Verdict.KEPT_UP:
            knowledge = replace(
                knowledge, verified=knowledge.verified.succeeded_by(policy.controller)
            )
        return self._improved(knowledge, rng)

    def _improved(self, knowledge: GuidedKnowledge, rng: np.random.Generator) -> GuidedKnowledge:
        policy, controller, log = knowledge.candidate, knowledge.candidate.controller, knowledge.log
        if not self._explored(log):
            return self._practised(knowledge)
        least_noise = _LEAST_NOISE * knowledge.noise_limit
        if policy.noise <= least_noise and knowledge.flights % 3:
            return knowledge  # with little left to learn, let more experience gather first

        steps = log.transitions(controller.depth, controller.rest)
        if knowledge.flights % 6 == 3:
            controller = refined(controller, steps, policy.sigma)
        found = self._search.improved(
            controller, steps, knowledge.home, policy.sigma, knowledge.radius, rng
        )
        controller, gain = found.controller, found.gain
        if found.retreat and not policy.controller.same_as(knowledge.verified):
            return knowledge.revised(controller=knowledge.verified)
        if found.retreat:
            return knowledge.retreated(controller)
        spread = steps.rewards[steps.episodes == steps.episodes[-1]].std()
        worthwhile = gain > _WORTHWHILE * spread * knowledge.radius / self._settings.max_step
        noise = np.clip(
            policy.noise * (1.2 if worthwhile else 0.8), least_noise, knowledge.noise_limit
        )
        return replace(knowledge, promise=gain).revised(controller=controller, noise=float(noise))

    def _explored(self, log: Log) -> bool:
        """Whether the learner has acted often enough for a fit."""
        entries = self._task.state_size + self._task.action_size
        return bool(
            (log.valid & (log.sources == Source.LEARNER)).sum() >= _STEPS_PER_ENTRY * entries
        )

    def _practised(self, knowledge: GuidedKnowledge) -> GuidedKnowledge:
        """It is too soon for a model, but the noise has shown the teacher off its usual path."""
        policy = knowledge.candidate
        if not policy.controller.same_as(policy.controller.imitating()):
            return knowledge
        theta = self._settings.theta or known.derive_theta(knowledge.log, policy.cases.scales)
        theta = min(max(theta, policy.theta), 2 * policy.theta)
        return self._imitating(knowledge)[0].revised(theta=theta)

    def _compared(self, knowledge: GuidedKnowledge) -> GuidedKnowledge:
        """Until the teacher is beaten it flies now and then, so that the comparison sharpens."""
        proven = knowledge.results.beat_teacher(self._criterion, least_samples(self._settings))
        due = knowledge.results.teacher_flights < min(2 + knowledge.flights // 4, 20)
        return replace(knowledge, proven=proven, teachers_turn=due and not proven)


def _best_run(episodes: Sequence[Episode]) -> Sequence[Episode]:
    """The few consecutive episodes with the best mean reward."""
    if not episodes:
        return episodes
    wanted = min(_CLONED_STEPS // max(map(len, episodes)), len(episodes) // 3)
    count = min(max(wanted, 2), len(episodes))
    runs = (episodes[start : start + count] for start in range(len(episodes) - count + 1))
    return max(runs, key=_mean_reward)


def _mean_reward(episodes: Sequence[Episode]) -> float:
    return sum(episode.total_reward for episode in episodes) / sum(map(len, episodes))
