"""A bare rclpy relay: the yardstick for the delay from advice to command."""

import rclpy
from trajectory_msgs.msg import JointTrajectory

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("relay")
    commands = node.create_publisher(JointTrajectory, "relayed", 10)
    node.create_subscription(JointTrajectory, "to_relay", commands.publish, 10)
    rclpy.spin(node)
