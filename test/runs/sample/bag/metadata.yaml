rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1799070623208377194
  duration:
    nanoseconds: 2995978443
  message_count: 4079
  topics_with_message_count:
  - topic_metadata:
      name: /recorded/description
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 1
  - topic_metadata:
      name: /recorded/case_base_status
      type: prsrl_interfaces/msg/CaseBaseStatus
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 10
  - topic_metadata:
      name: /recorded/decision
      type: prsrl_interfaces/msg/Decision
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 1350
  - topic_metadata:
      name: /recorded/command
      type: prsrl_interfaces/msg/Command
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 1350
  - topic_metadata:
      name: /recorded/observation
      type: prsrl_interfaces/msg/Observation
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 1359
  - topic_metadata:
      name: /recorded/episode_result
      type: prsrl_interfaces/msg/EpisodeResult
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: ''
    message_count: 9
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - bag_0.mcap
  files:
  - path: bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1799070623208377194
    duration:
      nanoseconds: 2995978443
    message_count: 4079
  custom_data: {}
  ros_distro: ''
