train: data/01_raw/sms
training:
  closed_set: true
input:
  where_to_get: >-
    download the SMS Spam Collection from https://archive.ics.uci.edu/dataset/228 and put
    SMSSpamCollection (or Kaggle's spam.csv) in data/01_raw/sms/.
