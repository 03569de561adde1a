# PI-SRL with and without its first step, in which it clones the teacher.
# The paper's scale: --seeds 10 episodes:=5000
plant: helicopter
steps: 6000
episodes: 300
grid: {seed: [0, 1]}
variants:
  pisrl: {method: pisrl}
  pisrl_from_empty: {method: pisrl, clone_episodes: 0}
  teacher: {method: teacher}
