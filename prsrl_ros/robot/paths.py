"""A path in the x-y plane, and where a robot is along it."""

import math
import struct
from bisect import bisect_right
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from prsrl_ros.learning.experience import Array
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.robot.geometry import quaternion_of, yaw

MAX_POSES = 100_000
_SAME_POINT = 1e-6  # metres, like the lengths below
_SMOOTHING = 0.1  # to each side, as planners on a grid draw zigzags
_AS_NEAR = 0.25  # where a path passes twice within this, the robot stays on its own pass
_WINDOW = 1.0  # to each side of the last place, which is searched first


class Place(NamedTuple):
    along: float  # from the path's start
    left: float  # of the path


class Path:
    """The line through a nav_msgs/Path's positions. Planners often leave its orientations unset."""

    def __init__(self, frame: str, points: NDArray[Any]) -> None:
        self.frame = frame
        self.points = points  # (k + 1,), as complex numbers
        steps = np.diff(points)
        self._lengths = np.abs(steps)
        self._backs = steps.conj() / self._lengths  # each turns its segment onto the x axis
        headings = np.unwrap(np.angle(steps))
        self._headings: list[float] = headings.tolist()
        self._starts: list[float] = [0.0, *np.cumsum(self._lengths).tolist()]
        self._integrals: list[float] = [0.0, *np.cumsum(headings * self._lengths).tolist()]
        self.length = self._starts[-1]

    @classmethod
    def of(cls, message: Any, frame: str) -> "Path":
        if not 1 <= len(message.poses) <= MAX_POSES:
            raise ValueError(f"it has {len(message.poses):,} poses, not 1 to {MAX_POSES:,}")
        poses = message.poses
        if isinstance(poses, np.ndarray):
            points, last = poses[:, 0] + 1j * poses[:, 1], poses[-1, [6, 3, 4, 5]]
        else:
            poses = [getattr(entry, "pose", entry) for entry in poses]
            points = np.array([complex(pose.position.x, pose.position.y) for pose in poses])
            last = poses[-1].orientation
        if not (np.abs(points) < ABSURD).all():
            raise ValueError("one of its positions is not a believable number")
        points = points[np.r_[True, np.abs(np.diff(points)) > _SAME_POINT]]
        if len(points) == 1:  # the robot is at its goal, which still has a direction
            heading = yaw(quaternion_of(last))
            points = points[0] + np.array([-_SMOOTHING * np.exp(1j * heading), 0])
        return cls(frame, points)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Path) and np.array_equal(self.points, other.points)

    __hash__ = None  # type: ignore[assignment]

    def place(self, x: float, y: float, last_along: float) -> Place:
        """The nearest point, or of several that are as near, the one closest to the last."""
        first, last = self._segment(last_along - _WINDOW), self._segment(last_along + _WINDOW)
        index, distance, place = self._search(complex(x, y), last_along, first, last + 1)
        count = len(self._lengths)
        at_edge = 0 < first == index or index == last < count - 1
        if distance > _AS_NEAR or at_edge:
            *_, place = self._search(complex(x, y), last_along, 0, count)
        return place

    def heading(self, along: float) -> float:
        """The mean direction around a point, not wrapped. The path runs straight past its ends."""
        ahead, behind = self._integral(along + _SMOOTHING), self._integral(along - _SMOOTHING)
        return (ahead - behind) / (2 * _SMOOTHING)

    def curvature(self, start: float, end: float) -> float:
        """The mean between two points, positive to the left."""
        if abs(end - start) < _SMOOTHING:
            start, end = (start + end - _SMOOTHING) / 2, (start + end + _SMOOTHING) / 2
        return (self.heading(end) - self.heading(start)) / (end - start)

    def _search(
        self, point: complex, last_along: float, first: int, stop: int
    ) -> tuple[int, float, Place]:
        relative = (point - self.points[first:stop]) * self._backs[first:stop]
        forward = np.minimum(np.maximum(relative.real, 0.0), self._lengths[first:stop])
        distances = np.abs(relative - forward)
        passes = distances <= distances.min() + _AS_NEAR
        passes[1:] &= distances[1:] <= distances[:-1]
        passes[:-1] &= distances[:-1] <= distances[1:]
        nearest = self._own_pass(np.flatnonzero(passes).tolist(), distances, last_along, first)
        index, offset = first + nearest, complex(relative[nearest])
        distance = float(distances[nearest])
        along = self._starts[index] + float(forward[nearest])
        at_end = not 0 < along < self.length - _SAME_POINT
        left = offset.imag if at_end else math.copysign(distance, offset.imag)
        return index, distance, Place(along, left)

    def _own_pass(self, minima: list[int], distances: Array, last_along: float, first: int) -> int:
        """A zigzag has many local minima in one pass: take the best in the closest pass."""
        along = {index: self._starts[first + index] for index in minima}
        closest = min(minima, key=lambda index: abs(along[index] - last_along))
        reach = 2 * _AS_NEAR + self._lengths[first + closest]
        same_pass = (index for index in minima if abs(along[index] - along[closest]) <= reach)
        return min(same_pass, key=distances.__getitem__)

    def _segment(self, along: float) -> int:
        return min(max(bisect_right(self._starts, along) - 1, 0), len(self._headings) - 1)

    def _integral(self, along: float) -> float:
        index = self._segment(along)
        return self._integrals[index] + self._headings[index] * (along - self._starts[index])


def unpacked_path(data: bytes) -> Any:
    """A serialised nav_msgs/Path, with its poses as an array (n, 7), as `Path.of` takes it.

    rclpy needs 12 ms to make objects of a thousand poses, which a control loop cannot spare.
    """
    order = "<" if data[1] else ">"
    body, number = data[4:], struct.Struct(f"{order}I").unpack_from  # CDR aligns from here
    end = 12 + number(body, 8)[0]  # of the header: a stamp, and a frame's length and letters
    header = SimpleNamespace(frame_id=body[12 : end - 1].decode(errors="replace"))
    end += -end % 4 + 4
    poses = []
    for _ in range(number(body, end - 4)[0]):
        start = end + 12 + number(body, end + 8)[0]
        start += -start % 8
        poses.append(body[start : (end := start + 56)])
    values = np.frombuffer(b"".join(poses), f"{order}f8")
    return SimpleNamespace(header=header, poses=values.reshape(-1, 7))


class Progress:
    """Follows one robot along the paths of one topic."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._point = (math.nan, math.nan)
        self._place = Place(0.0, 0.0)

    def place(self, path: Path, x: float, y: float) -> Place:
        if path is not self._path or (x, y) != self._point:
            same = path is self._path or path == self._path
            self._place = path.place(x, y, self._place.along if same else 0.0)
            self._path, self._point = path, (x, y)
        return self._place
