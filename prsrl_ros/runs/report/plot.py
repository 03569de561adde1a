"""Numbers to the coordinates, ticks and paths of an SVG chart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from prsrl_ros.learning.experience import Array
from prsrl_ros.runs.summary import rounded

_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 14, 10, 24
_LOG_RATIO = 10


def number(value: float | None, digits: int = 4) -> str:
    """With a true minus sign."""
    return "–" if value is None else rounded(value, digits).replace("-", "−")


class Axis:
    """A range that holds `values`. With `may_be_log`, a wide one of one sign is logarithmic."""

    def __init__(
        self,
        *values: ArrayLike,
        margin: float = 0.06,
        may_be_log: bool = False,
        whole: bool = False,
    ) -> None:
        flat = np.concatenate([np.ravel(part) for part in values]).astype(float)
        flat = flat[np.isfinite(flat)]
        low, high = (flat.min(), flat.max()) if len(flat) else (0.0, 1.0)
        self.log = bool(may_be_log and low * high > 0 and max(low / high, high / low) > _LOG_RATIO)
        self._sign = math.copysign(1, high)
        self._whole = whole
        low, high = self._scaled(np.array([low, high]))
        flat_line = high - low <= 1e-9 * abs(high)
        pad = (abs(high) / 10 or 1.0) if flat_line else margin * (high - low)
        self._low, self._high = low - pad, high + pad

    def share(self, values: ArrayLike) -> Array:
        """From 0 at the low end to 1 at the high end."""
        scaled = self._scaled(np.asarray(values, dtype=float))
        return np.clip((scaled - self._low) / (self._high - self._low), 0, 1)

    def ticks(self, most: int) -> list[float]:
        """Round values: steps of 1, 2 or 5 times a power of ten, or those powers."""
        if self.log:
            powers = sorted(self._sign * end for end in (self._low, self._high))
            decades = range(math.floor(powers[0]), math.ceil(powers[1]))
            leads = (1, 3) if len(decades) <= most else (1,)
            sizes = [lead * 10.0**p for p in decades[:: 1 + len(decades) // 12] for lead in leads]
            return [self._sign * s for s in sizes if powers[0] <= math.log10(s) <= powers[1]]
        rough = max((self._high - self._low) / most, 1.0 if self._whole else 0.0)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(lead * power for lead in (1, 2, 5, 10) if lead * power >= rough)
        first, last = math.ceil(self._low / step - 1e-9), math.floor(self._high / step + 1e-9)
        return [index * step for index in range(first, last + 1)]

    def _scaled(self, values: Array) -> Array:
        return self._sign * np.log10(np.abs(values)) if self.log else values


PERCENT = Axis([0, 100], margin=0.03)


def thinned(values: ArrayLike, most: int = 500) -> Array:
    """A long series as the means of equal stretches."""
    values = np.asarray(values, dtype=float)
    stretch = np.arange(len(values)) // max(-(-len(values) // most), 1)
    return np.bincount(stretch, values) / np.bincount(stretch)


class Mark(NamedTuple):
    style: str  # its CSS classes
    path: str
    tip: str = ""


@dataclass
class Plot:
    """Marks are drawn in the order in which they are added."""

    x: Axis
    y: Axis
    size: tuple[int, int]
    title: str = ""
    x_label: str = ""
    y_suffix: str = ""
    marks: list[Mark] = field(default_factory=list)

    @property
    def frame(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the drawing area."""
        return _LEFT, _TOP, self.size[0] - _RIGHT, self.size[1] - _BOTTOM

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        ticks = self.x.ticks(self.size[0] // 70)
        return [(round(float(self._xs(tick)), 1), number(tick, 6)) for tick in ticks]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        ticks = self.y.ticks(max(self.size[1] // 42, 5))
        return [(round(float(self._ys(t)), 1), number(t, 6) + self.y_suffix) for t in ticks]

    def line(self, xs: ArrayLike, ys: ArrayLike, style: str, tip: str = "") -> None:
        self._add(f"line {style}", ["M" + " ".join(self._points(xs, ys))], tip)

    def dots(self, xs: ArrayLike, ys: ArrayLike, style: str, tip: str = "") -> None:
        self._add(f"dots {style}", [f"M{point}h0" for point in self._points(xs, ys)], tip)

    def area(self, xs: ArrayLike, ys: ArrayLike, style: str) -> None:
        bottom, ends = round(float(self._ys(0)), 1), self._xs(xs)
        outline = " ".join(self._points(xs, ys))
        self._add(f"area {style}", [f"M{ends[0]:.1f},{bottom} {outline} {ends[-1]:.1f},{bottom}z"])

    def band(self, xs: Array, low: Array, high: Array, style: str) -> None:
        if (low < high).any():
            outline = [*self._points(xs, high), *self._points(xs[::-1], low[::-1])]
            self._add(f"area faint {style}", [f"M{' '.join(outline)}z"])

    def level(self, y: float, style: str, tip: str = "") -> None:
        left, _, right, _ = self.frame
        self._add(f"line {style}", [f"M{left},{self._ys(y):.1f}H{right}"], tip)

    def posts(self, xs: ArrayLike, style: str) -> None:
        """Vertical lines over the whole height."""
        _, top, _, bottom = self.frame
        self._add(
            f"line {style}", [f"M{x},{top}V{bottom}" for x in np.unique(self._xs(xs).round())]
        )

    def flag(self, x: float, style: str, tip: str) -> None:
        """A small triangle on the upper edge."""
        self._add(f"flag {style}", [f"M{self._xs(x):.1f},{_TOP + 1}l-5,-10h10z"], tip)

    def _add(self, style: str, parts: Sequence[str], tip: str = "") -> None:
        if "".join(parts).strip("M"):
            self.marks.append(Mark(style, "".join(parts), tip))

    def _points(self, xs: ArrayLike, ys: ArrayLike) -> Iterator[str]:
        pairs = zip(self._xs(xs).tolist(), self._ys(ys).tolist(), strict=True)
        return (f"{x:.1f},{y:.1f}" for x, y in pairs if not math.isnan(y))

    def _xs(self, values: ArrayLike) -> Array:
        left, _, right, _ = self.frame
        return left + (right - left) * self.x.share(values)

    def _ys(self, values: ArrayLike) -> Array:
        _, top, _, bottom = self.frame
        return bottom - (bottom - top) * self.y.share(values)
