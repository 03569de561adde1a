"""Nested dataclasses of arrays as one .npz file: JSON for the shape, and no pickle."""

import dataclasses
import json
import typing
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

_TREE = "tree.json"
_ARRAY = "$array"


def write_tree(stream: BinaryIO, value: object) -> None:
    """Store arrays, numbers, text, None, and dataclasses, tuples and dicts of those."""
    arrays: dict[str, Any] = {}
    stored: dict[int, str] = {}  # an array that several parts share is stored once

    def encode(node: object, path: str) -> object:
        if isinstance(node, np.ndarray):
            key = stored.setdefault(id(node), path.lstrip("/"))
            arrays[key] = node
            return {_ARRAY: key, "shape": node.shape}
        if dataclasses.is_dataclass(node):
            node = {field.name: getattr(node, field.name) for field in dataclasses.fields(node)}
        if isinstance(node, dict):
            return {name: encode(child, f"{path}/{name}") for name, child in node.items()}
        if isinstance(node, tuple | list):
            return [encode(child, f"{path}/{index}") for index, child in enumerate(node)]
        return node.item() if isinstance(node, np.generic) else node

    arrays[_TREE] = np.frombuffer(json.dumps(encode(value, "")).encode(), dtype=np.uint8)
    np.savez(stream, **arrays)


def read_tree(stream: BinaryIO) -> Any:
    """The stored value, with dicts in the place of dataclasses and lists in that of tuples."""
    with np.load(stream, allow_pickle=False) as file:
        arrays = dict(file)

    def decode(node: dict[str, Any]) -> object:
        if _ARRAY not in node:
            return node
        array = arrays[node[_ARRAY]]
        if array.shape != tuple(node["shape"]):
            raise ValueError(f"{node[_ARRAY]} has shape {array.shape}, not {tuple(node['shape'])}")
        return array

    return json.loads(arrays[_TREE].tobytes(), object_hook=decode)


def build(annotation: Any, node: Any) -> Any:
    """Turn what `read_tree` gave back into the type of `annotation`."""
    options = (annotation, *typing.get_args(annotation))
    if isinstance(node, list):
        items = next(typing.get_args(o) for o in options if typing.get_origin(o) is tuple)
        kinds = items[:1] * len(node) if items[-1] is ... else items
        return tuple(build(kind, child) for kind, child in zip(kinds, node, strict=True))
    if isinstance(node, Mapping):
        kind: Any = next(option for option in options if dataclasses.is_dataclass(option))
        hints = typing.get_type_hints(kind)
        return kind(**{name: build(hints[name], child) for name, child in node.items()})
    return node
