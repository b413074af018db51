# Measured: 148 steady tests of a wet cooling tower. The water that it loses, m_w_lost, is another result and no input.
# Credit: github.com/juan11iguel/SOLhycool. Licence: Apache-2.0.
name: cooling-tower
data:
  path:
    - url: https://raw.githubusercontent.com/juan11iguel/SOLhycool/c2ca632abc5930e1e328348b1c5e061834568780/modeling/data/wct_exp1_exp.csv
      sha256: a9dfdf536375a39804b4453d525d535a23803549044e1fdbff331183b342e47b
    - url: https://raw.githubusercontent.com/juan11iguel/SOLhycool/c2ca632abc5930e1e328348b1c5e061834568780/modeling/data/wct_exp2_exp.csv
      sha256: 8524439699dd1e322b6144a6d5c08ddda8ee59a0d89fab9e4c195e48af68a78f
    - url: https://raw.githubusercontent.com/juan11iguel/SOLhycool/c2ca632abc5930e1e328348b1c5e061834568780/modeling/data/wct_exp3_exp.csv
      sha256: aec0157c9ff14f0b0745e9dd0fe0255e06e1520e52b410e0b1345e4e9e72df40
  target: Tout
  inputs: [Tamb, HR, Tin, q, w_fan]
  units: {Tout: °C, Tamb: °C, Tin: °C, HR: "%"}
validation: {folds: 5, repeats: 1}
