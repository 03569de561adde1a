# All that the learner is told about the example robot. docs/robot-config.md explains each key.
/**:
  ros__parameters:
    teacher: topic
    episodes: 15
    steps: 400  # 20 s
    history: 6  # 0.3 s, which covers the thrusters' delay and the transport's
    robot:
      rate_hz: 20.0
      inputs:
        odom: {topic: odom, type: nav_msgs/msg/Odometry, max_age_sec: 0.25}
        goal: {topic: goal, type: nav_msgs/msg/Odometry, max_age_sec: 0.25}
        depth:
          topic: depth
          type: geometry_msgs/msg/PointStamped
          max_age_sec: 0.25
          frozen_after_sec: 0.5
      state:
        forward_error:
          field: odom.pose.pose.position.x
          setpoint: goal.pose.pose.position.x
          unit: m
          max_jump: 0.15
          soft_limits: 0.4
          limits: 1.0
          weight: 100.0
        up_error:
          field: depth.point.z
          setpoint: goal.pose.pose.position.z
          unit: m
          max_jump: 0.15
          soft_limits: 0.4
          limits: 1.0
          weight: 100.0
        forward_speed_error:
          field: odom.twist.twist.linear.x
          setpoint: goal.twist.twist.linear.x
          unit: m/s
          weight: 10.0
        up_speed_error:
          field: odom.twist.twist.linear.z
          setpoint: goal.twist.twist.linear.z
          unit: m/s
          weight: 10.0
        goal_forward_speed: {field: goal.twist.twist.linear.x, unit: m/s}
        goal_up_speed: {field: goal.twist.twist.linear.z, unit: m/s}
      action:
        forward:
          field: force.x
          unit: newton
          bounds: 50.0
          max_correction: 25.0
          rate_limit: 300.0
          stop: 3.0
        up:
          field: force.z
          unit: newton
          bounds: 50.0
          max_correction: 25.0
          rate_limit: 300.0
          stop: 8.0  # 0 sinks
      command: {topic: thrust/learner, type: geometry_msgs/msg/Wrench}
      teacher: {topic: thrust/pid, max_age_sec: 0.25}
      # human: {topic: thrust/teleop}
      # deadman: {topic: joy, button: 4}
