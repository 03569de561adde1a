"""What every run does before its first episode and after its last, with ROS or without."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.learning.methods import make_actor
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.checkpoint import Checkpoint, Checkpoints, journal_of, read_checkpoint
from prsrl_ros.runs.claim import Claim
from prsrl_ros.runs.episode_log import Row, count_failures, write_rows
from prsrl_ros.runs.folder import RunFolder, is_finished, too_many_failures
from prsrl_ros.runs.interrupts import uninterrupted
from prsrl_ros.runs.journal import write_events
from prsrl_ros.runs.summary import summarise
from prsrl_ros.runs.transfer import transferred
from prsrl_ros.settings import Settings
from prsrl_ros.settings.files import parameter_file
from prsrl_ros.settings.kept_code import code_copies


def starting_point(problem: Problem) -> Checkpoint:
    """The checkpoint from which the settings say to start. Nothing is written."""
    settings = problem.settings
    checkpoints = Checkpoints(problem)
    if settings.resume:
        folder = RunFolder.named(settings.resume)
        return _resumed(settings, folder, checkpoints.load(folder.checkpoint))
    if settings.deploy:
        saved = checkpoints.load(RunFolder.named(settings.deploy).checkpoint)
        return checkpoints.first(saved.knowledge)
    first = _seeded(problem, checkpoints) if settings.recordings else checkpoints.first()
    return transferred(problem, first) if settings.transfer else first


def _seeded(problem: Problem, checkpoints: Checkpoints) -> Checkpoint:
    from prsrl_ros.runs.recordings import read_recordings  # which a launcher seldom needs

    seeded = checkpoints.seeded(read_recordings(problem))
    if not len(checkpoints.policy(seeded)):
        raise InputError(
            f"method {problem.settings.method} learned nothing from the recordings: "
            "it needs enough of the teacher's steps, "
            "within the soft limits and in episodes that did not fail"
        )
    return seeded


def _resumed(settings: Settings, folder: RunFolder, checkpoint: Checkpoint) -> Checkpoint:
    rows = folder.rows()
    unlearned = [row for row in rows if row.episode > checkpoint.episode]
    # In real time the log goes on while the case base is down. In lockstep it never leads.
    if unlearned and not settings.realtime:
        raise InputError(
            f"{folder.checkpoint} ends at episode {checkpoint.episode}, and the log at "
            f"{rows[-1].episode}: to go on from that checkpoint, delete {folder.log}"
        )
    if is_finished(settings, rows):
        raise InputError(
            f"{folder.path} is finished, with {rows[-1].episode} episodes and "
            f"{count_failures(rows)} failures: raise episodes or max_failures"
        )
    return checkpoint.logged(unlearned)


@contextmanager
def claim_run(problem: Problem) -> Iterator[tuple[Claim, Checkpoint]]:
    """Check the settings, then lay out the run's folder and hold it."""
    make_actor(problem.settings, problem.task)
    # The caller gets the only reference, or the first case base would last as long as the run.
    starts = [starting_point(problem)]
    claim, logged = Claim(problem.settings), len(starts[0].log)
    with claim.folder.locked():
        try:
            _lay_out(problem, claim.folder, starts[0])
            yield claim, starts.pop()
        except InputError:
            if len(claim.folder.rows()) <= logged:
                claim.withdraw()
            raise


@contextmanager
def open_run(problem: Problem) -> Iterator[tuple[RunFolder, Checkpoint]]:
    with ExitStack() as stack:
        claim, *start = stack.enter_context(claim_run(problem))
        yield claim.folder, start.pop()


def _lay_out(problem: Problem, folder: RunFolder, checkpoint: Checkpoint) -> None:
    write_rows(folder.log, checkpoint.rows)
    Checkpoints(problem).save(folder.checkpoint, checkpoint)
    for copy, file in code_copies(problem.settings, folder.path).items():
        if copy.resolve() != file.resolve() and not copy.parent.is_symlink():
            with suppress(OSError):  # which writing into it will report
                copy.parent.mkdir()
            with replacing(copy) as stream:
                stream.write(file.read_bytes())
    with replacing(folder.settings) as stream:
        stream.write(parameter_file(problem.settings.changed(out=folder.path)).encode())


@uninterrupted()
def close_run(settings: Settings, folder: RunFolder) -> str:
    """Finish the folder of a run that ended or was stopped, and give its summary."""
    from prsrl_ros.runs.report import write_report  # 4 MB, which a launcher would hold all along
    from prsrl_ros.runs.report.verdict import verdict_on

    try:
        _complete_log(folder)
        (run,) = write_report([folder.path], folder.report)
        verdict, report = verdict_on(run).sentences, f"Report: {folder.report}"
    except (InputError, RunError) as error:  # which must not hide why the run stopped
        verdict, report = [], f"No report: {error}"
    summary = summarise(settings, folder.rows())
    return "\n".join([summary, *verdict, f"Saved in {folder.path}", report])


def _complete_log(folder: RunFolder) -> None:
    """A run may be stopped between an episode's checkpoint and its lines in the logs."""
    tree = read_checkpoint(folder.checkpoint)
    write_events(folder.events, journal_of(tree))
    saved = tree["log"]
    if len(saved) > len(folder.rows()):
        write_rows(folder.log, [Row.from_numbers(numbers) for numbers in saved.tolist()])


def check_failures(settings: Settings, folder: RunFolder) -> None:
    """A run that stopped at `max_failures` did not succeed."""
    if too_many_failures(settings, folder.rows()):
        raise RunError(f"stopped at max_failures:={settings.max_failures}")
