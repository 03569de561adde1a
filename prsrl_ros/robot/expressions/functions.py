"""The functions that an expression may call. Each takes numbers, or arrays of them, alike."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from prsrl_ros.robot import geometry
from prsrl_ros.robot.frames import FrameTree
from prsrl_ros.robot.geometry import Pose, wrapped
from prsrl_ros.robot.paths import Path, Place, Progress
from prsrl_ros.robot.scans import Scan
from prsrl_ros.robot.signals import Kind

NUMBER, POSE, VECTOR, PATH, SCAN = Kind.NUMBER, Kind.POSE, Kind.VECTOR, Kind.PATH, Kind.SCAN


class NamedFrame(Pose):
    """The origin of a frame whose name is written in the expression."""


class Function(NamedTuple):
    compute: Callable[..., Any]
    takes: tuple[Kind, ...] = (NUMBER,)
    optional: int = 0  # how many of the last arguments may be left out together
    gives: Kind = NUMBER
    angle: bool = False  # whether it gives one that is wrapped to ±pi
    framed: bool = False  # whether it takes the frame tree first
    tracked: bool = False  # whether it takes the progress along its path next

    @property
    def elementwise(self) -> bool:
        return set(self.takes) == {NUMBER}


def _clip(value: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(value, low), high)


def _angle(name: str, pose: Pose) -> float:
    return geometry.ANGLES[name](pose.orientation)


def _pose_in(frames: FrameTree, pose: Pose, viewer: Pose) -> Pose:
    _check_named(pose, viewer)
    seen = viewer.inverse().carrying(frames.express(pose, viewer.frame))
    return seen._replace(frame=viewer.frame if viewer == Pose(viewer.frame) else "")


def _vector_in(frames: FrameTree, vector: Pose, viewer: Pose) -> Pose:
    axes = _pose_in(frames, Pose(vector.frame), viewer)
    return Pose(axes.frame, geometry.rotated(vector.position, axes.orientation))


def _check_named(pose: Pose, viewer: Pose) -> None:
    """Two messages are taken to share a frame if one names none, but a named frame is meant."""
    if isinstance(viewer, NamedFrame) and not pose.frame:
        raise ValueError(f"its message names no frame, so it cannot be put in {viewer.frame}")


def _distance(frames: FrameTree, pose: Pose, viewer: Pose) -> float:
    return math.hypot(*_pose_in(frames, pose, viewer).position)


def _bearing(frames: FrameTree, pose: Pose, viewer: Pose) -> float:
    x, y, _ = _pose_in(frames, pose, viewer).position
    return math.atan2(y, x)


def _located(frames: FrameTree, progress: Progress, path: Path, robot: Pose) -> tuple[Place, Pose]:
    _check_named(Pose(path.frame), robot)
    robot = frames.express(robot, path.frame)
    return progress.place(path, *robot.position[:2]), robot


def _cross_track(frames: FrameTree, progress: Progress, path: Path, robot: Pose) -> float:
    return _located(frames, progress, path, robot)[0].left


def _heading_error(frames: FrameTree, progress: Progress, path: Path, robot: Pose) -> float:
    place, robot = _located(frames, progress, path, robot)
    return float(wrapped(geometry.yaw(robot.orientation) - path.heading(place.along)))


def _curvature(
    frames: FrameTree, progress: Progress, path: Path, robot: Pose, start: float, end: float
) -> float:
    along = _located(frames, progress, path, robot)[0].along
    return path.curvature(along + start, along + end)


def _remaining(frames: FrameTree, progress: Progress, path: Path, robot: Pose) -> float:
    return path.length - _located(frames, progress, path, robot)[0].along


_ON_PATH = partial(Function, takes=(PATH, POSE), framed=True, tracked=True)
_PLAIN = "abs sqrt exp log log10 sin cos tan tanh sign floor ceil round degrees radians"

FUNCTIONS: dict[str, Function] = {
    **{name: Function(getattr(np, name)) for name in _PLAIN.split()},
    **{f"a{name}": Function(getattr(np, f"arc{name}")) for name in ("sin", "cos", "tan")},
    "atan2": Function(np.arctan2, (NUMBER, NUMBER), angle=True),
    "hypot": Function(np.hypot, (NUMBER, NUMBER)),
    "clip": Function(_clip, (NUMBER, NUMBER, NUMBER)),
    "wrap": Function(wrapped, angle=True),
    **{name: Function(partial(_angle, name), (POSE,), angle=True) for name in geometry.ANGLES},
    "nearest": Function(Scan.nearest, (SCAN, NUMBER, NUMBER), optional=2),
    "pose_in": Function(_pose_in, (POSE, POSE), gives=POSE, framed=True),
    "vector_in": Function(_vector_in, (VECTOR, POSE), gives=VECTOR, framed=True),
    "distance": Function(_distance, (POSE, POSE), framed=True),
    "bearing": Function(_bearing, (POSE, POSE), angle=True, framed=True),
    "cross_track": _ON_PATH(_cross_track),
    "heading_error": _ON_PATH(_heading_error, angle=True),
    "curvature": _ON_PATH(_curvature, takes=(PATH, POSE, NUMBER, NUMBER)),
    "remaining": _ON_PATH(_remaining),
}


def _folded(pairwise: Callable[[Any, Any], Any], *values: Any) -> Any:
    return reduce(pairwise, values)


def _mean(*values: Any) -> Any:
    return sum(values) / len(values)


REDUCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "min": (np.minimum.reduce, partial(_folded, np.minimum)),
    "max": (np.maximum.reduce, partial(_folded, np.maximum)),
    "sum": (np.add.reduce, partial(_folded, np.add)),
    "mean": (np.mean, _mean),
    "norm": (np.linalg.norm, partial(_folded, np.hypot)),
}
"""Of one array, and of several numbers."""
