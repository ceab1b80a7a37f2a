train: data/01_raw/dacon
training:
  closed_set: true
input:
  where_to_get: >-
    download train.csv, test_x.csv and sample_submission.csv from
    https://dacon.io/competitions/official/235670/data and put them in data/01_raw/dacon/.
