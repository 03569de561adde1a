"""The whole loop in one process. It drives the same objects as the nodes do."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import EMPTY, Array, Episode, Observation, Source
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.learning.policy import Policy
from prsrl_ros.learning.supervisor.events import Event
from prsrl_ros.learning.tracker import Tracker
from prsrl_ros.plants.catalog import Problem, make_problem
from prsrl_ros.plants.simulation import Simulation
from prsrl_ros.runs.checkpoint import Checkpoint, Checkpoints
from prsrl_ros.runs.episode_log import Row, append_row, count_failures
from prsrl_ros.runs.folder import RunFolder, is_finished
from prsrl_ros.runs.lifecycle import check_failures, close_run, open_run
from prsrl_ros.runs.live_page import LivePage
from prsrl_ros.runs.summary import progress_line
from prsrl_ros.settings import Settings
from prsrl_ros.settings.rating import require_rater
from prsrl_ros.settings.resolve import for_evaluation


class Pilot:
    """The learner, the case base and the teacher, with calls in the place of messages."""

    def __init__(self, problem: Problem, policy: Policy) -> None:
        self._teachers = problem.make_teacher()
        self._actor = make_actor(problem.settings, problem.task)
        self.tracker = Tracker(problem.task, policy)

    def act(self, observation: Observation) -> tuple[Array, Source]:
        self._teachers.advise([observation])
        choice = self._actor.choose(observation, self.tracker.suggest(observation))
        return choice.with_advice(observation.advice), choice.source

    def fly(self, simulation: Simulation, episode: int, carry: Array = EMPTY) -> Episode:
        observation = simulation.start(episode, carry)
        while not observation.ending:
            observation = simulation.step(*self.act(observation))
        return self.finish(observation)

    def news(self) -> list[Event]:
        """What the supervisor has found within episodes, since the last call."""
        events = self.tracker.events.copy()
        self.tracker.events.clear()
        return events

    def finish(self, last: Observation) -> Episode:
        self.tracker.suggest(last)
        return self.tracker.record()


def episodes(problem: Problem, start: Checkpoint | None = None) -> Iterator[Checkpoint]:
    """Fly and learn, giving the checkpoint after each episode. Nothing is written."""
    settings = problem.settings
    checkpoints = Checkpoints(problem)
    checkpoint = start or checkpoints.first()
    del start  # or its case base would stay in memory for the whole run
    simulation = Simulation(problem.make_plant(), settings)
    pilot = Pilot(problem, checkpoints.policy(checkpoint))
    rows = checkpoint.rows
    while not is_finished(settings, rows):
        record = pilot.fly(simulation, checkpoint.episode + 1, checkpoint.carry)
        checkpoint = checkpoints.after(checkpoint, simulation.result(), record, pilot.news())
        pilot.tracker.swap(checkpoints.policy(checkpoint))
        rows.append(checkpoint.last_row)
        yield checkpoint
        checkpoint = replace(checkpoint, flight=None)  # which holds the whole previous base


def train(settings: Settings, say: Callable[[str], object] = lambda _: None) -> RunFolder:
    """Make or resume a run in its folder, telling `say` of the progress."""
    problem = in_process(settings)
    checkpoints = Checkpoints(problem)
    with open_run(problem) as (folder, start):
        failures, told, page = count_failures(start.rows), len(start.journal), LivePage(folder)
        try:
            for entry in () if start.episode else start.journal:
                say(str(entry))
            flights = episodes(problem, start)
            del start
            for checkpoint in flights:
                keep(checkpoints, folder, checkpoint)
                failures += checkpoint.last_row.failed
                say(progress_line(settings, checkpoint.last_row, failures))
                for entry in checkpoint.journal[told:]:
                    say(str(entry))
                told = len(checkpoint.journal)
                page.update()
                del checkpoint  # or its flight would stay in memory through the next update
        finally:
            say(close_run(problem.settings, folder))
    check_failures(settings, folder)
    return folder


def keep(checkpoints: Checkpoints, folder: RunFolder, checkpoint: Checkpoint) -> None:
    """Save the episode that was just finished."""
    checkpoints.save(folder.checkpoint, checkpoint)
    append_row(folder.log, checkpoint.last_row, checkpoint.note)


def evaluate(run: str | Path, **settings: object) -> list[Row]:
    """Fly a saved run's best policy with exploration off and the gate on. Nothing is written."""
    problem = in_process(for_evaluation(run, settings))
    saved = Checkpoints(problem).load(RunFolder.named(run).checkpoint)
    return evaluate_checkpoint(problem, saved)


def evaluate_checkpoint(problem: Problem, checkpoint: Checkpoint, **changes: object) -> list[Row]:
    """The same for a checkpoint in memory, with `changes` to the settings."""
    problem = problem.changed(deploy=problem.settings.deploy or "memory", **changes)
    start = Checkpoints(problem).first(checkpoint.knowledge)
    return [after.last_row for after in episodes(problem, start)]


def in_process(settings: Settings) -> Problem:
    """The problem for a run without ROS, checked before anything is written."""
    if settings.plant == "hardware":
        raise InputError("hardware needs the ROS graph: use 'prsrl launch hardware'")
    require_rater(settings)
    problem = make_problem(settings.changed(realtime=False, record=False))
    problem.make_teacher()
    return problem
