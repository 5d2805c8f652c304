title: Poisson, fifteen equal nodes

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: poisson, fields: [count], exposure: hours}
truth:
  rate: 4
data: {exposure: [0.5, 1.5]}
