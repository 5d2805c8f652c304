title: Poisson, 0.4 events per node

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: poisson, fields: [count], exposure: hours}
truth:
  rate: 0.002
data: {exposure: [0.5, 1.5]}
