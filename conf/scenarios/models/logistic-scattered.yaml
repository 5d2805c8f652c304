# A node's standard error is about 0.1 for each coefficient.
title: Logistic, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 600
runs: 100
checkpoints: 10

model: {type: logistic, response: y, fields: [x1, x2]}
truth:
  intercept: {around: -0.5, sd: 0.5}
  slopes: {around: [1, -0.5], sd: 0.5}
