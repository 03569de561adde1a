"""`python -m prsrl_ros.tabular`: run methods by name and compare them."""

import argparse
import sys
from collections.abc import Sequence

from prsrl_ros.errors import InputError, RunError
from prsrl_ros.settings.resolve import split_arguments
from prsrl_ros.tabular import METHODS, WORLDS, learn
from prsrl_ros.tabular.options import DECLARED

_HEADER = "method      failures  teacher   return  failure    goal"


def main(argv: Sequence[str] | None = None) -> None:
    lines = [f"  {d.name:<15} {d.help} [{d.default_text}]" for d in DECLARED.values()]
    parser = argparse.ArgumentParser(
        prog="python -m prsrl_ros.tabular",
        description="Compare safe-RL methods on a finite problem. The failures and the teacher's\n"
        "share are those of learning; the other columns are exact, for the learned policy.",
        epilog=f"methods (all, if none is named):\n  {', '.join(METHODS)}\n\nsettings:\n"
        + "\n".join([f"  {'world':<15} {' or '.join(WORLDS)} [grid]", *lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("words", nargs="*", metavar="METHOD | name:=value")
    words = parser.parse_args(argv).words
    methods = [word for word in words if "=" not in word] or list(METHODS)
    try:
        settings = split_arguments(word for word in words if "=" in word)
        world = settings.pop("world", "grid")
        runs = {method: learn(method, world, **settings) for method in methods}
    except (InputError, RunError) as error:
        print(f"tabular: {error}", file=sys.stderr)
        sys.exit(error.status)
    except KeyboardInterrupt:
        sys.exit(130)
    print(_HEADER)
    for method, run in runs.items():
        mean_return, failure, goal = run.outcome
        print(
            f"{method:<11} {run.failures:8} {run.teacher_share:8.1%} {mean_return:8.3f} "
            f"{failure:8.1%} {goal:7.1%}"
        )
    if len(runs) == 1:
        print(f"\n{WORLDS[world].draw(run.policy)}")


if __name__ == "__main__":
    main()
