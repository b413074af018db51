# Measured: the hourly electricity of building b0 of the University of Cambridge in 2017-18, with the weather at Bedford.
# Credit: Langtry & Choudhary, Cambridge Estates archive (doi:10.5281/zenodo.10955332); weather from the Met Office. Licence: MIT.
name: cambridge-b0
data:
  path:
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/building_data/processed_data/UCam_Building_b0/electricity/2017.csv
      sha256: 9d6679ee70f29535084e78059c150caa64802bd47480fa4585e66a67f3b9132a
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/building_data/processed_data/UCam_Building_b0/electricity/2018.csv
      sha256: ec4d986d08c85ebf06d9858e4fd8c2cfd82aea356fc3466a4604140d0af5190e
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/aux_data/MetOffice%20Weather%20Data/processed_data/bedford/2017.csv
      sha256: 0f416b7ba94c629bf333b49192901f26a6f8c47558a31b7477b98c1849d6009f
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/aux_data/MetOffice%20Weather%20Data/processed_data/bedford/2018.csv
      sha256: 294921e794d1b89674060c43040c73dd169692266d18ec81a12ab8ecf85626c4
  time: datetime
  keep: ["`equipment load` > 0"]  # A missing reading is written as 0.
  target: equipment load
  inputs: [air_temperature, rltv_hum, glbl_irad_amt, hour, weekday]
validation: {folds: 5, repeats: 1}
