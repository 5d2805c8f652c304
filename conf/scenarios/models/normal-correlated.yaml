title: Normal, equal nodes with smooth readings

nodes: 15
topology: grid
readings: 2000
runs: 100
checkpoints: 10

model: {type: normal, fields: [y]}
truth:
  mean: 20
  covariance: 1
data: {correlation: 0.9}
