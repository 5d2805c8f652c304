title: Categorical, 0.4 events per node

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: categorical, fields: [state], categories: [idle, running, fault]}
truth:
  probabilities: [0.6, 0.398, 0.002]
