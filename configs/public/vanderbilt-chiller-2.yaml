# Measured: chiller 2 of the Engineering Science Building, Vanderbilt University, with its pumps and tower fans.
# Credit: github.com/hazrmard/EngineeringScienceBuilding. Licence: not stated.
name: vanderbilt-chiller-2
data:
  path:
    - url: https://raw.githubusercontent.com/hazrmard/EngineeringScienceBuilding/0ffc3c8234ecca50606cfd9ed1e1d464f998b832/SystemInfo/ESB%20Chiller%202.csv
      sha256: f493321e8f2aca2f9ecacdc8592025ccfbcf54591b09d08c5036e745964d2e7d
  time: Time
  keep: [PowChi > 0, Tons > 0]
  target: PowIn
  inputs: [Tons, TempEvapOut, TempEvapIn, TempCondIn, TempWetbulb]  # KWPerTon and the Pow columns give PowIn away.
  units: {PowIn: W, Tons: W, TempEvapOut: K, TempEvapIn: K, TempCondIn: K, TempWetbulb: K}  # Tons is in W too.
  roles: {load: Tons, chw_supply: TempEvapOut, chw_return: TempEvapIn, cw_supply: TempCondIn}
validation: {folds: 5, repeats: 1}
