"""The tutorial as a user follows it: check, learn in real time, then evaluate on other goals.

python -m benchmarks.example_robot_live [--seed 1]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.graph_lab import Lab

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "robot"
LIMIT_SEC = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the goals that it learns on")
    seed, config = parser.parse_args().seed, EXAMPLE / "robot.yaml"
    with tempfile.TemporaryDirectory() as folder, Lab(folder, LIMIT_SEC, show=False) as lab:
        lab.script(EXAMPLE / "controller.py")
        robot = lab.script(EXAMPLE / "robot.py", seed=seed)
        print(lab.prsrl("check", config).succeeds().output)
        print(lab.launch("hardware", config=config, armed=True, out="run").succeeds().output)
        robot.kill()
        lab.script(EXAMPLE / "robot.py", seed=seed + 1000)
        print(lab.prsrl("evaluate", "run", armed=True, episodes=12).succeeds().output)


if __name__ == "__main__":
    main()
