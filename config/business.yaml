# The business plant's defaults. Copy this file and pass it as config:=FILE to change them.
/**:
  ros__parameters:
    plant: business
    episodes: 100
    steps: 52
    sigma: 0.04
    k: 6.0
    scales: [500.0, 4000.0, 80.0, 3.0, 20.0, 20.0, 40.0, 120.0, 0.03, 0.3, 4.0, 0.08]
    # In real time: ten quarters a second, and the teacher's mean decisions when it is silent.
    rate_hz: 10.0
    stop_command: [102.0, 250.0, 180.0, 180.0, 70.0, 58.0, 59.0, 239.0, 77.0, 5029.0]
    per_method:
      prsrl: {eta: 503, gamma: 0.5}
      pisrl: {eta: 503, gamma: 0.5}
