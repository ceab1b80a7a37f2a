from kedro.framework.project import pipelines

from author_id.runs.pipeline_specs import PIPELINE_SPECS
from tests.support import create_session


def test_specs_match_registered_pipelines(with_report):
    with create_session(reference="reference", pairs="pairs.csv", answers="a.csv") as session:
        session.load_context()
        ensemble_nodes = set(pipelines["ensemble"].nodes)
        for name, spec in PIPELINE_SPECS.items():
            assert spec.results.keys() <= pipelines[name].all_outputs(), name
            assert ensemble_nodes.isdisjoint(pipelines[name].nodes) == spec.is_standalone, name
