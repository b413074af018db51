# The experiment of Lu et al. 2022, on two SIMULATED campus buildings (see data/README.md).
name: building
data:
  path: ../data/building.csv
  simulated: true
  time: month
  group: building
  target: kwh
  inputs: [mean_temp_c, floor_area_m2, non_vacation_share]
models:
  - bp
  - ga-bp
  - bp: {label: bp-auto, hidden: auto}  # Lu's search for the hidden size
  - linear
  - ensemble  # The model to try first.
metrics: [mape, rmse, r2]
validation:
  folds: 10
  holdout: 6      # 42 rows train, 6 test
  repeats: 3
  seed: 0
  block_by: time  # Two buildings are too few to test on unseen ones.
grey: {normalisation: mean, resolution: 0.5}
