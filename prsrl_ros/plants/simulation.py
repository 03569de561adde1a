"""A simulated plant as a stream of numbered, checked observations."""

from prsrl_ros.errors import RunError
from prsrl_ros.learning.experience import EMPTY, Array, Ending, Observation, Source
from prsrl_ros.learning.randomness import Role, generator
from prsrl_ros.plants.catalog import make_task
from prsrl_ros.plants.contract import Plant
from prsrl_ros.plants.plausible import plausible_reward, plausible_vector
from prsrl_ros.plants.ratings import Rater, Ratings
from prsrl_ros.plants.tally import EpisodeResult, Tally, breach
from prsrl_ros.settings import Settings


class Simulation:
    def __init__(self, plant: Plant, settings: Settings) -> None:
        self.plant = plant
        self._settings = settings
        self._spec = plant.spec
        self.ratings = Ratings.of(settings)
        self._rater = Rater(settings.rater) if settings.rater else None
        self._tally = Tally(0)
        limited = settings.limits_low or settings.limits_high
        self._limits = make_task(settings, plant.spec).limits if limited else None

    def start(self, episode: int, carry: Array = EMPTY) -> Observation:
        """Reset the plant, with what it carried out of the previous episode."""
        role = Role.EVALUATED_PLANT if self._settings.deploy else Role.PLANT
        rng = generator(self._settings.seed, role, episode)
        seed = int(rng.integers(2**63))
        if len(carry):
            self.plant.carry = carry
        state = plausible_vector("state", self.plant.reset(seed=seed)[0], self._spec.state_names)
        self._tally = Tally(episode, self.ratings.alone)
        self.ratings.forget()
        if self._rater:
            self._rater.begin(rng)
        dt = self._spec.period_sec
        return Observation(episode, 0, state, 0.0, Ending.RUNNING, EMPTY, Source.NONE, dt)

    def step(self, action: Array, source: Source, armed: bool = True) -> Observation:
        tally = self._tally
        try:
            state, reward, failed, timed_out, info = self.plant.step(action)
        except Exception as error:
            raise RunError(f"the plant raised {error!r}") from error
        step = tally.steps + 1
        state = plausible_vector("state", state, self._spec.state_names)
        if self._limits and not self._limits.contains(state):
            names, units, limits = self._spec.state_names, self._spec.state_units, self._limits
            breaches = map(breach, names, units, state, limits.low, limits.high)
            failed, tally.failure = True, "; ".join(filter(None, breaches))
        if failed:
            tally.failure = tally.failure or _cause(info)
            ending = Ending.FAILURE
        elif timed_out or step >= self._settings.steps:
            ending = Ending.TIME_LIMIT
        else:
            ending = Ending.RUNNING
        reward = 0.0 if self.ratings.alone else plausible_reward(reward, failed)
        observation = Observation(
            tally.episode, step, state, reward, ending, action, source, self._spec.period_sec
        )
        if self._rater:
            self.ratings.hear(self._rater.rate(observation))
        self.ratings.stamp(observation, armed)
        tally.add(observation, armed)
        return observation

    def result(self) -> EpisodeResult:
        return self._tally.result(self.plant.carry)


def _cause(info: object) -> str:
    cause = info.get("failure") if isinstance(info, dict) else None
    return cause if isinstance(cause, str) and cause else "the plant says so"
