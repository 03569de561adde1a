# A base under Nav2; see docs/recipes.md. This is the draft of `prsrl init`, with more patient ages
# and the changes that are marked.
/**:
  ros__parameters:
    steps: 200  # changed: 10 s
    robot:
      rate_hz: 20.0  # the controller's
      inputs:
        plan: {topic: plan, type: nav_msgs/msg/Path, max_age_sec: .inf}  # sent now and then
        odom: {topic: odom, type: nav_msgs/msg/Odometry, max_age_sec: 0.3}
        scan: {topic: scan, type: sensor_msgs/msg/LaserScan, max_age_sec: 0.5}  # added
      state:
        cross_track:
          field: cross_track(plan, odom)
          unit: m
          soft_limits: 0.14
          limits: 0.5  # added
          weight: 1200.0
        heading_error: {field: "heading_error(plan, odom)", unit: rad, soft_limits: 0.23}
        curvature_0: {field: "curvature(plan, odom, 0, 0.3)", unit: 1/m}
        curvature_1: {field: "curvature(plan, odom, 0.3, 0.6)", unit: 1/m}
        curvature_2: {field: "curvature(plan, odom, 0.6, 0.9)", unit: 1/m}
        curvature_3: {field: "curvature(plan, odom, 0.9, 1.2)", unit: 1/m}
        odom_speed_x: {field: odom.twist.twist.linear.x, unit: m/s}
        odom_turn_z: {field: odom.twist.twist.angular.z, unit: rad/s}
      failure: nearest(scan) < 0.2  # added
      action:
        # Changed: the smoother's bounds, and next to no say in the speed, since a robot that
        # crawls would track well.
        speed_x: {field: twist.linear.x, unit: m/s, bounds: 0.5, max_correction: 0.005, stop: 0.0}
        turn_z: {field: twist.angular.z, unit: rad/s, bounds: 2.0, max_correction: 0.5, stop: 0.0}
      teacher: {topic: cmd_vel_controller, max_age_sec: 0.3}
      command: {topic: cmd_vel_nav, type: geometry_msgs/msg/TwistStamped}  # changed
      applied: {topic: cmd_vel, max_age_sec: 0.3}  # added
