# The experiment of Zhu et al. 2022, on a SIMULATED plant (see data/README.md).
name: chiller
data:
  path: ../data/chiller.csv
  simulated: true
  time: timestamp
  target: total_kw
  inputs: [load_kw, chw_supply_c, chw_return_c, chw_flow_m3_h, cw_supply_c, cw_return_c, cw_flow_m3_h]
models:
  - ann
  - svm
  - cart
  # The networks share the ANN's 7-15-1 shape and its trainer, so only the starting weights differ.
  - de-ann
  - jade-ann: {population: 50, generations: 100}
  - ga-bp: {hidden: 15, activation: tanh, trainer: lm}
  # Controls: a straight line, and the evolution's budget spent on plain restarts.
  - linear
  - restart-ann
  - ensemble  # The recommended model.
metrics: [r2, mae, rmse]
validation: {folds: 10, holdout: 0.2, repeats: 3, seed: 0}
