# A node's standard error is 1 / sqrt(200) = 0.071 for each mean.
title: Mixture, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: mixture, fields: [y], components: 2}
truth:
  mean.1: {around: 0, sd: 0.35}
  mean.2: {around: 10, sd: 0.35}
  covariance: 1
  weights: [0.5, 0.5]
