title: Categorical, fifteen equal nodes

nodes: 15
topology: grid
readings: 400
runs: 100
checkpoints: 10

model: {type: categorical, fields: [state], categories: [idle, running, fault]}
truth:
  probabilities: [0.5, 0.3, 0.2]
