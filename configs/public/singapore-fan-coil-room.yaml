# Measured: the cooling of a room with a fan coil, at the National University of Singapore, every five minutes.
# Credit: ROBOD, Tekler et al. 2022 (doi:10.1007/s12273-022-0925-9). Licence: CC BY 4.0, by a third party's account.
name: singapore-fan-coil-room
data:
  path:
    - url: https://raw.githubusercontent.com/ideas-lab-nus/robod/6577c3b0fe734b6d6977cf23ef3ef8d79850d0c1/Data/combined_Room1.csv
      sha256: 34a3d7a1946945c5321f06fbe38639d74e47e40fdd0df086c635d3ed73a63f3d
  time: timestamp
  target: chilled_water_energy
  inputs: [dry_bulb_temp, outdoor_relative_humidity, global_horizontal_solar_radiation, occupant_count, temp_setpoint, hour]
validation: {folds: 5, repeats: 1}
