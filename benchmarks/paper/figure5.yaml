# Who acts in known and unknown states, under each gate.
# The paper's scale: --seeds 10 episodes:=5000
plant: helicopter
steps: 6000
episodes: 50
grid: {seed: [0, 1]}
variants:
  displaced: {method: prsrl, grid: {k: [1, 3, 6, 12]}}
  undisplaced: {method: prsrl, gate: undisplaced, grid: {k: [6, 12]}}
  pisrl: {method: pisrl}
