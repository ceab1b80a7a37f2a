"""The `conf` directories of the releases with formats 1 and 2 still configure every pipeline."""

import shutil
from pathlib import Path

import pytest
from kedro.framework.project import pipelines, settings
from kedro.framework.startup import bootstrap_project

from author_id import Attributor
from author_id.attribution.training import validate_specs
from author_id.configuration import Configuration
from author_id.verification.settings import make_settings
from tests.support import PROJECT, get_latest_version


@pytest.fixture(params=["format_1", "format_2"])
def conf_source(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("conf") / f"{request.param}.tar.gz", tmp_path)
    return tmp_path / "conf"


def test_run_completes_and_every_node_has_its_datasets(conf_source, corpus, tmp_path):
    params = {name: str(corpus / f"{name}.csv") for name in ("train", "test", "answers")}
    params |= {"preset": "word_lm", "data_dir": str(tmp_path), "training": {"closed_set": True}}
    bootstrap_project(PROJECT)
    options = {"env": "base", "runtime_params": params, "conf_source": str(conf_source)}
    with settings.SESSION_CLASS.create(PROJECT, **options) as session:
        session.run()
        catalog = session.load_context().catalog
        datasets = {name for pipeline in pipelines.values() for name in pipeline.datasets()}
        assert [name for name in datasets if catalog.get(name) is None] == []
    model = Attributor.load(get_latest_version(tmp_path, "model.zip"))
    assert model.predict(["The gull and the tide upon the sea."]).tolist() == ["coast"]


@pytest.mark.parametrize("preset", ["fast", "delta"])
def test_component_specs_are_valid(conf_source, preset):
    configuration = Configuration(conf_source, runtime_params={"preset": preset})
    validate_specs(configuration.plan)
    assert make_settings(configuration["parameters"]["verification"]).plan.models


def test_defaults_add_options_but_no_components(conf_source):
    path = conf_source / "base" / "parameters.yml"
    path.write_text(path.read_text().replace("preset: fast", "preset: delta"))
    (conf_source / "base" / "parameters_best.yml").unlink()
    parameters = Configuration(conf_source)["parameters"]
    assert (parameters["preset"], parameters["training"]["profile"]) == ("delta", "auto")
    assert "encoder" not in parameters["models"]
