"""Two runs in one namespace would answer each other, so each node holds a lock on its name."""

import os
import socket
from collections.abc import Iterable
from typing import TYPE_CHECKING

from prsrl_ros.errors import InputError

if TYPE_CHECKING:
    from prsrl_ros.settings import Settings


def only_one(name: str, settings: "Settings") -> socket.socket:
    """The socket is only a lock."""
    place = f"domain {os.environ.get('ROS_DOMAIN_ID') or 0}, namespace /{settings.namespace}"
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0prsrl {name} {place}"[:100])
    except OSError:
        lock.close()
        raise InputError(f"another run is using {place}: give this one a namespace") from None
    return lock


def check_vacant(names: Iterable[str], settings: "Settings") -> None:
    """Refuse a second run before any of its nodes can be heard by the first."""
    for name in names:
        only_one(name, settings).close()
