"""Nested plain data with arrays as one .npz file: JSON for the shape, and no pickle."""

import json
from typing import Any, BinaryIO

import numpy as np

_TREE = "tree.json"
_ARRAY = "$array"


def write_tree(stream: BinaryIO, value: object) -> None:
    """Store arrays, numbers, text, None, and lists and dicts of those."""
    arrays: dict[str, Any] = {}
    stored: dict[int, str] = {}  # an array that several parts share is stored once

    def encode(node: object, path: str) -> object:
        if isinstance(node, np.ndarray):
            key = stored.setdefault(id(node), path.lstrip("/"))
            arrays[key] = node
            return {_ARRAY: key, "shape": node.shape}
        if isinstance(node, dict):
            return {name: encode(child, f"{path}/{name}") for name, child in node.items()}
        if isinstance(node, tuple | list):
            return [encode(child, f"{path}/{index}") for index, child in enumerate(node)]
        return node.item() if isinstance(node, np.generic) else node

    arrays[_TREE] = np.frombuffer(json.dumps(encode(value, "")).encode(), dtype=np.uint8)
    np.savez(stream, **arrays)


def read_tree(stream: BinaryIO) -> Any:
    """The stored value, with lists in the place of tuples."""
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
