# Dedecius and Seckarova (2017), section VI-A. The network stands in for its Figure 2.
title: One mixture on every node
description: >
  The paper's experiment VI-A. Fifteen nodes see the same mixture of three components. The paper's
  rule is given its priors and tolerances; pool is given nothing.

nodes: 15
topology: [1 -- 2, 1 -- 3, 1 -- 4, 2 -- 3, 2 -- 5, 3 -- 4, 3 -- 6, 4 -- 7, 5 -- 6, 5 -- 8, 6 -- 7,
           6 -- 9, 7 -- 10, 8 -- 9, 8 -- 11, 9 -- 10, 9 -- 12, 10 -- 13, 11 -- 12, 11 -- 14,
           12 -- 13, 12 -- 14, 13 -- 15, 14 -- 15]
readings: 1500
runs: 50

model: {type: mixture, fields: [y1, y2], components: 3}
truth:
  mean.1: [-2, -3]
  mean.2: [5, 0]
  mean.3: [1, 4]
  covariance.1: [[1.5, 0.9], [0.9, 2.5]]
  covariance.2: [[1, 0], [0, 1]]
  covariance.3: [[2.5, 0], [0, 2]]
  weights: [0.3, 0.3, 0.4]

rules:
  no cooperation:
    combine: diffusion
    window: 50
    iterations: 15
    parameters:
      mean: {share: never, prior: &means {mean: [[-5, -5], [5, 0], [5, 5]], variance: 10}}
      covariance: {share: never, prior: &covariances {scale: 0.1, dof: 5}}
      weights: &weights {share: never, prior: {concentration: 1}}
  diffusion:
    window: 50
    iterations: 15
    parameters:
      mean: {tolerance: 1, prior: *means}
      covariance: {tolerance: 1, prior: *covariances}
      weights: *weights
  pool: {}
