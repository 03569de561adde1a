#!/usr/bin/env python3
"""A teacher for the helicopter as a node of your own: all it needs of us is the advice service.

python examples/outside_teacher.py &
prsrl launch helicopter teacher:=service:advise_hover
"""

import rclpy
from rclpy.node import Node

from prsrl_interfaces.srv import Advise


def advise(request: Advise.Request, response: Advise.Response) -> Advise.Response:
    """A controller with a memory would go through all the observations; this one has none."""
    forward, right, down, x, y, z, _, _, _, roll, pitch, yaw = request.observations[-1].state
    response.action = [
        -0.02 * y - 0.04 * right - 0.75 * roll + 0.02,
        -0.02 * x - 0.035 * forward + 0.8 * pitch,
        -0.2 * yaw,
        0.05 * z + 0.13 * down + 0.23,
    ]
    return response


if __name__ == "__main__":
    rclpy.init()
    node = Node("hover_controller")
    node.create_service(Advise, "advise_hover", advise)
    try:
        rclpy.spin(node)
    except KeyboardInterrupt:
        pass
    except Exception:
        if rclpy.ok():  # otherwise a signal has shut ROS down, perhaps in mid-callback
            raise
