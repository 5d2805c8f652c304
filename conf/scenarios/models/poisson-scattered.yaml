# A node's standard error is sqrt(4 / 200) = 0.14.
title: Poisson, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: poisson, fields: [count], exposure: hours}
truth:
  rate: {around: 4, sd: 0.71}
data: {exposure: [0.5, 1.5]}
