"""The start of a run that is given the correction of an earlier one."""

from dataclasses import replace
from typing import cast

from prsrl_ros.errors import InputError
from prsrl_ros.learning.guided.audition import Audition
from prsrl_ros.learning.guided.correction import Correction, GuidedPolicy
from prsrl_ros.learning.guided.transfer import Carried
from prsrl_ros.learning.policy import Knowledge
from prsrl_ros.learning.supervisor.events import CARRIED, WATCHING, Event
from prsrl_ros.learning.supervisor.standing import Supervised
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.checkpoint import Checkpoint, knowledge_of, read_checkpoint
from prsrl_ros.runs.diagnosis import guided_part, standing_of
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.transfer_map import conversion
from prsrl_ros.spec import Spec


def transferred(problem: Problem, first: Checkpoint) -> Checkpoint:
    """The `first` checkpoint, with the correction of the run that `transfer` names.

    Only that run's checkpoint is read, and only now: its plant and its code are not needed.
    """
    if problem.task.teachers > 1:
        raise InputError("transfer needs a run with one teacher, whose advice is to be corrected")
    folder = RunFolder.named(problem.settings.transfer)
    try:
        carried, account = _carried(folder, problem)
    except InputError as error:
        raise InputError(f"cannot transfer from {folder.path}: {error}") from error
    start = cast(Supervised, first.knowledge)
    first = replace(first, knowledge=Audition(start.own, start.standing, carried), journal=())
    watching = Event(WATCHING, "the teacher drives first, as that has proved nothing here")
    return first.told([Event(CARRIED, account), watching])


def _carried(folder: RunFolder, problem: Problem) -> tuple[Carried, str]:
    """What is carried, and the same in words."""
    tree = read_checkpoint(folder.checkpoint)
    if tree["method"] != "guided":
        raise InputError(f"it is of method {tree['method']}, and only guided learns a correction")
    if tree["format"] == 1:
        raise InputError(
            "it is of format 1, which holds no correction: resume it until it has learned one"
        )
    converted, differences = conversion(
        Spec.from_plain(tree["spec"]), problem.spec, problem.settings.transfer_map
    )
    knowledge = knowledge_of(folder.checkpoint, tree, problem)
    guided, proved = guided_part(knowledge), _proved(knowledge)
    if guided is None or not (correction := proved or guided.kept).bound.any():
        raise InputError("it has not learned a correction yet")
    carried = Carried.of(correction, guided.log, converted)
    account = f"the correction that {folder.path} {'proved' if proved else 'last kept'}"
    return carried, f"{account} ({differences})" if differences else account


def _proved(knowledge: Knowledge) -> Correction | None:
    """The deployed correction, unless the plant has changed since its proof."""
    standing = standing_of(knowledge)
    if not (standing and standing.deployed) or standing.stale:
        return None
    policy = getattr(standing.deployed.policy, "own", standing.deployed.policy)
    return policy.correction if isinstance(policy, GuidedPolicy) else None
