"""Summarise and plot one of the paper's experiments, once its sweep has run.

prsrl sweep benchmarks/paper/figure6.yaml
python -m benchmarks.paper figure6
"""

import argparse
import csv
from pathlib import Path

from benchmarks.paper.figures import FIGURES
from benchmarks.paper.groups import Group, Record, read_groups
from prsrl_ros.errors import InputError

HERE = Path(__file__).parent
RESULTS = HERE.parent / "results"
IMAGES = HERE.parents[1] / "docs" / "images"


def write(path: Path, records: list[Record]) -> None:
    with path.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, records[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            {name: f"{x:.6g}" if isinstance(x, float) else x for name, x in record.items()}
            for record in records
        )


def keep(name: str, groups: list[Group]) -> None:
    extra = Group.decisions if name == "figure5" else lambda _: {}
    summaries = [group.summary | extra(group) for group in groups]
    write(RESULTS / f"paper_{name}.csv", summaries)
    FIGURES[name](groups).savefig(IMAGES / f"paper_{name}.png", dpi=80)
    print((RESULTS / f"paper_{name}.csv").read_text(), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description="Summarise and plot a finished sweep.")
    parser.add_argument("name", choices=FIGURES)
    parser.add_argument("out", nargs="?", type=Path, help="its folder [runs/sweep-NAME]")
    arguments = parser.parse_args()
    name = arguments.name
    try:
        keep(name, read_groups(HERE / f"{name}.yaml", arguments.out or Path(f"runs/sweep-{name}")))
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
