title: Normal, fifteen equal nodes

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: normal, fields: [y]}
truth:
  mean: 20
  covariance: 1
