"""`prsrl sweep`."""

from argparse import Namespace
from pathlib import Path

from prsrl_ros.cli import say
from prsrl_ros.errors import InputError
from prsrl_ros.runs.report import MAX_RUNS
from prsrl_ros.settings.run import PLANTS
from prsrl_ros.sweeps.plan import Section, plan, read_sweep
from prsrl_ros.sweeps.runner import sweep


def run(arguments: Namespace) -> None:
    for option in ("seeds", "jobs"):
        number = getattr(arguments, option)
        if number is not None and not 1 <= number <= MAX_RUNS:
            raise InputError(f"--{option} must be from 1 to {MAX_RUNS}, not {number}")
    axes = arguments.vary + ([["seed", *range(arguments.seeds)]] if arguments.seeds else [])
    grid = {name: values for name, *values in axes}
    if len(grid) < len(axes):
        raise InputError("a setting is varied twice: give all its values after one --vary")

    source, given = Path(arguments.source).expanduser(), dict(arguments.settings)
    out = Path(given.pop("out", "") or f"runs/sweep-{source.stem}").expanduser().absolute()
    is_plant = arguments.source in PLANTS
    variants = {"": Section({"plant": arguments.source})} if is_plant else read_sweep(source)
    runs = plan(variants, Section.of(given | {"grid": grid}), out)
    sweep(runs, out, jobs=arguments.jobs, scheduler=arguments.scheduler, say=say)
