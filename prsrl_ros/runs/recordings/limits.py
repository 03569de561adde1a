"""How much a run can start from. Recordings are held in memory."""

from pathlib import Path

from prsrl_ros.errors import InputError
from prsrl_ros.spec import Spec

MAX_STEPS = 2_000_000
MAX_NUMBERS = 100_000_000
MAX_TABLE_BYTES = 100_000_000


def most_steps(spec: Spec) -> int:
    return min(MAX_STEPS, MAX_NUMBERS // (len(spec.state_names) + len(spec.action_names)))


def check_size(path: Path, steps: float, spec: Spec) -> None:
    if steps > (most := most_steps(spec)):
        raise InputError(
            f"with {path} the recordings have {steps:,.0f} steps, and the limit is {most:,}: "
            "give only a part, such as some of a bag's files"
        )
