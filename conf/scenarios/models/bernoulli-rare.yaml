title: Bernoulli, 0.4 events per node

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: bernoulli, fields: [failed]}
truth:
  probability: 0.002
