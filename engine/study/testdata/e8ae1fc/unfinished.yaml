seed: 6
defaults: {steps: 5, epsilon: 0.01}
cases:
  - {name: tv, command: tv, depth: 2, pairs: 120000}
  - {name: couple, command: couple, pairs: 100000}
  - {name: hypercube, command: tv hypercube, size: 4, pairs: 400000}
  - {name: shuffle, command: tv shuffle, size: 4, pairs: 300000}
  - {name: matrix, command: tv matrix, rows: [[0.9, 0.1], [0.2, 0.8]], pairs: 200000}
  - {name: bound, command: bound}
