title: Two groups, two standard errors apart
description: >
  The hardest case for any rule: the readings cannot tell two groups this close from one. Pooling
  still lowers the error, but its intervals are too short.

nodes: 15
readings: 400
runs: 100
checkpoints: 5

model: {type: normal, fields: [x]}
truth: {mean: {cycle: [0, 0.1]}, covariance: 1}

rules: [none, pool]
