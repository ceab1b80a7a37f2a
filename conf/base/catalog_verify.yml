# The `verify` pipeline. Its cleaners, views, features and models match the patterns in catalog.yml.

_verification_input: &input
  options: ${param:input}
  metadata: {kedro-viz: {layer: raw}}

_verification_table: &table
  type: pandas.ParquetDataset
  versioned: true
  save_args: {compression: lz4, use_dictionary: false}

_verification_object: &object
  type: pickle.PickleDataset
  backend: author_id.utils.compressed_pickle
  versioned: true

raw_reference:
  <<: *input
  type: author_id.datasets.verification.ReferenceInput
  paths:
    reference: ${param:reference}

raw_case:
  <<: *input
  type: author_id.datasets.verification.CaseInput
  paths:
    known: ${param:known}
    questioned: ${param:questioned}
    pairs: ${param:pairs}

verification.texts:
  <<: *table
  filepath: ${param:data_dir}/02_intermediate/verification/texts.parquet
  metadata: {kedro-viz: {layer: intermediate}}

verification.cleaned:
  <<: *table
  filepath: ${param:data_dir}/02_intermediate/verification/cleaned.parquet
  metadata: {kedro-viz: {layer: intermediate}}

verification.reference:
  <<: *object
  filepath: ${param:data_dir}/02_intermediate/verification/reference.pkl
  metadata: {kedro-viz: {layer: intermediate}}

verification.cohort:
  <<: *table
  filepath: ${param:data_dir}/03_primary/verification/cohort.parquet
  metadata: {kedro-viz: {layer: primary}}

verification.samples:
  <<: *table
  filepath: ${param:data_dir}/03_primary/verification/samples.parquet
  metadata: {kedro-viz: {layer: primary}}

verification.trials:
  <<: *table
  filepath: ${param:data_dir}/05_model_input/verification/trials.parquet
  metadata: {kedro-viz: {layer: model_input}}

verification.index:
  <<: *object
  filepath: ${param:data_dir}/06_models/verification/index.pkl
  metadata: {kedro-viz: {layer: models}}

verification.domain_check:
  <<: *object
  filepath: ${param:data_dir}/06_models/verification/domain_check.pkl
  metadata: {kedro-viz: {layer: models}}

verification.calibrator:
  <<: *object
  filepath: ${param:data_dir}/06_models/verification/calibrator.pkl
  metadata: {kedro-viz: {layer: models}}

saved_verifier:
  type: author_id.datasets.verification.SavedVerifierDataset
  versioned: true
  filepath: ${param:data_dir}/06_models/verifier.zip
  trust: ${param:trust}
  metadata: {kedro-viz: {layer: models}}

verification_results:
  type: author_id.datasets.results.ProbabilitiesDataset
  versioned: true
  filepath: ${param:data_dir}/07_model_output/verification.csv
  metadata: {kedro-viz: {layer: model_output}}

verification_report:
  type: text.TextDataset
  versioned: true
  filepath: ${param:data_dir}/08_reporting/verification.html
  fs_args:
    open_args_load: {mode: r, encoding: utf-8}
    open_args_save: {mode: w, encoding: utf-8}
  metadata: {kedro-viz: {layer: reporting}}
