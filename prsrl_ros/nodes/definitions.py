"""Message definitions in the form that bags embed."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from prsrl_ros.nodes.inputs import message_type
from prsrl_ros.share import definition_file

_SEPARATOR = "\n" + "=" * 80 + "\nMSG: "


def type_name(kind: Any) -> str:
    return "/".join([*kind.__module__.split(".")[:2], kind.__name__])


def definition(name: str) -> bytes:
    """The .msg text of a type and of every type within it, or nothing if one has no such file."""
    names, texts = [name], []
    for outer in names:
        if not (file := _file(outer)):
            return b""
        texts.append(file.read_bytes())
        fields = " ".join(message_type(outer).get_fields_and_field_types().values())
        for package, kind in re.findall(r"(\w+)/(\w+)", fields):
            if (inner := f"{package}/msg/{kind}") not in names:
                names.append(inner)
    heads = ["", *(f"{_SEPARATOR}{inner.replace('/msg/', '/')}\n" for inner in names[1:])]
    return b"".join(head.encode() + text for head, text in zip(heads, texts, strict=True))


def _file(name: str) -> Path | None:
    """In a sourced prefix, or else in the one that holds the Python package, as with wheels."""
    package = Path(str(import_module(name.partition("/")[0]).__file__))
    return definition_file(name, package.parents)
