title: Logistic, fifteen equal nodes

nodes: 15
topology: grid
readings: 600
runs: 100
checkpoints: 10

model: {type: logistic, response: y, fields: [x1, x2]}
truth:
  intercept: -0.5
  slopes: [1, -0.5]
