# The paper's method with its constants, for its full 5,000 episodes.
# The paper's scale: --seeds 10
plant: helicopter
steps: 6000
variants:
  teacher: {method: teacher, episodes: 100}
  prsrl: {method: prsrl, episodes: 5000}
