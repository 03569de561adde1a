# The helicopter's defaults. Copy this file and pass it as config:=FILE to change them.
/**:
  ros__parameters:
    plant: helicopter
    wind: 2009/1
    episodes: 30
    steps: 600
    # The paper's constants, on unscaled states.
    sigma: 0.009
    theta: 0.3
    k: 6.0
    eta: 49735
    scales: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    # Velocity, position, angular rates and attitude. Height has no limit.
    limits_low: [-5.0, -5.0, -5.0, -20.0, -20.0, -.inf, -12.566, -12.566, -12.566, -0.2588, -0.2588, -0.2588]
    limits_high: [5.0, 5.0, 5.0, 20.0, 20.0, .inf, 12.566, 12.566, 12.566, 0.2588, 0.2588, 0.2588]
    # Neutral sticks, and the collective that carries the weight.
    stop_command: [0.0, 0.0, 0.0, 0.2327]
    # Values for one method alone.
    per_method:
      guided:
        sigma: auto
        theta: auto
        scales: auto
        roughness: 20.0  # its reward has no price on the sticks' movement
        # The attitude is limited as a whole, so each axis gets only a part of it.
        soft_low: [-3.5, -3.5, -3.5, -15.0, -15.0, -.inf, -3.0, -3.0, -3.0, -0.2, -0.14, -0.1]
        soft_high: [3.5, 3.5, 3.5, 15.0, 15.0, .inf, 3.0, 3.0, 3.0, 0.2, 0.14, 0.1]
