# Dedecius and Seckarova (2017), section VI-B. The network stands in for its Figure 2.
title: Mixtures that share some parameters
description: >
  The paper's experiment VI-B. All nodes share the first mean. The second mean and each covariance
  take one of two values, and every node has weights of its own. No node is told who shares what.
  The paper's rule is given its priors and tolerances; pool is given nothing.

nodes: 15
topology: [1 -- 2, 1 -- 3, 1 -- 4, 2 -- 3, 2 -- 5, 3 -- 4, 3 -- 6, 4 -- 7, 5 -- 6, 5 -- 8, 6 -- 7,
           6 -- 9, 7 -- 10, 8 -- 9, 8 -- 11, 9 -- 10, 9 -- 12, 10 -- 13, 11 -- 12, 11 -- 14,
           12 -- 13, 12 -- 14, 13 -- 15, 14 -- 15]
readings: 1500
runs: 50

model: {type: mixture, fields: [y1, y2], components: 2}
truth:
  mean.1: [-10, -10]
  mean.2: {choose: [[-2, -2], [2, 2]]}
  covariance: {choose: [{wishart: 0.01, dof: 500}, {wishart: 0.03, dof: 500}]}
  weights: {dirichlet: [100, 100]}

rules:
  no cooperation:
    combine: diffusion
    window: 50
    iterations: 10
    parameters:
      mean: {share: never, prior: &means {mean: [[-15, -15], [0, 0]], variance: 10}}
      covariance: {share: never, prior: &covariances {scale: 0.1, dof: 5}}
      weights: &weights {share: never, prior: {concentration: 1}}
  diffusion:
    window: 50
    iterations: 3
    parameters:
      mean: {tolerance: 1, prior: *means}
      covariance: {tolerance: 0.05, prior: *covariances}
      weights: *weights
  pool: {}
