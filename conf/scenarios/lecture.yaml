# Xavier, "Estimation in static undirected networks" (lecture, 2016).
title: Nodes that cannot solve the problem alone
description: >
  Each node senses two of six coefficients, so none can find them all. With a window of 1 and
  Metropolis weights, diffusion is the lecture's estimator.

nodes: 15
topology: [1 -- 2, 1 -- 3, 1 -- 4, 2 -- 3, 2 -- 5, 3 -- 4, 3 -- 6, 4 -- 7, 5 -- 6, 5 -- 8, 6 -- 7,
           6 -- 9, 7 -- 10, 8 -- 9, 8 -- 11, 9 -- 10, 9 -- 12, 10 -- 13, 11 -- 12, 11 -- 14,
           12 -- 13, 12 -- 14, 13 -- 15, 14 -- 15]
readings: 1000
runs: 50

model:
  type: regression
  response: y
  fields: [x1, x2, x3, x4, x5, x6]
  intercept: false
  noise_variance: 1
  parameters: {slopes: {share: always}}
truth:
  slopes: {choose: [{around: 0, sd: 1}]}
data: {visible: 2}

rules:
  none: {}
  diffusion: {window: 1, combine_weights: metropolis}
  pool: {}
