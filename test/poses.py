"""Poses and transforms as plain messages, and configurations that read them."""

import math

from robot_mappings import config_reading, message
from scipy.spatial.transform import Rotation

AGELESS = {"a": {"topic": "a", "type": "p/A", "max_age_sec": math.inf}}


def xyz(point):
    return dict(zip("xyz", [*map(float, point), 0.0], strict=False))


def xyzw(rotation):
    turn = rotation if isinstance(rotation, Rotation) else Rotation.from_euler("z", rotation)
    return dict(zip("xyzw", turn.as_quat().tolist(), strict=True))


def header(frame, sec=0):
    return {"frame_id": frame, "stamp": {"sec": sec, "nanosec": 0}}


def posed(frame, point, rotation=0.0):
    pose = {"position": xyz(point), "orientation": xyzw(rotation)}
    return message(header=header(frame), pose=pose)


def transform(parent, child, point, rotation=0.0, sec=0):
    moved = {"translation": xyz(point), "rotation": xyzw(rotation)}
    stamped = message(header=header(parent, sec), child_frame_id=child, transform=moved)
    return message(transforms=[stamped])


def reading(*fields, **changes):
    *others, last = fields
    state = {f"s{i}": {"field": field} for i, field in enumerate(others)}
    return config_reading(last, state=state, **changes)
