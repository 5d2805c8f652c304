title: Bernoulli, fifteen equal nodes

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: bernoulli, fields: [failed]}
truth:
  probability: 0.4
