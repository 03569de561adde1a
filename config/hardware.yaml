# Defaults on hardware. Your own file, passed as config:=FILE, adds the robot and its teacher.
/**:
  ros__parameters:
    plant: hardware
    teacher: topic
    episodes: 100
    steps: 600
    record: true
