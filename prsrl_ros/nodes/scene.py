"""The helicopter for RViz: odometry and markers, in ROS's frame conventions."""

from collections.abc import Callable

from geometry_msgs.msg import Point, Quaternion, Vector3
from nav_msgs.msg import Odometry
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from prsrl_interfaces.msg import Decision, Observation
from prsrl_ros.nodes.base import RunNode
from prsrl_ros.plants import Helicopter
from prsrl_ros.plants.contract import Plant
from prsrl_ros.plants.helicopter.frames import in_ros_frames

_LOOK_SEC = 1.0
_COLOURS = {
    Decision.TEACHER: ColorRGBA(r=0.2, g=0.45, b=0.9, a=1.0),
    Decision.LEARNER: ColorRGBA(r=0.15, g=0.75, b=0.35, a=1.0),
}
_OTHER = ColorRGBA(r=0.9, g=0.25, b=0.2, a=1.0)
_TARGET = ColorRGBA(r=1.0, g=0.85, b=0.2, a=0.6)
_PARTS = ((Marker.CUBE, (1.4, 0.25, 0.25)), (Marker.CYLINDER, (1.5, 1.5, 0.02)))  # body, rotor


def make_scene(node: RunNode, plant: Plant) -> Callable[[Observation], None]:
    """What to call after each observation."""
    return _HelicopterScene(node, plant).show if isinstance(plant, Helicopter) else lambda _: None


class _HelicopterScene:
    """Publishes only while someone listens, as building these costs more than a step does."""

    def __init__(self, node: RunNode, helicopter: Helicopter) -> None:
        self._helicopter = helicopter
        self._odometry = node.create_publisher(Odometry, "odom", 10)
        self._markers = node.create_publisher(MarkerArray, "markers", 10)
        self._watched = False
        node.create_timer(_LOOK_SEC, self._look, clock=node.steady_clock)

    def _look(self) -> None:
        self._watched = any(p.get_subscription_count() for p in (self._odometry, self._markers))

    def show(self, observation: Observation) -> None:
        if not self._watched:
            return
        position, attitude, velocity, rates = (
            dict(zip("xyzw", part.tolist(), strict=False))
            for part in in_ros_frames(self._helicopter.motion)
        )
        header = Header(stamp=observation.stamp, frame_id="map")
        odometry = Odometry(header=header, child_frame_id="base_link")
        pose = odometry.pose.pose
        pose.position, pose.orientation = Point(**position), Quaternion(**attitude)
        odometry.twist.twist.linear = Vector3(**velocity)
        odometry.twist.twist.angular = Vector3(**rates)
        self._odometry.publish(odometry)

        colour = _COLOURS.get(observation.applied_by, _OTHER)
        markers = [Marker(type=Marker.SPHERE, scale=Vector3(x=0.3, y=0.3, z=0.3), color=_TARGET)]
        for kind, (x, y, z) in _PARTS:
            markers.append(Marker(type=kind, pose=pose, scale=Vector3(x=x, y=y, z=z), color=colour))
        for index, marker in enumerate(markers):
            marker.header, marker.ns, marker.id = header, "helicopter", index
        self._markers.publish(MarkerArray(markers=markers))
