# A multicopter that is flown by velocity setpoints through mavros. See docs/recipes.md.
/**:
  ros__parameters:
    steps: 200  # 10 s
    robot:
      rate_hz: 20.0
      inputs:
        pose:
          topic: mavros/local_position/pose
          type: geometry_msgs/msg/PoseStamped
          max_age_sec: 0.3
        velocity:
          topic: mavros/local_position/velocity_local
          type: geometry_msgs/msg/TwistStamped
          max_age_sec: 0.3
        path:
          topic: offboard/reference
          type: trajectory_msgs/msg/MultiDOFJointTrajectory
          max_age_sec: 0.3
      state:
        east_error:
          field: pose.pose.position.x
          setpoint: path.points[0].transforms[0].translation.x
          unit: m
          soft_limits: 1.2
          limits: 2.5
          weight: 10.0
        east_speed_error:
          field: velocity.twist.linear.x
          setpoint: path.points[0].velocities[0].linear.x
        east_speed: {field: "path.points[0].velocities[0].linear.x"}
        east_acceleration: {field: "path.points[0].accelerations[0].linear.x"}
        north_error:
          field: pose.pose.position.y
          setpoint: path.points[0].transforms[0].translation.y
          unit: m
          soft_limits: 1.2
          limits: 2.5
          weight: 10.0
        north_speed_error:
          field: velocity.twist.linear.y
          setpoint: path.points[0].velocities[0].linear.y
        north_speed: {field: "path.points[0].velocities[0].linear.y"}
        north_acceleration: {field: "path.points[0].accelerations[0].linear.y"}
        up_error:
          field: pose.pose.position.z
          setpoint: path.points[0].transforms[0].translation.z
          unit: m
          soft_limits: 1.2
          limits: 2.5
          weight: 10.0
        up_speed_error:
          field: velocity.twist.linear.z
          setpoint: path.points[0].velocities[0].linear.z
        up_speed: {field: "path.points[0].velocities[0].linear.z"}
        up_acceleration: {field: "path.points[0].accelerations[0].linear.z"}
      action:  # no stop: if the offboard node dies, the autopilot's own failsafe must see silence
        east: {field: twist.linear.x, unit: m/s, bounds: 4.0, max_correction: 3.0}
        north: {field: twist.linear.y, unit: m/s, bounds: 4.0, max_correction: 3.0}
        up: {field: twist.linear.z, unit: m/s, bounds: 4.0, max_correction: 3.0}
      teacher: {topic: offboard/cmd_vel, max_age_sec: 0.3}
      command: {topic: mavros/setpoint_velocity/cmd_vel, type: geometry_msgs/msg/TwistStamped}
