"""The supervisor of a run whose only reward is a person's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.policy import Judgement
from prsrl_ros.learning.rating.credit import FEWEST_RATINGS, approval
from prsrl_ros.learning.supervisor import events
from prsrl_ros.learning.supervisor.outcome import Comparison, Outcome
from prsrl_ros.learning.supervisor.standing import WATCHED_EPISODES, Standing, Supervised, Turn
from prsrl_ros.learning.supervisor.supervisor import Supervisor

_CEILING = 1.5  # costs are counted from beyond full approval, as their logarithm is taken


class RatedSupervisor(Supervisor):
    """It judges by the ratings that were given, and never by a model of them.

    Within an episode the rewards are zero, so no policy is withdrawn for the want of ratings.
    """

    def absorb(
        self, knowledge: Supervised, recorded: Sequence[Episode], rng: np.random.Generator
    ) -> Supervised:
        """Recordings do not stand in for the watching: this person has yet to rate the teacher."""
        return replace(knowledge, own=self.improver.absorb(knowledge.own, recorded, rng))

    def update(
        self,
        knowledge: Supervised,
        episode: Episode,
        rng: np.random.Generator,
        judgement: Judgement = Judgement.KEPT,
    ) -> Supervised:
        """After an episode that nobody rated, the teacher drives until somebody does."""
        after = super().update(knowledge, episode, rng, judgement)
        unproved = knowledge.standing.turn(learning=self._learning) in (Turn.CANDIDATE, Turn.TRIAL)
        if not (unproved and episode.by(Source.LEARNER).any() and _approval(episode) is None):
            return after
        standing = after.standing
        reason = f"fewer than {FEWEST_RATINGS} ratings came, so the teacher drives until they do"
        standing = replace(
            standing,
            teacher=standing.teacher[1 - WATCHED_EPISODES :],
            trial=None,
            tries=WATCHED_EPISODES,
        )
        return replace(after, standing=standing.told(events.WATCHING, reason))

    def _is_time(self, standing: Standing) -> bool:
        """Once a person is content, ratings rank no further: the deployed policy then stays."""
        deployed = None if standing.stale else standing.deployed
        if deployed and deployed.record and standing.kept:
            lead, error = Comparison(standing.kept, deployed.record).lead
            if lead < error:
                return False
        return super()._is_time(standing)

    def outcome(self, episode: Episode) -> Outcome | None:
        outcome, rated = super().outcome(episode), _approval(episode)
        if outcome is None or (rated is None and not episode.failed):
            return None
        total = outcome.steps * (-1.0 if rated is None else rated)
        return replace(outcome, total=total, best_reward=_CEILING, first_reward=_CEILING)


def _approval(episode: Episode) -> float | None:
    return approval(float(episode.ratings.sum()), float(np.abs(episode.ratings).sum()))
