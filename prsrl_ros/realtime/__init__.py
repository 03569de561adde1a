"""Real time without ROS: who commands in each period, and the checks before arming."""
