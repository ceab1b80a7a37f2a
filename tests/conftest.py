import compileall
import io
import os
import pickle
import shutil
from functools import cache

import omegaconf
import pytest

from tests.support import PROJECT, run_kedro, write_corpus


@pytest.fixture(scope="session", autouse=True)
def share_compiled_code():
    """Spare subprocesses and installed copies the compilation of the modules and their loops."""
    # This writes bytecode even where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(PROJECT / "src", quiet=1)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(PROJECT / "src/author_id/__pycache__"))


@pytest.fixture(scope="session", autouse=True)
def cache_configuration_parsing():
    """Parse each YAML text and interpolation once; that is most of a small run's time."""
    load = omegaconf.OmegaConf.load
    load_pickled = cache(lambda text: pickle.dumps(load(io.StringIO(text))))

    def load_copy(file):
        is_text = isinstance(file, io.StringIO)
        return pickle.loads(load_pickled(file.getvalue())) if is_text else load(file)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(omegaconf.OmegaConf, "load", staticmethod(load_copy))
        monkeypatch.setattr(omegaconf.base, "parse", cache(omegaconf.base.parse))
        yield


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A directory with train.csv, test.csv (no labels) and answers.csv."""
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def trained(corpus, tmp_path_factory):
    """The data directory of one complete run on `corpus`. Tests must not change it."""
    data_dir = tmp_path_factory.mktemp("data")
    paths = {name: corpus / f"{name}.csv" for name in ("train", "test", "answers")}
    run_kedro(**paths, data_dir=data_dir)
    return data_dir


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium with console and network logs, restricted to the loopback address."""
    webdriver = pytest.importorskip("selenium.webdriver")
    browser_path, driver_path = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser_path and driver_path):
        pytest.skip("needs Debian's chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser_path
    for argument in [
        "--headless",
        "--window-size=1200,900",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        # These three save about a quarter of the browser's CPU time.
        "--disable-gpu",
        "--disable-extensions",
        "--disable-features=BackForwardCache,SpareRendererForSitePerProcess,RenderDocument,"
        "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        # Chromium cannot start its sandbox as root.
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as chromium:
        yield chromium
