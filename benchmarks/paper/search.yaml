# What the paper leaves open: γ, α, which TD errors move a value, and how use is counted.
plant: helicopter
method: prsrl
steps: 6000
episodes: 500
variants:
  positive: {grid: {gamma: [0.9, 0.95, 0.98], alpha: [0.1, 0.3]}}
  both_signs: {value_update: both, grid: {alpha: [0.1, 0.3, 0.7]}}
  newcomers_favoured: {use_decay: 0.95, newcomer_uses: 1, grid: {value_update: [positive, both]}}
