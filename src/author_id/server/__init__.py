"""The HTTP service of `author-id serve`. It imports no Kedro; see docs/serving.md."""
