"""Write a run's events for the Workflow tab of `kedro viz`.

The hooks of kedro-viz accept only Kedro's own `SequentialRunner`, and would load every reused
output. A test reads this file with the installed kedro-viz.
"""

import hashlib
import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kedro.pipeline import Pipeline
from kedro.utils import is_kedro_project

from author_id.runs.records.schema import RunRecord


def write_workflow_events(project_path: Path, pipeline: Pipeline, record: RunRecord) -> None:
    """Describe the ended run in `project_path/.viz`, if that directory is a Kedro project."""
    start, end = (
        {"timestamp": datetime.fromtimestamp(record.seen - offset, UTC).isoformat()}
        for offset in (record.seconds, 0)
    )
    events: list[dict[str, Any]] = [{"event": "before_pipeline_run", **start}]
    for node in pipeline.nodes:
        if node_record := record.steps.get(node.name):
            duration = node_record.seconds if node_record.run == record.id else 0
            events.append({"event": "after_node_run", **_identify(node), "duration": duration})
            events += [
                {"event": "after_dataset_saved", **_identify(name), "dataset": name}
                for name in (*node.inputs, *node.outputs)
            ]
    is_complete = record.status == "complete"
    error = {"event": "on_pipeline_error", "error": f"The run {record.id} failed."}
    events.append(({"event": "after_pipeline_run"} if is_complete else error) | end)
    # The project may be read-only.
    with suppress(OSError):
        if is_kedro_project(project_path):
            (project_path / ".viz").mkdir(exist_ok=True)
            (project_path / ".viz/kedro_pipeline_events.json").write_text(json.dumps(events))


def _identify(item: object) -> dict[str, str]:
    return {"node_id": hashlib.sha1(str(item).encode()).hexdigest()[:8]}
