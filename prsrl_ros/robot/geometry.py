"""Rotations, poses and vectors, in plain floats: NumPy is slow on three numbers."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

Point = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z, w, of unit length."""

ORIGIN: Point = (0.0, 0.0, 0.0)
UNTURNED: Quaternion = (0.0, 0.0, 0.0, 1.0)


class Pose(NamedTuple):
    """A position and an orientation in a frame, which is empty if the message names none."""

    frame: str
    position: Point = ORIGIN
    orientation: Quaternion = UNTURNED

    def carrying(self, other: "Pose") -> "Pose":
        """`other`, which is given relative to this pose, in this pose's frame."""
        (x, y, z), (dx, dy, dz) = self.position, rotated(other.position, self.orientation)
        orientation = _product(self.orientation, other.orientation)
        return Pose(self.frame, (x + dx, y + dy, z + dz), orientation)

    def inverse(self) -> "Pose":
        """The frame's origin, relative to this pose."""
        (x, y, z), (i, j, k, w) = self.position, self.orientation
        back = (-i, -j, -k, w)
        return Pose("", rotated((-x, -y, -z), back), back)


def rotated(vector: Point, rotation: Quaternion) -> Point:
    (x, y, z), (i, j, k, w) = vector, rotation
    a, b, c = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
    return (x + w * a + j * c - k * b, y + w * b + k * a - i * c, z + w * c + i * b - j * a)


def _product(first: Quaternion, second: Quaternion) -> Quaternion:
    (a, b, c, d), (x, y, z, w) = first, second
    return (
        d * x + a * w + b * z - c * y,
        d * y + b * w + c * x - a * z,
        d * z + c * w + a * y - b * x,
        d * w - a * x - b * y - c * z,
    )


def wrapped(angle: Any) -> Any:
    """The same direction in [-pi, pi], for a number or an array."""
    return angle - math.tau * ((angle + math.pi) // math.tau)


def is_point(value: Any) -> bool:
    if hasattr(value, "tolist"):
        return bool(getattr(value, "shape", ()) == (3,))
    return hasattr(value, "x") and hasattr(value, "y") and not hasattr(value, "w")


def is_quaternion(value: Any) -> bool:
    if hasattr(value, "__len__"):
        return len(value) == 4 and not isinstance(value, str | bytes)
    return all(hasattr(value, part) for part in "xyzw")


def point_of(value: Any) -> Point:
    """From a message with x, y and perhaps z, or from an array of three."""
    x, y, z = (value.x, value.y, getattr(value, "z", 0.0)) if hasattr(value, "x") else value
    return float(x), float(y), float(z)


def quaternion_of(value: Any) -> Quaternion:
    """From a Quaternion message, or from an array in PX4's order: w, x, y, z."""
    w, x, y, z = map(float, (value.w, value.x, value.y, value.z) if hasattr(value, "w") else value)
    length = math.hypot(x, y, z, w)
    if not 0.9 < length * length < 1.1:
        raise ValueError(f"its quaternion has length {length:.3g}")
    return x / length, y / length, z / length, w / length


def roll(rotation: Quaternion) -> float:
    x, y, z, w = rotation
    return math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)


def pitch(rotation: Quaternion) -> float:
    x, y, z, w = rotation
    return math.asin(min(max(2 * (w * y - z * x), -1.0), 1.0))


def yaw(rotation: Quaternion) -> float:
    x, y, z, w = rotation
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


ANGLES: dict[str, Callable[[Quaternion], float]] = {"roll": roll, "pitch": pitch, "yaw": yaw}
"""As in REP 103: rotations about the fixed x, y and z axes, in that order."""
