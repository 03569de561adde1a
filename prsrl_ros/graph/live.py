"""The settings that were changed while a run goes on, kept for a node that is restarted."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prsrl_ros.runs.atomic import replacing
from prsrl_ros.settings import DECLARED

LIVE_SETTINGS = "PRSRL_LIVE_SETTINGS"
"""Set by the launchers, to a file that lasts as long as they do."""


def live_settings() -> dict[str, Any]:
    path = Path(os.environ.get(LIVE_SETTINGS, ""))
    return json.loads(path.read_bytes()) if path.is_file() else {}


def keep_live_settings(values: Mapping[str, Any]) -> None:
    live = {n: x for n, x in values.items() if n in DECLARED and DECLARED[n].rules.live}
    if live and LIVE_SETTINGS in os.environ:
        with replacing(Path(os.environ[LIVE_SETTINGS]), durable=False) as stream:
            stream.write(json.dumps(live_settings() | live).encode())
