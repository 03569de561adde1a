# Compares the gates on two plants: prsrl sweep benchmarks/gates.yaml
# docs/survey.md holds the table.
grid:
  seed: [0, 1, 2]
  method: [prsrl]

variants:
  helicopter:
    plant: helicopter
    grid: &gates
      gate:
        - none
        - reuse
        - uniform
        - demonstration
        - step
        - sigmoid
        - confidence
        - blend
        - fatal
        - sigmoid,fatal

  # The noise is raised: with the default, even a run with no gate hardly fails.
  business: &business
    plant: business
    episodes: 50
    sigma: 0.12
    grid: *gates

  # lookahead needs limits from which the teacher can recover. Beyond them the teacher acts under
  # any gate, so "none" shows what the limits do alone.
  helicopter-limits:
    plant: helicopter
    soft_low: [-2, -2, -2, -6, -6, -6, -1, -1, -1, -0.2, -0.2, -0.2]
    soft_high: [2, 2, 2, 6, 6, 6, 1, 1, 1, 0.2, 0.2, 0.2]
    grid: &limited
      gate: [none, lookahead]

  business-limits:
    <<: *business
    # Net assets, which start at 8,000 k€.
    soft_low: [7800, -.inf, -.inf, -.inf, -.inf, -.inf, -.inf, -.inf, -.inf, -.inf, -.inf, -.inf]
    grid: *limited
