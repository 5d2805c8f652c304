# Dedecius and Seckarova (2017), section V. The paper gives the equations but no numbers.
title: Two nodes with one mean and different noise
description: >
  The paper's illustrative example (section V). The nodes share their mean but not their variance,
  and are not told so.

nodes: 2
readings: 1000
runs: 200

model: {type: normal, fields: [y]}
truth:
  mean: 20
  covariance: {cycle: [1, 4]}

rules:
  none: {}
  diffusion:
    parameters:
      mean: {tolerance: 1}
      covariance: {tolerance: 0.05}
  pool: {}
