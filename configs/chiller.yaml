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
  - ensemble  # The model to try first.
metrics: [r2, mae, rmse]
validation: {folds: 10, holdout: 0.2, repeats: 3, seed: 0}
setpoints:
  controls:  # Chilled water above 13 °C would not dry the air.
    chw_supply_c: {min: 7, max: 13, step: 0.1}
    chw_flow_m3_h: {min: 25, max: 36, step: 0.5}
    cw_supply_c: {min: 24, max: 33, step: 0.1}
    cw_flow_m3_h: {min: 38, max: 52, step: 0.5}
  follows:  # The heat balance of each loop. Water carries 1.163 kWh per m³ and K.
    chw_return_c: chw_supply_c + load_kw / (1.163 * chw_flow_m3_h)
    cw_return_c: cw_supply_c + (load_kw + total_kw) / (1.163 * cw_flow_m3_h)
  by: load_kw
