"""From what users typed to the settings of a run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from prsrl_ros.errors import InputError
from prsrl_ros.settings import DECLARED, Settings, parse
from prsrl_ros.settings.files import read_parameters, read_yaml
from prsrl_ros.settings.kept_code import CODE, check_inherited_code
from prsrl_ros.settings.rating import check_rating
from prsrl_ros.settings.saved_run import check_changes, check_without_graph
from prsrl_ros.settings.schema import as_section
from prsrl_ros.share import share_path

SETTINGS_FILE = "settings.yaml"
FILE_NAMING = ("teacher", "other_teachers", "failure", "rater")
"""The settings that can be FILE.py:NAME."""
_PER_METHOD = "per_method"
_HARDWARE_ONLY = ("use_sim_time", "armed")


def split_arguments(words: Iterable[str]) -> dict[str, str]:
    """`name:=value` words as a dictionary."""
    arguments = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not separator:
            raise InputError(f"settings are written name:=value, not '{word}'")
        arguments[name] = value
    return arguments


def resolve(
    arguments: Mapping[str, object], files: Sequence[Path] = (), *, runs_code: bool = True
) -> Settings:
    """Layer the plant's defaults, a saved run's settings, files and arguments; the later win.

    Unless the caller `runs_code` of the settings, a saved run may name any.
    """
    given = parse(_with_map_read(arguments))
    if given.get("config"):
        files = [*files, Path(given["config"]).expanduser()]
    layers = [_read(path, given.get("namespace")) for path in files] + [given]

    saved_run = _last(layers, "resume") or _last(layers, "deploy")
    saved = {}
    if saved_run:
        unnamed = [n for n in CODE if runs_code and not any(n in layer for layer in layers)]
        saved = _inherited(Path(saved_run).expanduser(), bool(given.get("resume")), unnamed)
    layers.insert(0, saved)
    plant = _last(layers, "plant")
    layers.insert(0, _read(share_path("config", f"{plant}.yaml"), ""))

    method = _last(layers, "method").lower()
    values: dict[str, Any] = {}
    for layer in layers:
        own = layer.pop(_PER_METHOD, {}).get(method, {})
        values |= layer | own
        if layer is saved:  # with the plant's defaults for settings that are newer than the run
            inherited = dict(values)
    settings = _consistent(Settings(**values | {"method": method}))
    if saved_run:
        check_changes(saved_run, inherited, settings)
    return settings


def for_evaluation(run: str | Path, given: Mapping[str, object]) -> Settings:
    """On hardware the teacher and the policy take turns in a graph. Elsewhere nothing is kept."""
    for name in ("resume", "deploy"):
        if name in given:
            raise InputError(f"evaluate flies the run that it is given, so takes no {name}")
    settings = resolve({"episodes": 5, **given, "deploy": run})
    if settings.plant == "hardware":
        return resolve({"episodes": 10, "alternate": True, **given, "deploy": run})
    check_without_graph(given, settings, f"prsrl launch deploy:={run}")
    if settings.out:
        raise InputError(f"evaluate writes nothing: for out, use 'prsrl train deploy:={run}'")
    return settings


def _with_map_read(arguments: Mapping[str, object]) -> Mapping[str, object]:
    """As an argument, `transfer_map` may name a file, with or without that heading."""
    named = arguments.get("transfer_map")
    if not isinstance(named, str | Path) or str(named).lstrip()[:1] in ("", "{"):
        return arguments
    if not (path := Path(named).expanduser()).is_file():
        raise InputError(f"transfer_map must be a YAML file or a mapping in braces, not '{named}'")
    written = read_yaml(path)
    is_headed = list(written) == ["transfer_map"]
    return {**arguments, **(written if is_headed else {"transfer_map": written})}


def _last(layers: Sequence[Mapping[str, Any]], name: str) -> Any:
    return next(
        (layer[name] for layer in reversed(layers) if name in layer), DECLARED[name].default
    )


def _read(path: Path, namespace: str | None, *, anchor: bool = True) -> dict[str, Any]:
    written = read_parameters(path, namespace)
    try:
        sections = as_section(_PER_METHOD, written.pop(_PER_METHOD, {}))
        per_method = {name: parse(as_section(name, own)) for name, own in sections.items()}
        values = parse(written)
        for layer in (values, *per_method.values()):
            for name in layer:
                if DECLARED[name].rules.argument_only:
                    raise InputError(f"{name} can only be an argument, {name}:=...")
            for name in layer.keys() & set(FILE_NAMING) if anchor else ():
                layer[name] = anchored(layer[name], path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return values | {_PER_METHOD: per_method}


def _inherited(folder: Path, resuming: bool, unnamed: Iterable[str]) -> dict[str, Any]:
    if not (folder / SETTINGS_FILE).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {SETTINGS_FILE}")
    saved = _read(folder / SETTINGS_FILE, None, anchor=False)
    del saved[_PER_METHOD]
    for name in unnamed:
        check_inherited_code(name, saved, folder)
    if not resuming:
        saved.pop("max_failures", None)
    return {name: value for name, value in saved.items() if not DECLARED[name].rules.once}


def anchored(reference: str | Sequence[str], folder: Path) -> Any:
    """Make the file in each `FILE.py:NAME` absolute: beside `folder` if it is there."""
    if not isinstance(reference, str):
        return tuple(anchored(each, folder) for each in reference)
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        return reference
    path = Path(file).expanduser()
    return f"{(folder / path if (folder / path).exists() else path).absolute()}:{name}"


def _keyword_lowered(reference: str) -> str:
    """Letter case matters only in the names of files, modules, services and topics."""
    head, colon, name = reference.partition(":")
    is_keyword = not colon or head.lower() in ("service", "topic")
    return f"{head.lower()}{colon}{name}" if is_keyword else reference


def _consistent(settings: Settings) -> Settings:
    hardware = settings.plant == "hardware"
    namespace = settings.namespace.strip("/")
    if namespace and not re.fullmatch(r"[A-Za-z_]\w*(/[A-Za-z_]\w*)*", namespace, re.ASCII):
        raise InputError(f"namespace '{namespace}' must be letters, digits and _, no digit first")
    for name in _HARDWARE_ONLY:
        if getattr(settings, name) and not hardware:
            raise InputError(f"{name} is for hardware, and the {settings.plant} is simulated")
    if settings.alternate and not settings.deploy:
        raise InputError("alternate compares a saved policy with the teacher: give deploy:=DIR")
    if settings.transfer_map and not settings.transfer:
        raise InputError("transfer_map names the entries of an earlier run: give transfer:=DIR")
    if settings.transfer and settings.method != "guided":
        raise InputError(
            f"transfer carries a correction, which method {settings.method} does not have: "
            "use method:=guided, or give a recorded run as recordings:=DIR"
        )
    check_rating(settings)
    return settings.changed(
        namespace=namespace,
        realtime=settings.realtime or hardware,
        teacher=anchored(_keyword_lowered(settings.teacher), Path()),
        other_teachers=anchored([*map(_keyword_lowered, settings.other_teachers)], Path()),
        failure=anchored(_keyword_lowered(settings.failure), Path()),
        rater=anchored(settings.rater, Path()),
        deploy=settings.deploy and Path(settings.deploy).expanduser().absolute(),
    )
