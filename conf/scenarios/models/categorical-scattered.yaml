# Concentrations that add up to 15 give the variance of 16 readings: 25 times that of 400.
title: Categorical, nodes scattered by five standard errors

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: categorical, fields: [state], categories: [idle, running, fault]}
truth:
  probabilities: {dirichlet: [7.5, 4.5, 3]}
