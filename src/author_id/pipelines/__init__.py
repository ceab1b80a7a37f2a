"""The Kedro pipelines. In each, `pipeline.py` lists the steps, which become its nodes."""
