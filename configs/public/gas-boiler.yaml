# Measured: the gas that a boiler burns for the heat that it gives. The rows have no time.
# Credit: Pacific Northwest National Laboratory, github.com/VOLTTRON/econ-dispatch. Licence: BSD-style.
name: gas-boiler
data:
  path:
    - url: https://raw.githubusercontent.com/VOLTTRON/econ-dispatch/3b4421ac7ef0c57add935f1a8d4d0a35970a8938/componentdrafts/Matlab%20Boiler%20Model/Boiler-Historical-Data.xlsx
      sha256: 262c3a837689d65580a2642a9189ba43e8032ab351e9b7c3f1069e426506b336
  target: Boiler Gas Heat Input (mmBTU) GBP
  inputs: [Boiler Heat Output (mmBTU) QBP]
validation: {folds: 5, repeats: 1}
