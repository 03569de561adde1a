"""The report: one HTML page, with its charts as inline SVG and no script."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import jinja2

from prsrl_ros.errors import InputError
from prsrl_ros.runs.atomic import replacing
from prsrl_ros.runs.report import charts, comparison, tables
from prsrl_ros.runs.report.explanation import Explanation
from prsrl_ros.runs.report.plot import number
from prsrl_ros.runs.report.run import Run, names_for
from prsrl_ros.runs.report.sources import read_run
from prsrl_ros.runs.summary import plant_name

MAX_RUNS = 1000
_FOOTER = b"<footer>Written by prsrl_ros "


def check_replaceable(page: Path) -> None:
    """Refuse to write over a page that is not one of our reports."""
    try:
        with page.open("rb") as stream:
            stream.seek(max(page.stat().st_size - 1000, 0))
            ending = stream.read()
    except OSError:  # There is none, or writing it will say what is wrong.
        return
    if ending and _FOOTER not in ending:
        raise InputError(f"{page} is not a report of ours: move it, or choose another out")


def write_report(sources: Sequence[Path], page: Path, *, live: bool = False) -> list[Run]:
    """Describe one run folder or bag, or compare several. A `live` page reloads itself."""
    if len(sources) > MAX_RUNS:
        raise InputError(f"a report compares at most {MAX_RUNS} runs, not {len(sources)}")
    check_replaceable(page)
    alone = len(sources) == 1
    runs = [
        read_run(path, name, in_detail=alone)
        for path, name in zip(sources, names_for(sources), strict=True)
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    template = environment.get_template("run.html.j2" if alone else "comparison.html.j2")
    text = template.render(
        run=runs[0],
        runs=runs,
        live=live and not runs[0].is_finished,
        explain=Explanation.of,
        plant_name=plant_name,
        charts=charts,
        comparison=comparison,
        tables=tables,
        link=lambda other: quote(os.fsencode(os.path.relpath(other, page.parent))),
        version=version("prsrl_ros"),
    )
    with replacing(page, durable=False) as stream:
        stream.write(text.encode(errors="replace"))
    return runs
