"""How often the supervisor deploys a correction that does nothing.

The real supervisor hears made-up episodes whose returns do not depend on who drives.
"""

from typing import NamedTuple

import numpy as np

from prsrl_ros.learning.experience import Episode, Source
from prsrl_ros.learning.supervisor.standing import Turn
from prsrl_ros.learning.supervisor.supervisor import Supervisor

RUNS, EPISODES, STEPS = 100, 200, 8
COSTS = {
    "normal": lambda rng: rng.normal(10, 1),
    "skewed": lambda rng: rng.lognormal(0, 1.2),
    "outliers": lambda rng: rng.normal(10, 0.3) + 40 * (rng.random() < 0.08),
}


class Useless(NamedTuple):
    """An improver that is also its own knowledge."""

    policy: str = "candidate"
    best: str = "kept"

    def initial(self):
        return self

    def update(self, knowledge, *_):
        return knowledge


def false_proofs(kind: str, seed: int) -> dict[str, float]:
    rng, deployed, trials = np.random.default_rng(seed), 0, 0
    supervisor = Supervisor(Useless(), lambda outcomes: outcomes.mean)
    for _ in range(RUNS):
        knowledge = supervisor.initial()
        for _ in range(EPISODES):
            alone = knowledge.standing.turn(learning=True) is Turn.TEACHER
            episode = Episode(
                states=np.zeros((STEPS + 1, 1)),
                actions=np.zeros((STEPS, 1)),
                rewards=np.full(STEPS, -COSTS[kind](rng) / STEPS),
                sources=np.full(STEPS, Source.TEACHER if alone else Source.LEARNER),
                valid=np.ones(STEPS, dtype=bool),
                cases=np.full(STEPS, -1),
                failed=False,
            )
            knowledge = supervisor.update(knowledge, episode, rng)
            if knowledge.standing.deployed:
                deployed += 1
                break
        trials += knowledge.standing.trials
    return {"runs": RUNS, "deployed": deployed, "trials": trials}
