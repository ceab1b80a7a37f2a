# Warnings only: the run itself says what it does. Set kedro's level to INFO to follow each node.
version: 1
disable_existing_loggers: false

handlers:
  console:
    class: logging.StreamHandler
    stream: ext://sys.stderr

loggers:
  kedro: {level: WARNING}
  # Its advice on resuming is not needed: a rerun reuses whatever is finished.
  kedro.runner: {level: ERROR}
  # It logs each error that is about to be raised anyway.
  kedro.pipeline.node: {level: CRITICAL}
  author_id: {level: WARNING}

root:
  handlers: [console]
