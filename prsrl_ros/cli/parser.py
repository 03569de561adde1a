"""The command line's grammar and help."""

import argparse
import re
import textwrap

from prsrl_ros.settings import GROUPS
from prsrl_ros.settings.run import PLANTS


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="prsrl",
        description="Improve on an existing controller, with that controller as the safety net.",
        epilog="Settings are written name:=value; 'prsrl COMMAND --help' lists them.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    settings_help = _settings_help()

    def command(name: str, summary: str, *, settings: bool = True) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=settings_help if settings else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    for name, summary in (
        ("launch", "run the graph of ROS 2 nodes"),
        ("train", "run the same loop in one process, without ROS"),
        ("derive", "make a policy from recordings alone, without touching the plant"),
        ("calibrate", "derive scales, theta and eta from episodes that the teacher drives"),
    ):
        command(name, summary).add_argument(
            "plant", nargs="?", choices=PLANTS, help="not needed with resume or config"
        )
    commands.choices["calibrate"].add_argument(
        "--ladder", action="store_true", help="then learn at rising sigma and k, until a failure"
    )

    evaluate = command("evaluate", "try a saved run's best policy: exploration off, gate on")
    evaluate.add_argument("run", help="a run folder")
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")

    explain = command("explain", "say what a run learned, and what it deploys", settings=False)
    explain.add_argument("run", help="a run folder, or its bag")
    explain.add_argument("--json", action="store_true", help="print one JSON object")

    export = command("export", "write the deployed policy as ONNX (out:=FILE)", settings=False)
    export.add_argument("run", help="a run folder")

    report = command("report", "write a run's page, or compare runs (out:=FILE)", settings=False)
    report.add_argument("runs", nargs="+", metavar="run", help="a run folder, or its bag")

    sweep = command("sweep", "train over a grid of settings and seeds, and compare the runs")
    sweep.add_argument("source", help="a sweep file, or a plant")
    sweep.add_argument(
        "--vary",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="a setting and its values; repeat it for a grid",
    )
    sweep.add_argument("--seeds", type=int, metavar="N", help="run each with seeds 0 to N - 1")
    sweep.add_argument("--jobs", type=int, metavar="N", help="runs at a time [one for each core]")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

    init = command("init", "draft a robot's config from its topics (out:=FILE)", settings=False)
    init.add_argument("bag", nargs="?", help="read this, and do not listen to the running robot")
    init.add_argument("--teacher", default="", metavar="TOPIC", help="your controller's output")
    init.add_argument("--seconds", type=float, help="how much to hear [20; of a bag, 300]")

    check = command("check", "listen to a robot and check its config, without moving it")
    check.add_argument("config", help="the robot's parameter file")
    return parser


def _settings_help() -> str:
    lines = ["settings, as name:=value (a plant's config file changes some defaults):"]
    for title, declarations in GROUPS.items():
        lines.append(f"\n {title}")
        for declaration in declarations:
            default = f" [{declaration.default_text}]" if declaration.default_text else ""
            lines += textwrap.wrap(
                declaration.help + default,
                width=100,
                initial_indent=f"  {declaration.name:<17} ",
                subsequent_indent=" " * 20,
            )
    return "\n".join(lines)


def parse(words: list[str]) -> argparse.Namespace:
    """The settings may stand anywhere. They are left as words, in `settings`."""
    settings = [word for word in words if re.match(r"[^=]*:=|\w+=", word)]
    arguments = make_parser().parse_args([word for word in words if word not in settings])
    arguments.settings = settings
    return arguments


def with_plant(arguments: argparse.Namespace) -> dict[str, str]:
    """The settings that were typed, with the positional plant among them."""
    return ({"plant": arguments.plant} if arguments.plant else {}) | dict(arguments.settings)
