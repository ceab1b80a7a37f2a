train: data/01_raw/newsgroups
training:
  closed_set: true
input:
  where_to_get: >-
    download 20 Newsgroups from http://qwone.com/~jason/20Newsgroups/ and unpack it so that
    data/01_raw/newsgroups/ holds a directory per group.
# Headers name the group, and quotes and signatures are not the post's own words.
cleaning: [strip_message, normalise, remove_repeats, cut_passages, translate]
