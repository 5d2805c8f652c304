title: Two groups, from alike to six standard errors apart
description: >
  The groups differ by 0.2, and n readings have a standard error of 1 over the root of n. So the
  gap starts hidden in the noise, and is six standard errors at the end. The hardest stretch for any
  rule is between two and three, at 100 to 225 readings, where two groups pass for one.

nodes: 15
readings: 900
runs: 200
checkpoints: 90

model: {type: normal, fields: [x]}
truth: {mean: {cycle: [0, 0.2]}, covariance: 1}

rules: [none, pool]
