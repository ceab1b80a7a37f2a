# The report, and the tables behind it. `kedro viz` previews a FigureDataset as a chart.

_listing: &listing
  type: author_id.datasets.figures.ListingDataset
  versioned: true
  metadata: &reporting {kedro-viz: {layer: reporting}}

_figure: &figure
  <<: *listing
  type: author_id.datasets.figures.FigureDataset

report_page:
  type: text.TextDataset
  versioned: true
  filepath: ${param:data_dir}/08_reporting/report.html
  fs_args:
    open_args_load: {mode: r, encoding: utf-8}
    open_args_save: {mode: w, encoding: utf-8}
  metadata: *reporting

report.profile:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/profile.parquet

report.labels:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/labels.parquet

report.telling_terms:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/telling_terms.parquet

report.mistakes:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/mistakes.parquet

report.test_texts:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/test_texts.parquet

report.projection:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/projection.parquet

report.ranking:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/ranking.parquet

report.contributions:
  <<: *listing
  filepath: ${param:data_dir}/08_reporting/report/contributions.parquet

report.confusion:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/report/confusion.parquet

report.calibration:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/report/calibration.parquet

report.accuracy_by_length:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/report/accuracy_by_length.parquet

report.style_map:
  <<: *figure
  filepath: ${param:data_dir}/08_reporting/report/style_map.parquet
