# Measured: the cooling of a room with an air handler, at the National University of Singapore, every five minutes.
# Credit: ROBOD, Tekler et al. 2022 (doi:10.1007/s12273-022-0925-9). Licence: CC BY 4.0, by a third party's account.
name: singapore-air-handler-room
data:
  path:
    - url: https://raw.githubusercontent.com/ideas-lab-nus/robod/6577c3b0fe734b6d6977cf23ef3ef8d79850d0c1/Data/combined_Room3.csv
      sha256: be7dcfabe03ee398a54c680fc338ac1768d2a099dff14f9f3f2baab92bdddaab
  time: timestamp
  target: chilled_water_energy
  inputs: [dry_bulb_temp, outdoor_relative_humidity, global_horizontal_solar_radiation, occupant_count, temp_setpoint, hour]
validation: {folds: 5, repeats: 1}
