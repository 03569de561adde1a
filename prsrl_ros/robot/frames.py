"""The tree of coordinate frames, from the latest transforms on /tf and /tf_static."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from prsrl_ros.errors import InputError
from prsrl_ros.plants.plausible import ABSURD
from prsrl_ros.robot.geometry import Pose, point_of, quaternion_of
from prsrl_ros.robot.section import Section

MAX_FRAMES = 10_000
_LEAST_AGE_SEC = 0.5  # a localiser publishes once a scan


@dataclass(frozen=True, kw_only=True)
class FrameTopics:
    KEYS: ClassVar = "topic static_topic max_age_sec"
    TYPE: ClassVar = "tf2_msgs/msg/TFMessage"

    topic: str
    static_topic: str
    max_age_sec: float

    @classmethod
    def parse(cls, section: Section, default_age_sec: float) -> "FrameTopics":
        topic = section.graph_name("topic") if "topic" in section else "/tf"
        static = section.graph_name("static_topic") if "static_topic" in section else ""
        return cls(
            topic=topic,
            static_topic=static or f"{topic}_static",
            max_age_sec=section.positive("max_age_sec", max(default_age_sec, _LEAST_AGE_SEC)),
        )


class _Link(NamedTuple):
    parent: str
    stamped: Any  # a TransformStamped, which is read only if it is needed
    heard_sec: float | None  # None if it is static


class FrameTree:
    def __init__(self, topics: FrameTopics) -> None:
        self._topics = topics
        self._links: dict[str, _Link] = {}
        self.now_sec = 0.0
        self.newest_sec = -math.inf
        """When the newest transform that was used since this was last set had come."""

    def receive(self, message: Any, now_sec: float, *, static: bool) -> None:
        for stamped in message.transforms:
            child = frame_name(stamped.child_frame_id)
            old = self._links.get(child)
            if old is None and len(self._links) >= MAX_FRAMES:
                continue
            stamp = stamped.header.stamp
            repeated = old and (stamp.sec or stamp.nanosec) and stamp == old.stamped.header.stamp
            if static or not repeated:
                parent = frame_name(stamped.header.frame_id)
                self._links[child] = _Link(parent, stamped, None if static else now_sec)

    def forget(self) -> None:
        """Keep only what is static, as that is never sent again."""
        self._links = {name: link for name, link in self._links.items() if link.heard_sec is None}

    def express(self, pose: Pose, frame: str) -> Pose:
        """`pose` in another frame. What names no frame is taken to be in the other's."""
        if pose.frame == frame or not (pose.frame and frame):
            return pose
        up, down = self._ancestry(pose.frame), self._ancestry(frame)
        if up[-1] != down[-1]:
            known = sorted({*self._links, *(link.parent for link in self._links.values())})
            heard = f"which have {', '.join(known[:12])}" if known else "where nothing was heard"
            raise InputError(
                f"no transform links {pose.frame} to {frame} on {self._topics.topic} and "
                f"{self._topics.static_topic}, {heard}"
            )
        while up and down and up[-1] == down[-1]:
            del up[-1], down[-1]
        for child in up:
            pose = self._placement(child).carrying(pose)
        for child in reversed(down):
            pose = self._placement(child).inverse().carrying(pose)
        return Pose(frame, pose.position, pose.orientation)

    def _ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        chain = [frame]
        while link := self._links.get(chain[-1]):
            if len(chain) > len(self._links):
                raise InputError(f"the transforms above {frame} form a loop")
            chain.append(link.parent)
        return chain

    def _placement(self, child: str) -> Pose:
        """Where a frame is in its parent."""
        parent, stamped, heard_sec = self._links[child]
        if heard_sec is not None:
            allowed_sec = self._topics.max_age_sec
            if abs(age := self.now_sec - heard_sec) > allowed_sec:
                raise InputError(
                    f"the transform from {parent} to {child} is stale: no new one for {age:.3g} s "
                    f"(frames.max_age_sec is {allowed_sec:.3g})"
                )
            self.newest_sec = max(self.newest_sec, heard_sec)
        try:
            position = point_of(stamped.transform.translation)
            if not math.hypot(*position) < ABSURD:
                raise ValueError(f"its translation is {position}")
            return Pose(parent, position, quaternion_of(stamped.transform.rotation))
        except ValueError as error:
            raise InputError(
                f"the transform from {parent} to {child} is not usable: {error}"
            ) from None


def frame_name(frame_id: str) -> str:
    """tf2 ignores the leading slash that older drivers write."""
    return frame_id.removeprefix("/")
