from types import SimpleNamespace

import numpy as np
import pytest

from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.rating.supervisor import RatedSupervisor
from prsrl_ros.learning.supervisor.standing import Turn

OWN = SimpleNamespace(policy="candidate", best="kept")
IDLE = SimpleNamespace(initial=lambda: OWN, update=lambda *_: OWN)


def run(presses, episodes, start=None, learning=True, failed=False):
    """`presses(number, ours)` gives an episode's goods and bads. Gives the turns, and the end."""
    supervisor = RatedSupervisor(IDLE, lambda outcomes: outcomes.mean, learning=learning)
    knowledge, turns = supervisor.resumed(start or supervisor.initial()), []
    for number in range(episodes):
        turns.append(knowledge.standing.turn(learning=learning))
        ours = turns[-1] is not Turn.TEACHER
        good, bad = presses(number, ours)
        episode = Episode(
            states=np.zeros((41, 1)),
            actions=np.zeros((40, 1)),
            rewards=np.zeros(40),
            sources=np.full(40, Source.LEARNER if ours else Source.TEACHER),
            valid=np.ones(40, dtype=bool),
            cases=np.full(40, -1),
            failed=failed,
            ratings=np.repeat([1.0, -1.0, 0.0], [good, bad, 40 - good - bad]),
        )
        knowledge = supervisor.update(knowledge, episode, None)
    return turns, knowledge


def pleased(number, ours):
    return (18, 1 + number % 2) if ours else (4 + number % 3, 15)


@pytest.mark.parametrize(
    "presses",
    [
        lambda number, ours: (0, 0) if ours else (2, 15 + number % 3),
        lambda number, ours: (0, 3 + number % 2) if ours else (0, 30 + number % 3),
        lambda number, ours: (30 + number % 3, 0) if ours else (3 + number % 2, 0),
    ],
    ids=["silence", "fewer bads", "more goods"],
)
def test_how_often_a_person_presses_proves_nothing(presses):
    assert not run(presses, 30)[1].standing.deployed


def test_the_teacher_drives_from_when_the_ratings_stop_until_they_come_again():
    turns, _ = run(lambda n, ours: (0, 0) if 4 <= n < 10 else pleased(n, ours), 12)
    assert turns[3:] == [Turn.CANDIDATE] * 2 + [Turn.TEACHER] * 6 + [Turn.CANDIDATE]


def test_a_proved_policy_needs_no_ratings_and_is_handed_back_if_it_fails():
    _, proved = run(pleased, 16)
    turns, later = run(lambda *_: (0, 0), 5, proved, learning=False)
    assert set(turns) == {Turn.DEPLOYED}
    assert not run(lambda *_: (0, 0), 1, later, learning=False, failed=True)[1].standing.deployed
