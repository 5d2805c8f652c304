title: Mixture, fifteen equal nodes

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: mixture, fields: [y], components: 2}
truth:
  mean.1: 0
  mean.2: 10
  covariance: 1
  weights: [0.5, 0.5]
