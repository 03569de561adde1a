# An arm whose joint_trajectory_controller is sent a stream of targets. See docs/recipes.md.
/**:
  ros__parameters:
    steps: 200  # 8 s
    robot:
      rate_hz: 25.0
      inputs:
        joints: {topic: joint_states, type: sensor_msgs/msg/JointState, max_age_sec: 0.3}
        target:  # the teacher's own topic says where the arm should be
          topic: streamer/joint_trajectory
          type: trajectory_msgs/msg/JointTrajectory
          max_age_sec: 0.3
      state:
        pan_error:
          field: joints.position[shoulder_pan_joint] - target.points[0].positions[shoulder_pan_joint]
          unit: rad
          soft_limits: 0.1
          limits: 0.3
          weight: 1000.0
        pan_speed_error:
          field: joints.velocity[shoulder_pan_joint] - target.points[0].velocities[shoulder_pan_joint]
        pan_angle: {field: "target.points[0].positions[shoulder_pan_joint]"}
        pan_speed: {field: "target.points[0].velocities[shoulder_pan_joint]"}
        pan_acceleration: {field: "rate(target.points[0].velocities[shoulder_pan_joint])"}
        lift_error:
          field: joints.position[shoulder_lift_joint] - target.points[0].positions[shoulder_lift_joint]
          unit: rad
          soft_limits: 0.1
          limits: 0.3
          weight: 1000.0
        lift_speed_error:
          field: joints.velocity[shoulder_lift_joint] - target.points[0].velocities[shoulder_lift_joint]
        lift_angle: {field: "target.points[0].positions[shoulder_lift_joint]"}
        lift_speed: {field: "target.points[0].velocities[shoulder_lift_joint]"}
        lift_acceleration: {field: "rate(target.points[0].velocities[shoulder_lift_joint])"}
        elbow_error:
          field: joints.position[elbow_joint] - target.points[0].positions[elbow_joint]
          unit: rad
          soft_limits: 0.1
          limits: 0.3
          weight: 1000.0
        elbow_speed_error:
          field: joints.velocity[elbow_joint] - target.points[0].velocities[elbow_joint]
        elbow_angle: {field: "target.points[0].positions[elbow_joint]"}
        elbow_speed: {field: "target.points[0].velocities[elbow_joint]"}
        elbow_acceleration: {field: "rate(target.points[0].velocities[elbow_joint])"}
        wrist1_error:
          field: joints.position[wrist_1_joint] - target.points[0].positions[wrist_1_joint]
          unit: rad
          soft_limits: 0.1
          limits: 0.3
          weight: 1000.0
        wrist1_speed_error:
          field: joints.velocity[wrist_1_joint] - target.points[0].velocities[wrist_1_joint]
        wrist1_angle: {field: "target.points[0].positions[wrist_1_joint]"}
        wrist1_speed: {field: "target.points[0].velocities[wrist_1_joint]"}
        wrist1_acceleration: {field: "rate(target.points[0].velocities[wrist_1_joint])"}
        wrist2_error:
          field: joints.position[wrist_2_joint] - target.points[0].positions[wrist_2_joint]
          unit: rad
          soft_limits: 0.1
          limits: 0.3
          weight: 1000.0
        wrist2_speed_error:
          field: joints.velocity[wrist_2_joint] - target.points[0].velocities[wrist_2_joint]
        wrist2_angle: {field: "target.points[0].positions[wrist_2_joint]"}
        wrist2_speed: {field: "target.points[0].velocities[wrist_2_joint]"}
        wrist2_acceleration: {field: "rate(target.points[0].velocities[wrist_2_joint])"}
        wrist3_error:
          field: joints.position[wrist_3_joint] - target.points[0].positions[wrist_3_joint]
          unit: rad
          soft_limits: 0.1
          limits: 0.3
          weight: 1000.0
        wrist3_speed_error:
          field: joints.velocity[wrist_3_joint] - target.points[0].velocities[wrist_3_joint]
        wrist3_angle: {field: "target.points[0].positions[wrist_3_joint]"}
        wrist3_speed: {field: "target.points[0].velocities[wrist_3_joint]"}
        wrist3_acceleration: {field: "rate(target.points[0].velocities[wrist_3_joint])"}
      action:  # a joint that is left out passes through as it is
        pan:
          field: points[0].positions[shoulder_pan_joint]
          unit: rad
          bounds: 3.14
          max_correction: 0.04
          stop: hold
        lift:
          field: points[0].positions[shoulder_lift_joint]
          unit: rad
          bounds: 3.14
          max_correction: 0.04
          stop: hold
        elbow:
          field: points[0].positions[elbow_joint]
          unit: rad
          bounds: 3.14
          max_correction: 0.04
          stop: hold
        wrist1:
          field: points[0].positions[wrist_1_joint]
          unit: rad
          bounds: 3.14
          max_correction: 0.04
          stop: hold
        wrist2:
          field: points[0].positions[wrist_2_joint]
          unit: rad
          bounds: 3.14
          max_correction: 0.04
          stop: hold
        wrist3:
          field: points[0].positions[wrist_3_joint]
          unit: rad
          bounds: 3.14
          max_correction: 0.04
          stop: hold
      teacher: {topic: streamer/joint_trajectory, max_age_sec: 0.3}
      command: {topic: arm_controller/joint_trajectory, type: trajectory_msgs/msg/JointTrajectory}
