pretrained_vectors:
  type: author_id.datasets.vectors.VectorFileDataset
  source: ${param:pretrained_vectors}
  metadata:
    kedro-viz:
      layer: raw
