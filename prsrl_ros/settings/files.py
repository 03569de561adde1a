"""Settings as ROS parameter files."""

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from prsrl_ros.errors import InputError
from prsrl_ros.settings import DECLARED, Settings, yaml_text
from prsrl_ros.settings.run import NODES
from prsrl_ros.settings.schema import AUTO

MAX_FILE_BYTES = 1_000_000
_MARKER = "ros__parameters"


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a user's YAML file."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes")
        with path.open("rb") as stream:
            document = yaml_text.load(str(path), stream)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not isinstance(document, dict):
        raise InputError(f"{path} holds no settings: expected lines of 'name: value'")
    return document


def read_parameters(path: Path, namespace: str | None) -> dict[str, Any]:
    """The values that a parameter file, or a plain list of settings, gives to a run.

    Settings hold for the whole run, so a section for any one of its nodes counts for all, and
    beats a wildcard. A section without a namespace counts in every namespace. If `namespace` is
    None, the file may name it.
    """
    document = read_yaml(path)
    if not _has_marker(document):
        return _nest(document)
    sections = list(_sections(path, document, ""))
    if namespace is None:
        namespace = next((str(v["namespace"]) for _, v in sections if "namespace" in v), "")
    ours = [(name, values) for name, values in sections if _applies(path, name, namespace)]
    if not ours:
        names = ", ".join(name for name, _ in sections)
        raise InputError(f"{path} has no section for namespace '/{namespace}', only for {names}")
    general: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    for name, values in ours:
        if name.endswith("*"):
            general |= values
            continue
        for key, value in values.items():
            if specific.setdefault(key, value) != value:
                raise InputError(f"{path} gives {key} two values, but all nodes share it")
    return _nest(general | specific)


def _has_marker(tree: object) -> bool:
    return isinstance(tree, dict) and any(
        "_parameters" in str(key) or _has_marker(value) for key, value in tree.items()
    )


def _sections(path: Path, tree: dict[Any, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in tree.items():
        if key == _MARKER and isinstance(value or {}, dict):
            yield name or "/**", value or {}
        elif isinstance(value, dict) and "_parameters" not in str(key):
            yield from _sections(path, value, f"{name}/{str(key).strip('/')}")
        else:
            raise InputError(f"{path}: expected '{_MARKER}:' with settings below it, not '{key}'")


def _applies(path: Path, section: str, namespace: str) -> bool:
    place, _, node = section.rpartition("/")
    if node not in (*NODES, "*", "**"):
        for nearest in difflib.get_close_matches(node.lower(), NODES, n=1, cutoff=0.85):
            raise InputError(f"{path} has a section for '{node}'; did you mean '{nearest}'?")
        return False
    place += "/**" if node == "**" else ""
    pattern = re.escape(place).replace(r"/\*\*", "(/[^/]+)*").replace(r"\*", "[^/]+")
    return not place or bool(re.fullmatch(pattern, f"/{namespace.strip('/')}".rstrip("/")))


def _nest(values: Mapping[Any, Any]) -> dict[str, Any]:
    """ROS takes `a.b: 1` and `a: {b: 1}` for the same parameter."""
    nested: dict[str, Any] = {}
    for key, value in values.items():
        head, dot, rest = str(key).partition(".")
        section = _nest({rest: value} if dot else value) if dot or isinstance(value, dict) else None
        nested = _merge(nested, {head: value if section is None else section})
    return nested


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`, section by section."""
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merge(merged[key], value) if both else value
    return merged


def plain(value: object) -> Any:
    """A setting's value in a type that ROS parameters have. They have no empty list."""
    if isinstance(value, tuple):
        return list(value) or ""
    return AUTO if value is None else value


def parameter_file(settings: Settings) -> str:
    """The text of a parameter file with every value that a file may hold."""
    values = {
        name: plain(getattr(settings, name))
        for name, declaration in DECLARED.items()
        if not declaration.rules.argument_only and getattr(settings, name) != {}
    }
    document = {"/**": {_MARKER: values}}
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)
