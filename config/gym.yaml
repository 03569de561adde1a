# Defaults for a Gymnasium environment. Give env, failure and teacher as arguments.
/**:
  ros__parameters:
    plant: gym
    episodes: 30
    steps: 1000
