# Failures and return on the business plant, at the paper's scale.
plant: business
steps: 52
episodes: 100
grid: {seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
variants:
  displaced: {method: prsrl, grid: {k: [1, 3, 6, 12]}}
  undisplaced: {method: prsrl, gate: undisplaced, grid: {k: [1, 3, 6, 12]}}
  pisrl: {method: pisrl}
  evolution: {method: evolution}
  teacher: {method: teacher}
