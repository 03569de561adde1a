"""`python -m prsrl_ros.tabular`: run methods by name and compare them."""

import argparse
import sys
from collections.abc import Iterable, Mapping, Sequence

from prsrl_ros.errors import InputError, RunError, unknown
from prsrl_ros.settings.resolve import split_arguments
from prsrl_ros.tabular import GUIDANCE, METHODS, WORLDS, learn, learn_blocks
from prsrl_ros.tabular.options import BlocksOptions, Options, declarations

_BLOCKS = "blocks"
_DESCRIPTION = """\
Compare safe-RL methods on a finite problem. The failures and the teacher's
share are those of learning; the other columns are exact, for the learned policy.
In the blocks world, they give the share of all start states from which it needs
the fewest moves possible (solved), or gets to the goal at all (reached)."""


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m prsrl_ros.tabular",
        description=_DESCRIPTION,
        epilog=_help(f"{' or '.join(WORLDS)} [grid]", METHODS, Options)
        + "\n\n"
        + _help(_BLOCKS, GUIDANCE, BlocksOptions),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("words", nargs="*", metavar="METHOD | name:=value")
    words = parser.parse_args(argv).words
    methods = [word for word in words if "=" not in word]
    try:
        settings = split_arguments(word for word in words if "=" in word)
        world = settings.pop("world", "grid")
        _check_world(world, [*methods, *settings])
        if world == _BLOCKS:
            _compare_on_blocks(methods or GUIDANCE, settings)
        else:
            _compare_on_map(methods or METHODS, world, settings)
    except (InputError, RunError) as error:
        print(f"tabular: {error}", file=sys.stderr)
        sys.exit(error.status)
    except KeyboardInterrupt:
        sys.exit(130)


def _help(worlds: str, methods: Iterable[str], options: type) -> str:
    lines = [f"  {d.name:<15} {d.help} [{d.default_text}]" for d in declarations(options).values()]
    heading = f"methods for world:={worlds} (all, if none is named):"
    return "\n".join([heading, f"  {', '.join(methods)}", "", "their settings:", *lines])


def _check_world(world: str, names: Iterable[str]) -> None:
    """Refuse an unknown world, and the methods and settings that belong to another."""
    if world not in (*WORLDS, _BLOCKS):
        raise unknown("world", world, (*WORLDS, _BLOCKS))
    on_maps, on_blocks = (
        {*METHODS, *declarations(Options)},
        {*GUIDANCE, *declarations(BlocksOptions)},
    )
    for name in names:
        if world == _BLOCKS and name in on_maps - on_blocks:
            raise InputError(f"{name} needs world:={' or '.join(WORLDS)}")
        if world != _BLOCKS and name in on_blocks - on_maps:
            raise InputError(f"{name} needs world:={_BLOCKS}")


def _compare_on_map(methods: Iterable[str], world: str, settings: Mapping[str, str]) -> None:
    runs = {method: learn(method, world, **settings) for method in methods}
    print("method      failures  teacher   return  failure    goal")
    for method, run in runs.items():
        mean_return, failure, goal = run.outcome
        print(
            f"{method:<11} {run.failures:8} {run.teacher_share:8.1%} {mean_return:8.3f} "
            f"{failure:8.1%} {goal:7.1%}"
        )
    if len(runs) == 1:
        print(f"\n{WORLDS[world].draw(run.policy)}")


def _compare_on_blocks(methods: Iterable[str], settings: Mapping[str, str]) -> None:
    runs = {method: learn_blocks(method, **settings) for method in methods}
    print("method       episodes  traces   solved  reached")
    for method, run in runs.items():
        solved, reached = run.score
        print(f"{method:<12} {run.episodes:8} {run.traces:7} {solved:8.2%} {reached:8.2%}")


if __name__ == "__main__":
    main()
