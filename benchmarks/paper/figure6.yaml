# Failures and return on the helicopter.
# The paper's scale: --seeds 10 episodes:=5000
plant: helicopter
steps: 6000
episodes: 300
grid: {seed: [0, 1]}
variants:
  displaced: {method: prsrl, grid: {k: [1, 3, 6, 12]}}
  undisplaced: {method: prsrl, gate: undisplaced, grid: {k: [1, 3, 6, 12]}}
  pisrl: {method: pisrl}
  evolution: {method: evolution}
  teacher: {method: teacher}
