"""Bags in rosbag2's format, written, repaired and read without ROS."""
