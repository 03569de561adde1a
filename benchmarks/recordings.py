"""What recording costs, and what a kill costs.

python benchmarks/recordings.py throughput    # on an idle machine; under two minutes
python benchmarks/recordings.py kills         # 50 times SIGKILL; about ten minutes
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

from graph_harness import Lab, rows, wait_until
from recorded_runs import assert_bag_matches_log, kill, saved_episode, trained

from prsrl_ros.runs.bags.reader import open_bag

NODES = ("plant", "teacher", "case_base", "learner", "monitor", "recorder")


def throughput(lab: Lab, count: int = 3) -> None:
    """Pairs of runs without and with the recorder. The method is one that learns in no time."""
    pairs = []
    for pair in range(count):
        order = (False, True) if pair % 2 else (True, False)
        rates = {record: _steps_a_second(lab, f"run-{pair}-{record}", record) for record in order}
        pairs.append((rates[False], rates[True]))
    without, recorded = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    cost = statistics.median(1 - b / a for a, b in pairs)
    print(f"medians: {without:,.0f} and {recorded:,.0f} steps/s; recording costs {cost:.1%}")


def _steps_a_second(lab: Lab, out: str, record: bool, timed: int = 8, steps: int = 600) -> float:
    run = lab.launch(method="prsrl", episodes=timed + 2, steps=steps, record=record, out=out)
    pids = {name: run.node(name) for name in NODES[: None if record else -1]}

    def after(episode: int) -> tuple[float, dict[str, float]]:
        wait_until(lambda: len(rows(lab.folder / out)) >= episode, "an episode", timeout=170)
        return time.perf_counter(), {name: _cpu_sec(pid) for name, pid in pids.items()}

    (start, before), (end, spent) = after(1), after(1 + timed)
    run.succeeds()
    each = {name: 1e6 * (spent[name] - before[name]) / (timed * steps) for name in pids}
    rate = timed * steps / (end - start)
    print(
        f"record:={record!s:<5} {rate:6,.0f} steps/s; CPU µs a step: {sum(each.values()):,.0f} =",
        " + ".join(f"{name} {cpu:.0f}" for name, cpu in each.items()),
        flush=True,
    )
    return rate


def _cpu_sec(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def kills(lab: Lab, count: int = 50) -> None:
    """One recorded run, killed and resumed `count` times, against one that was left alone."""
    rng, folder = random.Random(0), lab.folder / "run"
    settings = {"method": "prsrl", "steps": 150, "seed": 1}
    lost, lags = [], []
    for trial in range(count):
        before = saved_episode(folder) if trial else 0
        where = {"resume": folder} if trial else settings | {"out": folder}
        run = lab.launch(**where, episodes=10**6, record=True)
        starting = trial % 5 == 4  # while the folder is laid out, or the last cut is repaired
        if starting:
            run.node("recorder")
            time.sleep(rng.uniform(0, 3))
        else:
            wait_until(lambda n=before: len(rows(folder)) > n, "an episode", timeout=170)
            time.sleep(rng.uniform(0, 1))
        victim = rng.choice([None] * 6 + ["recorder", "case_base", "plant", "monitor"])
        logged, killed_at = len(rows(folder)), time.time()
        kill(run, victim)
        saved = saved_episode(folder)
        assert saved >= logged, f"{logged} episodes were logged, and {saved} are saved"
        with open_bag(folder / "bag") as bag:
            *_, (_, time_ns, last) = bag.messages(["/recorded/observation"])
        lost.append(max(last.episode - saved, 0))
        lags += [] if starting else [killed_at - time_ns / 1e9]
        print(f"{victim or 'all':<9} in episode {last.episode}, {saved} saved", flush=True)
    total = saved_episode(folder) + 1
    lab.launch(resume=folder, episodes=total).succeeds()
    assert rows(folder) == rows(trained(lab.folder / "whole", **settings, episodes=total))
    assert_bag_matches_log(folder)
    print(
        f"{count} kills cost at most {max(lost)} episode each, and the bag's last {max(lags):.2f} "
        f"s. The {total} episodes equal those of an unbroken run, and the bag has every step."
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (throughput, kills)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("count", nargs="*", type=int, help="of pairs or kills")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="prsrl-") as scratch, Lab(scratch, show=False) as lab:
        parts[arguments.part](lab, *arguments.count[:1])
