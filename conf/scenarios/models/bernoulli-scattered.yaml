# A node's standard error is sqrt(0.4 * 0.6 / 400) = 0.024.
title: Bernoulli, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: bernoulli, fields: [failed]}
truth:
  probability: {around: 0.4, sd: 0.12}
