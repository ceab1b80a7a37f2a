train: data/01_raw/petitions
training:
  closed_set: true
input:
  text: [title, content]
  label: count
  threshold: 1000
  where_to_get: >-
    get the petitions from https://github.com/lovit/petitions_archive and save them as one table
    with title, content and count columns in data/01_raw/petitions/.
# The recipe reads the title's morphemes and the body's nouns, which takes the `korean` extra.
models:
  text_cnn: {input: korean_vectors}
