title: Everything goes wrong
description: >
  Six equal nodes under loss, duplication and reordering, with partitions, restarts that keep or
  lose their state, a late joiner and clocks that leap, all drawn afresh in each run. Once the
  faults end, every node should give the central answer.

nodes: 6
topology: {shape: geometric, radius: 0.5}
readings: 400
runs: 1000
checkpoints: 20

model:
  type: normal
  fields: [y]
  parameters: {mean: {share: always}, covariance: {share: always}}
truth: {mean: 20, covariance: 1}

faults: {loss: 0.3, duplication: 0.1, delay: 50ms, reordering: 3s, unsynchronised: true}
events:
  - {type: join, at: [0s, 200s], nodes: {random: 1}}
  - {type: partition, at: [0s, 400s], for: [10s, 200s], nodes: {random: 3}}
  - {type: partition, at: [0s, 400s], for: [10s, 200s], nodes: {random: 1}}
  - {type: restart, at: [0s, 400s], for: [0s, 120s], nodes: {random: 1}, state: any}
  - {type: restart, at: [0s, 400s], for: [0s, 5s], nodes: {random: 2}, state: any}
  - {type: restart, at: [300s, 400s], for: [0s, 5s], nodes: {random: 1}, state: any}
  - {type: clock_jump, at: [0s, 400s], by: [1s, 2m], nodes: {random: 1}}
  - {type: clock_jump, at: [0s, 400s], by: [1h, 20000d], nodes: {random: 1}}

rules: [pool]
