title: Regression, fifteen equal nodes

nodes: 15
topology: grid
readings: 200
runs: 100
checkpoints: 10

model: {type: regression, response: y, fields: [x1, x2]}
truth:
  intercept: 3
  slopes: [0.5, -1]
  noise: 1
