"""`prsrl export`."""

from argparse import Namespace
from pathlib import Path

from prsrl_ros.cli import say
from prsrl_ros.errors import InputError
from prsrl_ros.runs.export import export
from prsrl_ros.runs.folder import RunFolder


def run(arguments: Namespace) -> None:
    for name in arguments.settings.keys() - {"out"}:
        raise InputError(f"export takes out:=FILE.onnx and no other setting, not {name}")
    folder = RunFolder.named(arguments.run)
    out = Path(arguments.settings.get("out") or folder.path / "policy.onnx").expanduser()
    if out.suffix.lower() != ".onnx":
        raise InputError(f"out must be the name of an .onnx file, not {out}")
    for caution in export(folder, out):
        say(caution)
    say(str(out))
