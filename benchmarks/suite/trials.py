"""What is measured on the suite. Each function is one run, and gives one row."""

import tempfile
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.suite.flying import EVALUATION, flights, fly, learner_on, measure, seeds_of
from benchmarks.suite.held_out import HELD_OUT
from benchmarks.suite.plants import PLANTS, Arm, Plant
from benchmarks.suite.wide import peak_mb
from prsrl_ros.learning import gates, handover
from prsrl_ros.learning.guided import constants, improvement
from prsrl_ros.learning.supervisor import guard, supervisor
from prsrl_ros.learning.supervisor.events import PLANT_CHANGED

Row = dict[str, Any]
SLOW_TO_PROVE = ("push", "drawer", "lander")


def learning(name: str, seed: int) -> Row:
    return measure((PLANTS | HELD_OUT)[name](), 100 if name in SLOW_TO_PROVE else 30, seed)


def long_run(name: str, seed: int) -> Row:
    """300 episodes of learning. The growth is that of the process's peak after the 100th."""
    plant = PLANTS[name]()
    with learner_on(plant, seed=seed) as learner:
        first, peak = flights(plant, learner, seeds_of(seed, 100)), peak_mb()
        later = np.vstack([first[30:], flights(plant, learner, seeds_of(seed, 200, 100))])
    teacher = flights(plant, None, seeds_of(seed, 30))[:, 0].mean()
    return {
        "teacher": teacher,
        "median": np.median(later[:, 0]),
        "worst": later[:, 0].min(),
        "as_bad_as_teacher": (later[:, 0] <= teacher).sum(),
        "failures": later[:, 1].sum(),
        "growth_mb": peak_mb() - peak,
    }


class WeakArm(Arm):
    """Its shoulder has lost 40% of its strength."""

    def move(self, torque):
        return super().move(torque * [1, 0.6, 1, 1, 1, 1])


CHANGES: dict[str, Callable[[], Plant]] = {
    "empty": lambda: Arm(payload=0.0),
    "heavy": lambda: Arm(payload=6.0),
    "weak": WeakArm,
}


def change(_: str, seed: int) -> Row:
    """Learn on the arm; then deploy on it unchanged, and deploy and learn after each change."""
    arm, row = Arm(), {}
    with tempfile.TemporaryDirectory() as folder:
        run = f"{folder}/run"
        with learner_on(arm, seed=seed, out=run) as learner:
            row["former"] = np.median(flights(arm, learner, seeds_of(seed, 30))[-5:, 0])
        with learner_on(arm, deploy=run) as learner:
            flights(arm, learner, range(10**6, 10**6 + 500))
        row["false_warnings"] = sum(event.is_warning for _, event in learner.events)
        for name, make in CHANGES.items():
            plant = make()
            with learner_on(plant, deploy=run) as learner:
                row[f"{name}_deployed"] = flights(plant, learner, EVALUATION)[:, 0].mean()
            steps = [
                (episode - 1) * plant.steps + event.step
                for episode, event in learner.events
                if event.kind == PLANT_CHANGED
            ]
            row[f"{name}_warned_sec"] = plant.dt * min(steps, default=np.inf)
            row[f"{name}_teacher"] = flights(plant, None, EVALUATION)[:, 0].mean()
            with learner_on(plant, resume=run, out=f"{folder}/{name}") as learner:
                row[f"{name}_fifth"] = flights(plant, learner, seeds_of(seed, 5, 30))[-1, 0]
    return row


ABLATIONS: dict[str, Callable[[], Any]] = {
    "nothing": lambda: patch.object(constants, "MEMBERS", constants.MEMBERS),
    "gate": lambda: patch.object(gates, "sigmoid_risk", lambda *_, **__: 0.0),
    "hold": lambda: patch.object(handover, "FIRST_HOLD", 0),
    "fade in": lambda: patch.object(constants, "FADE_STEPS", 1),
    "fade out": lambda: patch.object(handover, "FADE_STEPS", 0),
    "fence": lambda: patch.object(constants, "FENCE_PRICE", 0.0),
    "withdrawal": lambda: patch.object(guard.Guard, "_weigh", lambda *_: None),
    "shake": lambda: patch.object(guard.Guard, "_listen", lambda *_: None),
    "dropping": lambda: patch.object(supervisor, "_fell_behind", lambda *_: False),
    "bound": lambda: patch.object(constants, "HEADROOM", 1e6),
    "trust region": lambda: patch.multiple(constants, STATE_RADIUS=1e3, LEAST_STEP_UNIT=10.0),
    "rehearsal": lambda: patch.object(improvement, "rehearsed", lambda *_: 1.0),
    "ensemble": lambda: patch.multiple(constants, STRENGTHS=(1.0,) * 4, EXTREME=0.0),
}


def ablation(case: str, seed: int) -> Row:
    """`case` is PLANT/MECHANISM: a run of 16 episodes without that mechanism."""
    name, _, mechanism = case.partition("/")
    with ABLATIONS[mechanism]():
        return measure(PLANTS[name](), 16, seed)


def update_time(name: str, seed: int) -> Row:
    """The slowest of 24 episodes' updates, in CPU time."""
    plant, seconds = PLANTS[name](), []
    with learner_on(plant, seed=seed) as learner:
        finish = learner.finish

        def timed(*arguments: Any, **keywords: Any) -> Any:
            began = time.process_time()
            row = finish(*arguments, **keywords)
            seconds.append(time.process_time() - began)
            return row

        with patch.object(learner, "finish", timed):
            for episode in seeds_of(seed, 24):
                fly(plant, learner, episode)
    return {"slowest_sec": max(seconds[1:]), "median_sec": np.median(seconds[3:])}
