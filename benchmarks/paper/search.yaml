# What the paper leaves open: γ, α, which TD errors move a value, and how use is counted.
# This grid is 36 runs of three million steps each.
plant: helicopter
method: prsrl
steps: 6000
episodes: 500
grid:
  gamma: [0.9, 0.95, 0.98]
  alpha: [0.1, 0.3, 0.7]
  value_update: [positive, both]
variants:
  lifetime_counts: {use_decay: 1, newcomer_uses: 0}
  newcomers_favoured: {use_decay: 0.95, newcomer_uses: 1}
