title: One node of fifteen shifts, and comes back
description: >
  One node's level moves by one noise sd for five half-lives. It should leave its group within one
  half-life, leave the others where they were, and rejoin once the shift has faded.

nodes: 15
topology: grid
readings: 4000
runs: 200
checkpoints: 50

model: {type: normal, fields: [y], half_life: 200 observations}
truth: {mean: 20, covariance: 1}
events:
  - {type: change, at: 1000s, for: 1000s, nodes: {random: 1}, add: {mean: 1}}

rules: [none, pool]
