# Measured: the hourly electricity of building b6 of the University of Cambridge in 2017-18, with the weather at Bedford.
# Credit: Langtry & Choudhary, Cambridge Estates archive (doi:10.5281/zenodo.10955332); weather from the Met Office. Licence: MIT.
name: cambridge-b6
data:
  path:
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/building_data/processed_data/UCam_Building_b6/electricity/2017.csv
      sha256: 0809577b22014c2699068aebf2c3ce48022091c4271d7744e84e53685ffe9c92
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/building_data/processed_data/UCam_Building_b6/electricity/2018.csv
      sha256: ef24666b6d01259c275ab4a6e13bf46a66795800563822535cc1e0ce7391c4d9
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/aux_data/MetOffice%20Weather%20Data/processed_data/bedford/2017.csv
      sha256: 0f416b7ba94c629bf333b49192901f26a6f8c47558a31b7477b98c1849d6009f
    - url: https://raw.githubusercontent.com/EECi/Cambridge-Estates-Building-Energy-Archive/97b8a6b79a66296f54bf4f0c74c23b7d6b541bae/aux_data/MetOffice%20Weather%20Data/processed_data/bedford/2018.csv
      sha256: 294921e794d1b89674060c43040c73dd169692266d18ec81a12ab8ecf85626c4
  time: datetime
  keep: ["`equipment load` > 0"]  # A missing reading is written as 0.
  target: equipment load
  inputs: [air_temperature, rltv_hum, glbl_irad_amt, hour, weekday]
validation: {folds: 5, repeats: 1}
