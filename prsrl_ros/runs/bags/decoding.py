"""Turning a bag's bytes into messages, through the type system of the rosbags library."""

import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from prsrl_ros.errors import InputError, require
from prsrl_ros.runs.bags.layout import Channel
from prsrl_ros.share import definition_file

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # which no CDR starts with
_IDL_PARTS = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)


def unpacked(data: bytes) -> bytes:
    """rosbag2 can compress each message by itself."""
    if not data.startswith(_ZSTD_MAGIC):
        return data
    decompressor = require("zstandard", "reading a bag").ZstdDecompressor()
    return bytes(decompressor.decompressobj().decompress(data))


@cache
def decoder(kind: str, text: bytes, encoding: str) -> Callable[[bytes], Any]:
    """For a type, by the definition in the bag if there is one."""
    typesys = require("rosbags.typesys", "reading a bag")
    types = _embedded(typesys, kind, text.decode(), encoding) if text else {}
    _complete(typesys, types, kind)
    store = typesys.get_typestore(typesys.Stores.EMPTY)
    store.register(types)
    definition = store.get_msgdef(kind)

    def decode(data: bytes) -> Any:
        """Unlike the library's own, this allows the spare bytes that rclpy leaves at the end."""
        by_order = definition.deserialize_cdr_le if data[1] else definition.deserialize_cdr_be
        return by_order(data[4:], 0, definition.cls, store)[0]

    return decode


def decoded(channel: Channel, data: bytes) -> Any:
    return decoder(channel.type, channel.definition, channel.encoding)(data)


def _embedded(typesys: Any, kind: str, text: str, encoding: str) -> dict[str, Any]:
    if encoding == "ros2msg":
        return dict(typesys.get_types_from_msg(text, kind))
    parts = filter(str.strip, _IDL_PARTS.split(text)) if encoding.endswith("idl") else ()
    return {n: d for part in parts for n, d in typesys.get_types_from_idl(part).items()}


def _complete(typesys: Any, types: dict[str, Any], kind: str) -> None:
    """Before Iron, SQLite bags held no definitions: Humble's stand in, then installed ones."""
    waiting, seen = [kind], set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        if name not in types:
            types[name] = _standard(typesys).get(name) or _installed(typesys, name)
        waiting += re.findall(r"'(\w+/msg/\w+)'", repr(types[name][1]))


@cache
def _standard(typesys: Any) -> dict[str, Any]:
    return dict(typesys.get_typestore(typesys.Stores.ROS2_HUMBLE).fielddefs)


def _installed(typesys: Any, name: str) -> Any:
    if re.fullmatch(r"\w+/msg/\w+", name) and (file := definition_file(name, [Path(sys.prefix)])):
        return typesys.get_types_from_msg(file.read_text(encoding="utf-8"), name)[name]
    raise InputError(
        f"the bag holds no definition of {name}: source the workspace that has "
        f"{name.partition('/')[0]}"
    )
