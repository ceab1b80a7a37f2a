# The user's files. The paths and options are parameters: see parameters_input.yml.

_raw: &raw
  train: ${param:train}
  test: ${param:test}
  options: ${param:input}
  metadata:
    kedro-viz:
      layer: raw

raw_train:
  <<: *raw
  type: author_id.datasets.corpus.TrainingInput
  answers: ${param:answers}

raw_test:
  <<: *raw
  type: author_id.datasets.corpus.TestInput

raw_answers:
  <<: *raw
  type: author_id.datasets.corpus.AnswersInput
  answers: ${param:answers}

raw_sample_submission:
  <<: *raw
  type: author_id.datasets.corpus.SampleSubmissionInput

texts_to_predict:
  <<: *raw
  type: author_id.datasets.corpus.PredictionInput
