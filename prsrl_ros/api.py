"""For users who own their control loop."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.experience import EMPTY, Array, Observation, Source
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.plants.catalog import make_problem
from prsrl_ros.plants.contract import TeacherSource
from prsrl_ros.plants.plausible import plausible_vector
from prsrl_ros.plants.ratings import is_rating
from prsrl_ros.plants.simulation import Simulation
from prsrl_ros.runs.checkpoint import Checkpoints
from prsrl_ros.runs.episode_log import Row
from prsrl_ros.runs.folder import is_finished
from prsrl_ros.runs.journal import Entry
from prsrl_ros.runs.lifecycle import close_run, open_run, starting_point
from prsrl_ros.runs.live_page import LivePage
from prsrl_ros.settings import DECLARED
from prsrl_ros.settings.resolve import resolve
from prsrl_ros.spec import Spec
from prsrl_ros.training import Pilot, keep

_LOGGER = logging.getLogger("prsrl_ros")
_Outcome = tuple[Any, float, bool, bool, dict[str, Any]]
_UNLIMITED = {name: DECLARED[name].rules.at_most for name in ("episodes", "steps")}


class Learner:
    """Gives an action for each state that you show it, and learns when an episode is finished.

    `teacher` is a function of the state, a class with `advise(state, dt, applied)`, or a list of
    those to choose among. Names and units are for events, reports and exports. Other keywords are
    settings.
    With `out` or `resume`, the run is saved after each episode.
    """

    def __init__(
        self,
        teacher: TeacherSource | Sequence[TeacherSource],
        *,
        state_size: int | None = None,
        action_low: Sequence[float],
        action_high: Sequence[float],
        period_sec: float = 0.1,
        state_names: Sequence[str] | None = None,
        state_units: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        action_units: Sequence[str] | None = None,
        **settings: object,
    ) -> None:
        if state_size is None and state_names is not None:
            state_size = len(_texts("state_names", state_names))
        spec = _labelled(
            _spec(state_size, action_low, action_high, period_sec),
            state_names=state_names,
            state_units=state_units,
            action_names=action_names,
            action_units=action_units,
        )
        self._plant = _Relay(spec)
        resolved = resolve({"plant": "gym", "other_teachers": (), **_UNLIMITED, **settings})
        self._problem = make_problem(resolved, lambda _: self._plant, teacher)
        self._problem.make_teacher()  # so that a bad one is refused before anything is written
        self._checkpoints = Checkpoints(self._problem)
        self._resources = ExitStack()
        if resolved.out or resolved.resume:
            self._folder, self._checkpoint = self._resources.enter_context(open_run(self._problem))
            self._resources.callback(close_run, resolved, self._folder)
            self._page = LivePage(self._folder)
        else:
            self._checkpoint = starting_point(self._problem)
        # The caller says when an episode ends.
        self._simulation = Simulation(self._plant, resolved.changed(steps=_UNLIMITED["steps"]))
        self._pilot = Pilot(self._problem, self._checkpoints.policy(self._checkpoint))
        self.events: list[Entry] = []
        """Each event since this learner was made, as (episode, event). They are also logged."""
        self._tell(() if self._checkpoint.episode else self._checkpoint.journal)
        self._within: list[Event] = []  # told of, and not yet in the checkpoint
        self._running = False
        self._interrupted = False  # whether a call raised since the last action was given

    def start(self, state: ArrayLike) -> Array:
        """Begin an episode, and give the action for its first state."""
        if is_finished(self._problem.settings, self._checkpoint.rows):
            raise RunError("the run is over: it has reached episodes or max_failures")
        self._plant.outcome = (state, 0.0, False, False, {})
        self._pilot.tracker.swap(self._checkpoints.policy(self._checkpoint))
        return self._act(self._simulation.start(self._checkpoint.episode + 1))

    def step(self, state: ArrayLike, reward: float, *, override: ArrayLike | None = None) -> Array:
        """Take what the last action, or the `override` that replaced it, led to. Give the next."""
        return self._act(self._observe((state, reward, False, False, {}), override))

    def finish(
        self, state: ArrayLike, reward: float, *, failed: bool, override: ArrayLike | None = None
    ) -> Row:
        """Take what the episode's last action led to, and learn."""
        record = self._pilot.finish(self._observe((state, reward, failed, True, {}), override))
        self._running = False
        result, within, self._within = self._simulation.result(), self._within, []
        told = len(self._checkpoint.journal) + len(within)
        self._checkpoint = self._checkpoints.after(self._checkpoint, result, record, within)
        self._tell(self._checkpoint.journal[told:])
        if self._problem.settings.out or self._problem.settings.resume:
            keep(self._checkpoints, self._folder, self._checkpoint)
            self._page.update()
        return self._checkpoint.last_row

    def rate(self, rating: int) -> None:
        """Take a person's "good" (1) or "bad" (-1), as soon as it is given."""
        if self._problem.settings.rating == "none":
            raise InputError("rate needs a learner with rating='alone' or rating='added'")
        if not is_rating(rating):
            raise InputError(f"a rating is 1 for good or -1 for bad, not {rating!r}")
        self._simulation.ratings.hear(rating)

    def close(self) -> None:
        """Write the report, and let go of the run folder."""
        self._resources.close()

    def _observe(self, outcome: _Outcome, override: ArrayLike | None) -> Observation:
        if not self._running:
            raise RunError("no episode is under way: call start(state) first")
        after_gap, self._interrupted = self._interrupted, True
        action, source = self._chosen
        if override is not None:
            action = plausible_vector("override", override, self._plant.spec.action_names)
            source = Source.HUMAN
        self._plant.outcome = outcome
        observation = self._simulation.step(action, source)
        observation.valid = not after_gap
        return observation

    def _tell(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.events.append(entry)
            _LOGGER.log(logging.WARNING if entry.event.is_warning else logging.INFO, "%s", entry)

    def _act(self, observation: Observation) -> Array:
        self._chosen = self._pilot.act(observation)
        self._running, self._interrupted = True, False
        if self._pilot.tracker.events:
            news = self._pilot.news()
            self._within += news
            self._tell(Entry(observation.episode, event) for event in news)
        return self._chosen[0].copy()


class _Relay:
    """Plays the plant, by repeating what the user has just told us."""

    carry = EMPTY
    outcome: _Outcome

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def reset(self, *, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        return self.outcome[0], {}

    def step(self, action: ArrayLike) -> _Outcome:
        return self.outcome


def _labelled(spec: Spec, **labels: Sequence[str] | None) -> Spec:
    given: dict[str, Any] = {k: _texts(k, x) for k, x in labels.items() if x is not None}
    for name, texts in given.items():
        if len(texts) != (size := len(getattr(spec, name))):
            raise InputError(f"{name} has {len(texts)} entries, and must have {size}")
        if name.endswith("names") and len(set(texts) - {""}) < size:
            raise InputError(f"{name} must differ from each other and not be empty: {texts}")
    return replace(spec, **given)


def _texts(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, Sequence | np.ndarray) and not isinstance(value, str):
        texts = tuple(str(text) for text in value if isinstance(text, str))
        if len(texts) == len(value):
            return texts
    raise InputError(f"{name} must be a list of strings, not {value!r}")


def _spec(state_size: int | None, low: ArrayLike, high: ArrayLike, period_sec: float) -> Spec:
    try:
        low, high = np.ravel(low).astype(float), np.ravel(high).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"action_low and action_high must be numbers: {error}") from None
    if len(low) != len(high) or not len(low):
        raise InputError(
            f"action_low has {len(low)} entries and action_high {len(high)}: "
            "give both one for each action"
        )
    for index in np.flatnonzero(~((low < high) & np.isfinite(low) & np.isfinite(high))):
        raise InputError(
            f"action {index} needs finite bounds, with action_low below action_high, "
            f"not {low[index]:g} and {high[index]:g}"
        )
    if not isinstance(state_size, Integral) or state_size < 1:
        raise InputError(f"state_size must be a whole number above 0, not {state_size!r}")
    if not isinstance(period_sec, Real) or not 0 < period_sec < np.inf:
        raise InputError(f"period_sec must be a number above 0, not {period_sec!r}")
    return Spec.numbered(state_size, low.tolist(), high.tolist(), period_sec)
