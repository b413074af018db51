# Measured: six test days of chiller 1 and the pumps of NIST's Intelligent Building Agents Laboratory.
# Credit: the HILFT tests (doi:10.18434/mds2-3058). Licence: MIT.
name: nist-chiller
data:
  path:
    - url: https://raw.githubusercontent.com/DrexelBSEG/HILFT/6a149b88dd6f80fe3725c1217fe639e5e0324bde/KPI_Analysis/IBAL/Atlanta/Eff/Default/data.csv
      sha256: 0684514c4fe3d99dba7bca7a9732448bee4a7526fe89feeb76d0de917b04d8a0
    - url: https://raw.githubusercontent.com/DrexelBSEG/HILFT/6a149b88dd6f80fe3725c1217fe639e5e0324bde/KPI_Analysis/IBAL/Tucson/Eff/Default/data.csv
      sha256: e7c02a672d8995c29cef4cab4a3754742b87d40d9b812cbecf6c3fe0faf6cfd2
    - url: https://raw.githubusercontent.com/DrexelBSEG/HILFT/6a149b88dd6f80fe3725c1217fe639e5e0324bde/KPI_Analysis/IBAL/Buffalo/Eff/Default/data.csv
      sha256: 6e43639755af536fda5476fec85e07d1b9b1a6b83dd35f2fe942a99e7f9afa4e
    - url: https://raw.githubusercontent.com/DrexelBSEG/HILFT/6a149b88dd6f80fe3725c1217fe639e5e0324bde/KPI_Analysis/IBAL/NewYorkCity/Eff/Default/data.csv
      sha256: 71061c5a78734966fd6caebe201f121c2030e85fea6cbd59df2a7af30d18d6d9
    - url: https://raw.githubusercontent.com/DrexelBSEG/HILFT/6a149b88dd6f80fe3725c1217fe639e5e0324bde/KPI_Analysis/IBAL/Atlanta/Eff/ExtrmSum/data.csv
      sha256: 5dbab5194dcf88e438c42563d67f4b9fa35a15f910c4f7d12c574a46e44e2de5
    - url: https://raw.githubusercontent.com/DrexelBSEG/HILFT/6a149b88dd6f80fe3725c1217fe639e5e0324bde/KPI_Analysis/IBAL/Tucson/Eff/TypShldr/data.csv
      sha256: e3fb86c8dccc882216423f900ab6442abcce6b307900cbdbe080763559fa2372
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
  roles: {load: load_kw, chw_supply: chw_supply_c, chw_return: chw_return_c, cw_supply: cw_supply_c, cw_return: cw_return_c}
validation: {folds: 5, repeats: 1}
