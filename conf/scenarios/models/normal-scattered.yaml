# A node's standard error is 1 / sqrt(200) = 0.071.
title: Normal, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: normal, fields: [y]}
truth:
  mean: {around: 20, sd: 0.35}
  covariance: 1
