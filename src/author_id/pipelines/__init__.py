"""The Kedro pipelines. In each, `pipeline.py` connects the nodes and `nodes.py` computes."""
