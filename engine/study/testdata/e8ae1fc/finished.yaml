seed: 5
defaults: {steps: 10, epsilon: 0.01}
cases:
  - {name: tv, command: tv, depth: 2, pairs: 16384}
  - {name: couple, command: couple, pairs: 1024}
  - {name: hypercube, command: tv hypercube, size: 3, pairs: 4096}
  - {name: shuffle, command: tv shuffle, size: 4, pairs: 4096}
  - {name: matrix, command: tv matrix, rows: [[0.9, 0.1], [0.2, 0.8]], pairs: 4096}
  - {name: exact, command: exact, depth: 2}
  - {name: exact matrix, command: exact matrix, rows: [[0.9, 0.1], [0.2, 0.8]]}
  - {name: exact shuffle, command: exact shuffle, size: 4}
  - {name: bound, command: bound}
