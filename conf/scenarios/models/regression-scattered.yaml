# A node's standard error is 1 / sqrt(200) = 0.071 for each coefficient.
title: Regression, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: regression, response: y, fields: [x1, x2]}
truth:
  intercept: {around: 3, sd: 0.35}
  slopes: {around: [0.5, -1], sd: 0.35}
  noise: 1
