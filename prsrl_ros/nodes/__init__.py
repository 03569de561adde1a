"""The ROS 2 nodes: the only place that imports rclpy. They are wiring around the core."""

import sys

# ROS loads its code generator with the first message type, 2.4 MB, unless it cannot be imported.
sys.modules.setdefault("rosidl_generator_py.generate_py_impl", None)  # type: ignore[arg-type]
