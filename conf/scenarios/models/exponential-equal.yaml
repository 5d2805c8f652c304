title: Exponential, fifteen equal nodes

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: exponential, fields: [wait]}
truth:
  rate: 2
