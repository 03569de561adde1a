"""Train on the suite's arm, export the policy, measure the export, and draw before and after.

    python -m benchmarks.before_after runs/arm [--picture docs/images/before_after.png]

A run that is already in the folder is used as it is.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import prsrl_ros
from benchmarks.suite.flying import EVALUATION, flights, learner_on, seeds_of
from benchmarks.suite.plants import Arm
from examples.onnx.run_policy import Policy
from prsrl_ros.runs.export import export
from prsrl_ros.runs.folder import RunFolder

EPISODES = 20
JOINTS = ("pan", "lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
ENTRIES = {
    "error": "rad",
    "speed_error": "rad/s",
    "goal": "rad",
    "goal_speed": "rad/s",
    "goal_acceleration": "rad/s²",
}
LABELS = {
    "state_names": [f"{joint}_{entry}" for entry in ENTRIES for joint in JOINTS],
    "state_units": [unit for unit in ENTRIES.values() for _ in JOINTS],
    "action_names": [f"{joint}_torque" for joint in JOINTS],
    "action_units": ["N m"] * len(JOINTS),
}
TOOL = np.array([0, 0.1, 0])  # the payload, in the last link's frame
BLUE, GREEN, INK = "#3b6fd9", "#0b8a6a", "#182230"


def flight(arm, policy, seed):
    """The return, and the joints' angles and goals (T, 2, 6)."""
    state, total, poses, ended = arm.reset(seed), 0.0, [], False
    while not ended:
        state, reward, _, ended = arm.step(policy(state, arm.advice))
        total += reward
        poses.append([arm.data.qpos.copy(), arm.reference(arm.k)[0]])
    return total, np.array(poses)


def measure(arm, run, exported):
    saved, gaps, times, totals = prsrl_ros.load(run), [], [], []

    def both(state, advice):
        began = time.perf_counter()
        action = exported(state, advice)
        times.append(time.perf_counter() - began)
        gaps.append(np.abs(action - saved.act(state, advice=advice).action).max())
        return action

    for seed in EVALUATION:
        saved.reset()
        exported.reset()
        totals.append(flight(arm, both, seed)[0])
    with learner_on(arm, deploy=run, **LABELS) as learner:
        deployed = flights(arm, learner, EVALUATION)[:, 0].mean()
    teacher = flights(arm, None, EVALUATION)[:, 0].mean()
    print(f"return: teacher {teacher:.4g}, deployed {deployed:.4g}, exported {np.mean(totals):.4g}")
    print(f"largest difference from our action, in {len(gaps)} steps: {max(gaps):.2g} N m")
    median, slow = 1e6 * np.quantile(times, [0.5, 0.99])
    print(f"a step takes {median:.0f} µs (median), {slow:.0f} µs (99th percentile)")


def skeleton(arm, angles):
    """Where the base, each link and the payload are, (8, 3)."""
    arm.belief.qpos[:] = angles
    arm.mj.mj_kinematics(arm.known, arm.belief)
    tool = arm.belief.xpos[-1] + arm.belief.xmat[-1].reshape(3, 3) @ TOOL
    return np.vstack([arm.belief.xpos, tool])


def draw(path, arm, exported):
    exported.reset()
    minutes = EPISODES * arm.steps * arm.dt / 60
    panels = {
        "Before: the arm's own PID": (BLUE, lambda _, advice: advice),
        f"After {minutes:.1f} minutes of learning": (GREEN, exported),
    }
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    columns = figure.subplots(2, 2, sharex="row", sharey="row", height_ratios=(3, 1)).T
    for (title, (colour, policy)), (side, below) in zip(panels.items(), columns, strict=True):
        poses = flight(arm, policy, EVALUATION[0])[1]
        real, goal = (np.array([skeleton(arm, q) for q in poses[:, i]]) for i in range(2))
        miss = 1000 * np.linalg.norm(real[:, -1] - goal[:, -1], axis=1)
        across = np.sign(goal[:, -1, 0].mean())
        side.plot(across * real[-1, :, 0], real[-1, :, 2], "o-", color="#c5ccd6", lw=9, mfc="w")
        side.plot([-0.08, 0.08], [0, 0], color="#98a2b3", lw=8)
        side.plot(across * real[:, -1, 0], real[:, -1, 2], color=colour, lw=3, label="3 kg payload")
        side.plot(across * goal[:, -1, 0], goal[:, -1, 2], "--", color=INK, lw=1, label="its goal")
        side.set_title(f"{title}\n{np.sqrt(np.mean(miss**2)):.1f} mm RMS error", color=colour)
        side.legend(frameon=False, loc="upper left", bbox_to_anchor=(-0.3, 1))
        side.set_aspect("equal")
        side.axis("off")
        below.fill_between(arm.dt * np.arange(len(miss)), miss, color=colour, alpha=0.7)
        below.set(xlabel="seconds, on moves that it has not seen", ylabel="error (mm)")
        below.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--picture", type=Path, help="draw this, and measure nothing")
    arguments, arm = parser.parse_args(), Arm()
    folder, model = RunFolder.named(arguments.run), arguments.run / "policy.onnx"
    if not folder.checkpoint.exists():
        with learner_on(arm, out=folder.path, **LABELS) as learner:
            flights(arm, learner, seeds_of(0, EPISODES))
    export(folder, model)
    if arguments.picture:
        draw(arguments.picture, arm, Policy(model))
    else:
        measure(arm, folder.path, Policy(model))


if __name__ == "__main__":
    main()
