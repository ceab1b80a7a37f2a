train: data/01_raw/spooky
training:
  closed_set: true
input:
  where_to_get: >-
    download the data from https://www.kaggle.com/c/spooky-author-identification/data
    and put it, zipped or not, in data/01_raw/spooky/.
