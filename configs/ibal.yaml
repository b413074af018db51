# A measured plant: chiller 1 of NIST's Intelligent Building Agents Laboratory, in the HILFT tests
# (doi:10.18434/mds2-3058). The files are not shipped; docs/data.md says how to get them.
#
#   hvacbench run configs/ibal.yaml --data HILFT/KPI_Analysis/IBAL
name: ibal
data:
  path: ../HILFT/KPI_Analysis/IBAL/**/data.csv
  time: date_time  # One day a file, with no year, from 00:01 to 24:00.
  date_order: mdy
  stamps: end
  group: test_day
  derive:  # From °F, US gallons a minute and W.
    test_day: file
    chw_supply_c: (ch1_e_out_rtd - 32) / 1.8
    chw_return_c: (ch1_e_in_rtd - 32) / 1.8
    chw_flow_m3_h: ch1_f_e * 0.22712470704
    cw_supply_c: (pump4_out_rtd - 32) / 1.8
    cw_return_c: (ch1_c_out_rtd - 32) / 1.8
    cw_flow_m3_h: ch1_f_c * 0.22712470704
    total_kw: (ch1_power + ch2_power + pump1_power + pump2_power + pump3_power + pump4_power) / 1000
  keep:  # Chiller 1 runs alone, with flow on both sides.
    - ch1_on == 1
    - ch2_on == 0
    - ch1_power > 1000
    - ch1_f_e > 5
    - ch1_f_c > 5
  resample:
    every: 15min
    coverage: 1  # All 15 minutes must pass.
    derive:  # From the means, and as for water (4.1868 kJ/(kg K), 1,000 kg/m³), though the fluid is glycol.
      load_kw: chw_flow_m3_h * 1000 / 3600 * 4.1868 * (chw_return_c - chw_supply_c)
  target: total_kw
  inputs: [load_kw, chw_supply_c, chw_return_c, chw_flow_m3_h, cw_supply_c, cw_return_c, cw_flow_m3_h]
setpoints:
  controls:  # The condenser supply was held near 29.4 °C, so advice stays there whatever its limits.
    chw_supply_c: {min: 4, max: 10, step: 0.1}
    chw_flow_m3_h: {min: 4, max: 6, step: 0.1}
    cw_supply_c: {min: 20, max: 32, step: 0.1}
    cw_flow_m3_h: {min: 4, max: 6, step: 0.1}
  follows:  # As for water. The condenser return is logged about 0.7 K below its rule, which the report points out.
    chw_return_c: chw_supply_c + load_kw / (1.163 * chw_flow_m3_h)
    cw_return_c: cw_supply_c + (load_kw + total_kw) / (1.163 * cw_flow_m3_h)
  by: load_kw
