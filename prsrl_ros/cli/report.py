"""`prsrl report`."""

from argparse import Namespace
from pathlib import Path

from prsrl_ros.cli import say
from prsrl_ros.errors import InputError
from prsrl_ros.runs.folder import RunFolder
from prsrl_ros.runs.report import write_report


def run(arguments: Namespace) -> None:
    sources = [Path(name).expanduser() for name in arguments.runs]
    for name in arguments.settings.keys() - {"out"}:
        raise InputError(f"a report takes out:=FILE.html and no other setting, not {name}")
    page = Path(arguments.settings.get("out") or _default_page(sources)).expanduser()
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"out must be the name of an .html file, not {page}")
    folder = RunFolder(sources[0])
    write_report(sources, page, live=page == folder.report and folder.is_in_use())
    say(str(page))


def _default_page(sources: list[Path]) -> Path:
    if len(sources) > 1:
        return Path("comparison.html")
    folder = RunFolder(sources[0])
    return folder.report if folder.settings.is_file() else Path(f"{sources[0].resolve()}.html")
