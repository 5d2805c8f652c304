models:
  a: &mixture
    type: mixture
    fields: [x, y]
    components: 2
    combine: diffusion
    combine_weights: metropolis
    window: 50
    iterations: 3
    parameters:
      mean: {tolerance: 1, prior: {mean: [[0, 0], [2, 2]], variance: 10}}
      mean.2: {share: never, name: other}
      covariance: {share: always, prior: {scale: [[2, 0], [0, 2]], dof: 5}}
      weights: {prior: {concentration: 1}}
  b: {<<: *mixture, combine: pool}
  c: {type: regression, response: z, fields: [x, y], intercept: false, noise_variance: 0.5,
      blocks: {gain: [x], rest: [y]}, half_life: 200 observations}
  d: {type: logistic, response: z, fields: [x]}
  e: {type: poisson, fields: [n], exposure: t, parameters: {rate: {prior: {shape: 1, rate: 2}}}}
  f: {type: exponential, fields: [t]}
  g: {type: bernoulli, fields: [ok]}
  h: {type: categorical, fields: [state], categories: [on, off]}
