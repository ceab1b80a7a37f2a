"""The report of a run: tables of metrics, their charts and the HTML page."""
