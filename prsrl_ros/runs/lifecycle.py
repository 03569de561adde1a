"""What every run does before its first episode and after its last, with ROS or without."""

from collections.abc import Iterator
from contextlib import contextmanager

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.checkpoint import Checkpoint, Checkpoints
from prsrl_ros.runs.episode_log import count_failures, write_rows
from prsrl_ros.runs.folder import RunFolder, is_finished, too_many_failures
from prsrl_ros.runs.summary import summarise
from prsrl_ros.settings import Settings
from prsrl_ros.settings.files import parameter_file


def starting_point(problem: Problem) -> Checkpoint:
    """The checkpoint from which the settings say to start. Nothing is written."""
    settings = problem.settings
    checkpoints = Checkpoints(problem)
    if settings.resume:
        folder = RunFolder.named(settings.resume)
        checkpoint = checkpoints.load(folder.checkpoint)
        # In real time the log goes on while the case base is down.
        checkpoint = checkpoint.logged([r for r in folder.rows() if r.episode > checkpoint.episode])
        if is_finished(settings, checkpoint.rows):
            raise InputError(
                f"{folder.path} is finished, with {checkpoint.episode} episodes and "
                f"{count_failures(checkpoint.rows)} failures: raise episodes or max_failures"
            )
        return checkpoint
    if settings.deploy:
        saved = checkpoints.load(RunFolder.named(settings.deploy).checkpoint)
        return checkpoints.first(saved.knowledge)
    return checkpoints.first()


@contextmanager
def open_run(problem: Problem) -> Iterator[tuple[RunFolder, Checkpoint]]:
    """Check the settings, then lay out the run's folder and hold it."""
    make_actor(problem.settings, problem.task)
    checkpoint = starting_point(problem)
    folder = RunFolder.claim(problem.settings)
    with folder.locked():
        Checkpoints(problem).save(folder.checkpoint, checkpoint)
        write_rows(folder.log, checkpoint.rows)
        with replacing(folder.settings) as stream:
            stream.write(parameter_file(problem.settings.changed(out=folder.path)).encode())
        yield folder, checkpoint


def close_run(settings: Settings, folder: RunFolder) -> str:
    """Finish the folder of a run that ended or was stopped, and give its summary."""
    return f"{summarise(settings, folder.rows())}\nSaved in {folder.path}"


def check_failures(settings: Settings, folder: RunFolder) -> None:
    """A run that stopped at `max_failures` did not succeed."""
    if too_many_failures(settings, folder.rows()):
        raise RunError(f"stopped at max_failures:={settings.max_failures}")
