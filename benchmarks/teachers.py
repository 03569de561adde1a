"""Two controllers, each tuned for half of a conical tank's range: either alone, and both.

python -m benchmarks.teachers tank     # runs what is not on file
python -m benchmarks.teachers          # prints the table
"""

import tempfile
from collections import deque
from collections.abc import Callable

import numpy as np

import prsrl_ros
from benchmarks import ledger

STEPS, EPISODES = 600, 40
EVALUATION = range(10**6, 10**6 + 10)
GAINS = {"gentle": 1.5, "firm": 3.0}
Act = Callable[[np.ndarray, float], np.ndarray]


class Tank:
    """Its area grows tenfold with the level, and the inflow arrives 3 s late. The goal sweeps."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._phase, self._time, self._leak = self._rng.uniform(0, 2 * np.pi), 0, 0.0
        self._level = self._goal
        self._pipe = deque([0.5 * np.sqrt(self._level)] * 3)

    @property
    def _goal(self) -> float:
        return 0.6 + 0.3 * np.sin(self._phase + 2 * np.pi * self._time / STEPS)

    def state(self) -> np.ndarray:
        return np.array([self._level - self._goal + self._rng.normal(0, 2e-4), self._goal])

    def step(self, inflow: float) -> float:
        self._pipe.append(inflow)
        self._leak += -0.02 * self._leak + self._rng.normal(0, 0.004)
        net = self._pipe.popleft() - 0.5 * np.sqrt(self._level) - self._leak
        self._level = max(self._level + net / (50 * self._level**2), 0.05)
        self._time += 1
        return -1e4 * (self._level - self._goal) ** 2


def controller(gain: float) -> Callable[[np.ndarray], list[float]]:
    """Proportional, with the steady outflow as feedforward."""
    return lambda state: [np.clip(0.5 * np.sqrt(state[1]) - gain * state[0], 0, 1)]


def fly(seed: int, pilot: prsrl_ros.Learner | Callable[[np.ndarray], list[float]]) -> float:
    tank, total, learns = Tank(seed), 0.0, isinstance(pilot, prsrl_ros.Learner)
    action = pilot.start(tank.state()) if learns else pilot(tank.state())
    for step in range(1, STEPS + 1):
        total += (reward := tank.step(action[0]))
        if not learns:
            action = pilot(tank.state())
        elif step < STEPS:
            action = pilot.step(tank.state(), reward)
        else:
            pilot.finish(tank.state(), reward, failed=False)
    return total


def learned(names: list[str], seed: int, **settings: object) -> tuple[float, float, int]:
    """The deployed return, the worst episode of learning, and the episode of the choice."""
    teachers = [controller(GAINS[name]) for name in names]
    plant = {"state_names": ["error", "goal"], "action_low": [0], "action_high": [1]}
    with tempfile.TemporaryDirectory() as folder:
        learner = prsrl_ros.Learner(teachers, **plant, seed=seed, out=f"{folder}/run", **settings)
        worst = min(fly(1000 * seed + episode, learner) for episode in range(EPISODES))
        learner.close()
        chosen = [episode for episode, event in learner.events if event.kind == "chosen"]
        deployed = prsrl_ros.Learner(teachers, **plant, deploy=f"{folder}/run")
        return np.mean([fly(each, deployed) for each in EVALUATION]), worst, min(chosen, default=0)


def run(first: str, seed: int) -> dict[str, float]:
    both = sorted(GAINS, key=lambda name: name != first)
    corrected, worst, chosen_in = learned(both, seed)
    return {
        "alone": np.mean([fly(each, controller(GAINS[first])) for each in EVALUATION]),
        "other_alone": np.mean([fly(each, controller(GAINS[both[1]])) for each in EVALUATION]),
        "alone_corrected": learned([first], seed)[0],
        "chosen": learned(both, seed, method="teacher")[0],
        "chosen_corrected": corrected,
        "worst_episode": worst,
        "chosen_in": chosen_in,
    }


SUITES = {"tank": (run, ledger.grid(["gentle"], 5))}


def report() -> None:
    lines = []
    for first, rows in ledger.by_case("teachers_tank", SUITES["tank"]).items():
        columns = {key: [row[key] for row in rows] for key in list(rows[0])[2:]}
        spans = {key: f"{min(x):.0f} to {max(x):.0f}" for key, x in columns.items()}
        lines.append({"first teacher": first} | spans)
    print(ledger.table(lines))


if __name__ == "__main__":
    ledger.main(__doc__, "teachers", SUITES, report)
