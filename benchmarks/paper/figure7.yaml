# Learning from teachers that crash.
# The paper's scale: --seeds 10 episodes:=5000
plant: helicopter
steps: 6000
episodes: 40
grid:
  seed: [0, 1]
  teacher: [poor, very_poor]
variants:
  alone: {method: teacher}
  pisrl: {method: pisrl}
  prsrl: {method: prsrl}
  guided: {method: guided}
