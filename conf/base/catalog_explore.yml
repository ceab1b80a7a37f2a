# The `explore` pipeline. `kedro viz` previews a FigureDataset as a chart.

_table: &table
  type: pandas.ParquetDataset
  versioned: true

_object: &object
  type: pickle.PickleDataset
  backend: author_id.utils.compressed_pickle
  versioned: true

_figure: &figure
  type: author_id.datasets.figures.FigureDataset
  versioned: true

raw_corpus:
  type: author_id.datasets.exploration.CorpusInput
  train: ${param:train}
  options: ${param:input}
  metadata: {kedro-viz: {layer: raw}}

explore.texts:
  <<: *table
  filepath: ${param:data_dir}/02_intermediate/explore/texts.parquet
  metadata: {kedro-viz: {layer: intermediate}}

explore.samples:
  <<: *table
  filepath: ${param:data_dir}/03_primary/explore/samples.parquet
  metadata: {kedro-viz: {layer: primary}}

explore.tokens:
  <<: *object
  filepath: ${param:data_dir}/03_primary/explore/tokens.pkl
  metadata: {kedro-viz: {layer: primary}}

explore.frequencies:
  <<: *table
  filepath: ${param:data_dir}/04_feature/explore/frequencies.parquet
  metadata: {kedro-viz: {layer: feature}}

explore.vectors:
  <<: *object
  filepath: ${param:data_dir}/04_feature/explore/vectors.pkl
  metadata: {kedro-viz: {layer: feature}}

explore.distances:
  <<: *object
  filepath: ${param:data_dir}/05_model_input/explore/distances.pkl
  metadata: {kedro-viz: {layer: model_input}}

explore.linkage:
  <<: *object
  filepath: ${param:data_dir}/06_models/explore/linkage.pkl
  metadata: {kedro-viz: {layer: models}}

explore.support:
  <<: *object
  filepath: ${param:data_dir}/06_models/explore/support.pkl
  metadata: {kedro-viz: {layer: models}}

explore.assignments:
  <<: *table
  filepath: ${param:data_dir}/07_model_output/explore/assignments.parquet
  metadata: {kedro-viz: {layer: model_output}}

explore.neighbours:
  <<: *table
  filepath: ${param:data_dir}/07_model_output/explore/neighbours.parquet
  metadata: {kedro-viz: {layer: model_output}}

explore.dendrogram:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/explore/dendrogram.parquet
  metadata: {kedro-viz: {layer: reporting}}

explore.consensus:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/explore/consensus.parquet
  metadata: {kedro-viz: {layer: reporting}}

explore.text_map:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/explore/text_map.parquet
  metadata: {kedro-viz: {layer: reporting}}

explore.zeta:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/explore/zeta.parquet
  metadata: {kedro-viz: {layer: reporting}}

explore.summary:
  type: json.JSONDataset
  versioned: true
  filepath: ${param:data_dir}/08_reporting/explore/summary.json
  metadata: {kedro-viz: {layer: reporting}}

explore.files:
  type: author_id.datasets.exploration.TextFilesDataset
  versioned: true
  filepath: ${param:data_dir}/08_reporting/exploration
  metadata: {kedro-viz: {layer: reporting}}
