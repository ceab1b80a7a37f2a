# Every dataset that a node writes is versioned. The user's files are in catalog_input.yml.
# There is no catch-all pattern, since it would hide a misspelt name.

_table: &table
  type: pandas.ParquetDataset
  versioned: true
  save_args: {compression: zstd, use_dictionary: false}

# Pickles are a cache for this installation. Only `saved_model` is meant to be kept or shared.
_object: &object
  type: pickle.PickleDataset
  backend: author_id.utils.compressed_pickle
  versioned: true

# Scores hardly compress, and with many labels a compressed copy would double their memory.
_scores: &scores
  type: pickle.PickleDataset
  versioned: true
  save_args: {protocol: 5}

_json: &json
  type: json.JSONDataset
  versioned: true

_by_id: &by_id
  type: author_id.datasets.results.ProbabilitiesDataset
  versioned: true

_raw: &raw {kedro-viz: {layer: raw}}
_intermediate: &intermediate {kedro-viz: {layer: intermediate}}
_primary: &primary {kedro-viz: {layer: primary}}
_feature: &feature {kedro-viz: {layer: feature}}
_model_input: &model_input {kedro-viz: {layer: model_input}}
_models: &models {kedro-viz: {layer: models}}
_model_output: &model_output {kedro-viz: {layer: model_output}}
_reporting: &reporting {kedro-viz: {layer: reporting}}

glossary:
  type: author_id.datasets.word_lists.GlossaryDataset
  filepath: ${conf:glossary.txt}
  metadata: *raw

stop_words:
  type: author_id.datasets.word_lists.StopWordsDataset
  filepath: ${conf:stop_words.txt}
  metadata: *raw

# ingest

documents_train:
  <<: *table
  filepath: ${param:data_dir}/02_intermediate/documents_train.parquet
  metadata: *intermediate

documents_test:
  <<: *table
  filepath: ${param:data_dir}/02_intermediate/documents_test.parquet
  metadata: *intermediate

answers:
  <<: *table
  filepath: ${param:data_dir}/02_intermediate/answers.parquet
  metadata: *intermediate

layout:
  <<: *json
  filepath: ${param:data_dir}/02_intermediate/layout.json
  metadata: *intermediate

# clean

"{step}.cleaner":
  <<: *object
  filepath: ${param:data_dir}/02_intermediate/{step}/cleaner.pkl
  metadata: *intermediate

"{step}.cleaned_{part}":
  <<: *table
  filepath: ${param:data_dir}/02_intermediate/{step}/cleaned_{part}.parquet
  metadata: *intermediate

passages_train:
  <<: *table
  filepath: ${param:data_dir}/03_primary/passages_train.parquet
  metadata: *primary

passages_test:
  <<: *table
  filepath: ${param:data_dir}/03_primary/passages_test.parquet
  metadata: *primary

targets:
  <<: *table
  filepath: ${param:data_dir}/05_model_input/targets.parquet
  # Only dictionary encoding keeps the labels in their sorted order.
  save_args: {use_dictionary: [label]}
  metadata: *model_input

# tokenize

"{view}.tokenizer":
  <<: *object
  filepath: ${param:data_dir}/03_primary/{view}/tokenizer.pkl
  metadata: *primary

"{view}.tokens_{part}":
  <<: *object
  filepath: ${param:data_dir}/03_primary/{view}/tokens_{part}.pkl
  metadata: *primary

# featurize

"{feature_set}.featurizer":
  <<: *object
  filepath: ${param:data_dir}/04_feature/{feature_set}/featurizer.pkl
  metadata: *feature

"{feature_set}.features_{part}":
  <<: *object
  filepath: ${param:data_dir}/04_feature/{feature_set}/features_{part}.pkl
  metadata: *feature

# train and stack; the stacker's datasets use the name `ensemble`

"{model}.model":
  <<: *object
  filepath: ${param:data_dir}/06_models/{model}/model.pkl
  metadata: *models

"{model}.scores_{part}":
  <<: *scores
  filepath: ${param:data_dir}/06_models/{model}/scores_{part}.pkl
  metadata: *models

"{model}.verdicts_{part}":
  <<: *object
  filepath: ${param:data_dir}/07_model_output/{model}/verdicts_{part}.pkl
  metadata: *model_output

ensemble.decisions_test:
  <<: *object
  filepath: ${param:data_dir}/07_model_output/ensemble/decisions_test.pkl
  metadata: *model_output

memory_estimate:
  <<: *json
  filepath: ${param:data_dir}/06_models/memory_estimate.json
  metadata: *models

ensemble.open_set:
  <<: *object
  filepath: ${param:data_dir}/06_models/ensemble/open_set.pkl
  metadata: *models

saved_model:
  type: author_id.datasets.results.SavedModelDataset
  versioned: true
  filepath: ${param:data_dir}/06_models/model.zip
  trust: ${param:trust}
  metadata: *models

# submit and predict

submission:
  <<: *by_id
  filepath: ${param:data_dir}/07_model_output/submission.csv
  metadata: *model_output

out_of_fold:
  <<: *by_id
  filepath: ${param:data_dir}/07_model_output/out_of_fold.csv
  metadata: *model_output

training_predictions:
  <<: *table
  filepath: ${param:data_dir}/07_model_output/training_predictions.parquet
  metadata: *model_output

predictions:
  <<: *by_id
  filepath: ${param:data_dir}/07_model_output/predictions.csv
  metadata: *model_output

evaluation:
  <<: *json
  filepath: ${param:data_dir}/08_reporting/evaluation.json
  metadata: *reporting

# report

"{model}.tuning":
  <<: *table
  filepath: ${param:data_dir}/08_reporting/{model}/tuning.parquet
  metadata: *reporting

"{model}.figures_{part}":
  <<: *json
  filepath: ${param:data_dir}/08_reporting/{model}/figures_{part}.json
  metadata: *reporting

input_comparison:
  <<: *table
  filepath: ${param:data_dir}/08_reporting/input_comparison.parquet
  metadata: *reporting

metrics:
  <<: *json
  filepath: ${param:data_dir}/08_reporting/metrics.json
  metadata: *reporting

leaderboard:
  type: pandas.CSVDataset
  versioned: true
  filepath: ${param:data_dir}/08_reporting/leaderboard.csv
  # The default of five rows would omit the ensemble, which is the last.
  metadata: {kedro-viz: {layer: reporting, preview_args: {nrows: 200}}}

foreign_phrases:
  type: text.TextDataset
  versioned: true
  filepath: ${param:data_dir}/08_reporting/foreign_phrases.txt
  fs_args:
    open_args_load: {mode: r, encoding: utf-8}
    open_args_save: {mode: w, encoding: utf-8}
  metadata: *reporting
