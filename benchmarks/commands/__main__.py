"""The CPU time and peak memory of each command and of the Python API, on small and large inputs.

python -m benchmarks.commands [WORD ...]    # only the jobs whose names hold one of the words

Each job is a new process, start-up included. This one imports nothing large, as a child's peak
starts from its parent's. No ROS graph is started.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PRSRL = ("-c", "import sys; from prsrl_ros.cli import main; sys.exit(main())")
API = ("-m", "benchmarks.commands.api")
SIZES = {  # inputs.py has the sizes of the case bases and recordings
    "small": {"episodes": 3, "entries": 12, "short_episodes": 10, "seeds": 2},
    "large": {"episodes": 30, "entries": 256, "short_episodes": 1000, "seeds": 20},
}
PAPER = "helicopter method:=prsrl"

# Each runs beside the inputs of one size. Only the makers write outside out/.
JOBS = {
    "`--help`": (PRSRL, "--help"),
    "`train`": (PRSRL, "train helicopter episodes:={episodes} out:=guided"),
    "`export`": (PRSRL, "export guided out:=out/policy.onnx"),
    "`calibrate`": (PRSRL, "calibrate helicopter episodes:={episodes} out:=out/run"),
    "`Learner`": (API, "learn {entries} own"),
    "`explain`, entries": (PRSRL, "explain own"),
    "`report`, entries": (PRSRL, "report own out:=out/page.html"),
    "`train`, short episodes": (
        PRSRL,
        f"train {PAPER} steps:=20 episodes:={{short_episodes}} out:=out/run",
    ),
    "`sweep`": (PRSRL, f"sweep {PAPER} episodes:=3 out:=out/run --seeds {{seeds}} --jobs 1"),
    "`train`, resumed": (PRSRL, "train resume:=out/resumed episodes:=4"),
    "`evaluate`": (PRSRL, "evaluate run episodes:=3"),
    "`load`, `act`": (API, "act run"),
    "`report`, cases": (PRSRL, "report run out:=out/page.html"),
    "`report`, bag": (PRSRL, "report ours.mcap out:=out/page.html"),
    "`derive`, bag": (PRSRL, "derive helicopter recordings:=ours.mcap out:=out/run"),
    "`derive`, robot's bag": (
        PRSRL,
        "derive hardware config:=robot.yaml recordings:=robot.mcap out:=out/run",
    ),
    "`init`": (PRSRL, "init robot.mcap out:=out/robot.yaml"),
    "`derive`, table": (PRSRL, "derive helicopter recordings:=table.csv out:=out/run"),
    "refused table": (PRSRL, "derive helicopter recordings:=refused.csv out:=out/run"),
}
MAKERS = {"guided": "`train`", "own": "`Learner`"}  # of the run folders that other jobs read


def measured(words: list[str], folder: Path, *, status: int = 0) -> str:
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen(
            [sys.executable, *words], cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, ending, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(ending)
        if child.returncode != status:
            output.seek(0)
            sys.exit(f"{' '.join(words)} ended with {child.returncode}:\n{output.read()}")
    return f"{used.ru_utime + used.ru_stime:.1f}/{used.ru_maxrss * 1.024e-3:.0f}"


def cell(name: str, inputs: Path) -> str:
    if (name, inputs.name) == ("`export`", "small"):
        return ""  # so short a run has proved no policy
    program, words = JOBS[name]
    arguments = words.format(**SIZES[inputs.name]).split()
    for made, maker in MAKERS.items():
        if name == maker:
            shutil.rmtree(inputs / made, ignore_errors=True)
        elif made in arguments and not (inputs / made).exists():
            cell(maker, inputs)
    shutil.rmtree(inputs / "out", ignore_errors=True)
    shutil.copytree(inputs / "run", inputs / "out" / "resumed")
    return measured([*program, *arguments], inputs, status=2 if "refused" in name else 0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs here, for reuse")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="prsrl-") as scratch:
        folders = [(arguments.keep or Path(scratch)).absolute() / size for size in SIZES]
        for folder in folders:
            if not folder.exists():
                folder.mkdir(parents=True)
                measured(["-m", "benchmarks.commands.inputs", folder.name], folder)
        print("| CPU seconds/peak MB | small | large |\n|---|---|---|")
        for name in JOBS:
            if any(word in name for word in arguments.words):
                print("|", " | ".join([name, *(cell(name, f) for f in folders)]), "|", flush=True)


if __name__ == "__main__":
    main()
