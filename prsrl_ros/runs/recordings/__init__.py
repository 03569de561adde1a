"""Episodes from recordings: our bags, bags of a robot's own topics, and tables."""

from pathlib import Path

from prsrl_ros.errors import InputError
from prsrl_ros.learning.experience import Episode
from prsrl_ros.plants.catalog import Problem
from prsrl_ros.runs.bags.reader import is_bag, open_bag
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.recordings.demonstrations import demonstrated_episodes
from prsrl_ros.runs.recordings.limits import check_size
from prsrl_ros.runs.recordings.robot_bag import mapped_episodes
from prsrl_ros.runs.recordings.run_bag import RunBag

_TABLES = (".csv", ".tsv", ".txt")


def read_recordings(problem: Problem) -> list[Episode]:
    """The episodes of all the `recordings`, in the order given."""
    episodes: list[Episode] = []
    for name in problem.settings.recordings:
        path = Path(name).expanduser()
        usable = [episode for episode in _read(path, problem) if episode.valid.any()]
        if not usable:
            raise InputError(f"{path} holds no finished episode with a usable step")
        episodes += usable
        check_size(path, sum(map(len, episodes)), problem.spec)
    return episodes


def _read(path: Path, problem: Problem) -> list[Episode]:
    if not path.exists():
        raise InputError(f"the recording {path} does not exist")
    if path.suffix.lower() in _TABLES:
        return demonstrated_episodes(path, problem)
    bags = [path] if is_bag(path) else RunFolder(path).bags()
    if not bags:
        raise InputError(f"{path} is not a bag, a run made with record:=true, or a .csv file")
    episodes = []
    for each in bags:
        with open_bag(each) as bag:
            run = RunBag.find(bag)
            episodes += run.episodes_for(problem) if run else mapped_episodes(bag, problem)
    return episodes
