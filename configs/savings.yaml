# Avoided energy in a SIMULATED office, whose use was cut by exactly 10% from 2022 (see data/README.md).
name: retrofit
data:
  path: ../data/retrofit.csv
  simulated: true
  time: time
  target: kwh
  inputs: [temp_c]
savings:
  baseline: [2021-01-01, 2021-12-31]
  reporting: [2022-01-01, 2022-12-31]
  model: towt
