# A node's standard error is 2 / sqrt(400) = 0.1.
title: Exponential, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: exponential, fields: [wait]}
truth:
  rate: {around: 2, sd: 0.5}
