"""YAML as users write it, read strictly."""

import re
from typing import Any, BinaryIO

import yaml

from prsrl_ros.errors import InputError

_MAX_VALUES = 200_000
_MAX_DEPTH = 50


def load(what: str, source: str | BinaryIO) -> Any:
    try:
        return yaml.load(source, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{what} is not valid YAML: {error}") from error


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases can make a small file endless."""
        waiting = [(node, 0)]
        for _ in range(_MAX_VALUES):
            if not waiting:
                return super().construct_document(node)
            inner, depth = waiting.pop()
            if depth > _MAX_DEPTH:
                raise yaml.YAMLError("it nests too deeply, or refers to itself")
            if not isinstance(inner, yaml.ScalarNode):
                mapping = isinstance(inner, yaml.MappingNode)
                waiting += [(x[1] if mapping else x, depth + 1) for x in inner.value]
        raise yaml.YAMLError(f"it has too many values: the limit is {_MAX_VALUES:,}")

    def construct_integer(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads `010` as 8 and `1:30` as 90; leave those as they were typed."""
        return int(node.value) if re.fullmatch(r"-?(0|[1-9]\d*)", node.value) else str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_integer)
