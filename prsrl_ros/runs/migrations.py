"""From the checkpoints of earlier formats to the present one. It works on plain data alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prsrl_ros.learning.task import Task
from prsrl_ros.runs.schema import KIND

Node = dict[str, Any]


def migrated(saved: Node, task: Task) -> Node:
    """The knowledge of a checkpoint that `read_checkpoint` gave, as `schema.py` has it."""
    return saved["knowledge"] if saved["format"] > 1 else _from_1(saved, task)


def _tag(kind: str, node: Node, **fields: Any) -> Node:
    return {KIND: kind} | node | fields


def _from_1(saved: Node, task: Task) -> Node:
    """Format 1 had no tags, no supervisor, and another guided method."""
    old, standing = saved["knowledge"], None
    own = old["own"] if "estimates" in old else old
    if saved["method"] == "guided":
        own, standing = _unlearned(task), _standing(own, saved["log"], task)
    elif saved["method"] == "evolution":
        own = _population(own)
    else:
        own = _case_knowledge(own)
    if "estimates" in old:
        own = _tag("watched", {}, own=own, estimates=_estimates(old["estimates"]))
    return _tag("supervised", {}, own=own, standing=standing) if standing else own


def _case_knowledge(old: Node) -> Node:
    policy = _tag("case_policy", old["policy"], cases=_tag("case_base", old["policy"]["cases"]))
    return _tag("case_knowledge", old, policy=policy)


def _episodes(old: list[Node]) -> list[Node]:
    added = {"advice": np.empty(0), "noise": np.empty(0), "withdrawals": 0}
    added |= {"ratings": np.empty(0), "teachers": None}
    return [_tag("episode", one | added, after_reset=False, changed=False) for one in old]


def _population(old: Node) -> Node:
    groups = {
        name: [
            _tag("individual", one, network=_tag("network", one["network"])) for one in old[name]
        ]
        for name in ("waiting", "ranked")
    }
    known, watched = _case_knowledge(old["known"]), _episodes(old["watched"])
    return _tag("population", old | groups, known=known, watched=watched)


def _estimates(old: Node) -> Node:
    cells = _tag("cells", old["cells"], centres=_tag("case_base", old["cells"]["centres"]))
    fits = [_tag("linear_fit", fit) for fit in old["forecast"]["changes"]]
    forecast = _tag("forecast", {}, changes=fits)
    return _tag("estimates", old, cells=cells, forecast=forecast, recent=_episodes(old["recent"]))


def _unlearned(task: Task) -> Node:
    """The old log lacks the advice, so a resumed run begins its correction by watching."""
    n, m = task.state_size, task.action_size
    nothing, zeros = np.empty(0), np.zeros(m)
    flags = dict.fromkeys(("valid", "starts", "alone", "safe", "recorded", "stale"), nothing > 0)
    steps = {"frames": np.empty((0, n + 2 * m)), "rewards": nothing, "draws": np.empty((0, m))}
    cases = {"states": np.empty((0, n + m)), "actions": np.empty((0, 0)), "scales": np.ones(n + m)}
    cases = _tag("case_base", cases, values=nothing, uses=nothing)
    gains = np.zeros((1, n + 2 * m, m))
    zero = _tag("correction", dict.fromkeys(("offset", "start", "bound"), zeros), gains=gains)
    return _tag(
        "guided",
        {"candidate": zero, "kept": zero, "radius": math.inf},
        log=_tag("log", steps | flags, episodes=np.empty(0, dtype=np.int64)),
        known=_tag("known", {}, cases=cases, slopes=np.zeros((n, m)), theta=1.0),
        **dict.fromkeys(("noise", "findings", "boost")),
    )


def _standing(old: Node, rows: NDArray[Any], task: Task) -> Node:
    """The old policy stays deployed until a correction has proved itself, and is no worse."""
    controller = old["verified"] if old["proven"] else old["candidate"]["controller"]
    policy = _tag(
        "imitation_policy",
        controller["regions"] | {name: controller[name] for name in ("gains", "rest")},
        cases=_tag("case_base", old["candidate"]["cases"]),
        theta=old["candidate"]["theta"],
        imitation=controller["teacher"],
        deferred=np.maximum(controller["deferred"], not old["proven"]),
        soft_low=task.soft_limits.low,
        soft_high=task.soft_limits.high,
    )
    rewards = old["log"]["rewards"][old["log"]["valid"]]
    common = {
        "steps": int(rows[:, 2].max(initial=1)),
        "best_reward": float(rewards.max(initial=0)),
        "worst_reward": float(rewards.min(initial=0)),
        "restlessness": math.inf,
        "first_reward": 0.0,
        "jumps": np.zeros(task.state_size),
        "curve": np.empty((2, 0)),
    }

    def outcomes(who: str, share: float) -> list[Node]:
        totals = old["results"][who]["values"][-4:].tolist() if old["proven"] else []
        return [_tag("outcome", common, total=x, failed=False, share=share) for x in totals]

    return _tag(
        "standing",
        {name: [] for name in ("teacher", "kept", "tried", "motion", "events")},
        hearsay=outcomes("teacher", 0.0),
        deployed=_tag(
            "tested", {}, policy=policy, record=outcomes("learner", 1.0), explores_first=False
        ),
        trial=None,
        balance=None,
        stale=False,
        **dict.fromkeys(("doubt", "tries", "trials", "drops", "restarts", "debt"), 0),
    )
