"""The policy inside the bridge: real processes, behind the real multiplexer."""

import os
import signal
from pathlib import Path

from graph_harness import rows, wait_until
from mock_base import MockBase

from prsrl_interfaces.msg import Command, Decision


def nodes_of(run):
    words = (Path(word).name for command in run.family().values() for word in command[:2])
    return {word.removeprefix("prsrl_") for word in words if word.startswith("prsrl_")}


def test_a_run_learns_in_the_bridge_and_is_deployed_there(lab, probe):
    base, decisions = MockBase(lab, probe), probe.decisions()
    commands = probe.listen(Command, "command")
    base.speed = 0.6
    run = lab.launch("hardware", config="base.yaml", inline=True, armed=True, out="run")
    wait_until(base.is_corrected, "a correction")
    assert nodes_of(run) == {"bridge", "monitor"}
    wait_until(lambda: any(c.source == Decision.LEARNER for c in commands), "its commands")

    assert not probe.set("learner", "theta", 1.0).successful
    assert probe.set("learner", "k", 1e-6).successful
    wait_until(lambda: abs(decisions.all[-1].risk - 0.731) < 1e-3, "a flat sigmoid")
    assert probe.set("learner", "k", 6.0).successful

    bridge = run.node("bridge")
    (worker,) = (p for p, c in run.family().items() if p != bridge and "bridge" in c[1])
    os.kill(worker, signal.SIGKILL)
    cases = int(rows(lab.folder / "run")[-1]["cases"])
    checkpoint = lab.folder / "run" / "checkpoint.npz"
    saved = checkpoint.stat().st_mtime_ns
    wait_until(lambda: checkpoint.stat().st_mtime_ns > saved, "a new worker's checkpoint")
    decisions.until(Decision.LEARNER)
    run.ctrl_c()
    run.wait()
    run.assert_clean_exit()
    log = rows(lab.folder / "run")
    assert [int(row["episode"]) for row in log] == list(range(1, len(log) + 1))
    assert int(log[-1]["cases"]) >= cases > 0

    base.speed = 0.5  # the cases still say 0.6
    settings = {"deploy": "run", "armed": True, "record": True}
    deployed = lab.launch("hardware", **settings, episodes=2, out="deployed")
    deployed.wait_for("[bridge]: armed")
    assert nodes_of(deployed) == {"bridge", "recorder"}  # which has the monitor with it
    deployed.succeeds()
    assert "[monitor]: episode 2/2" in deployed.output
    assert [float(row["learner_share"]) > 0 for row in rows(lab.folder / "deployed")] == [True] * 2
    wait_until(lambda: not base.is_corrected(), "the controller's own messages")
