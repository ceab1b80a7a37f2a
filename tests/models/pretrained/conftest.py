import pytest


@pytest.fixture(autouse=True)
def use_one_thread(monkeypatch):
    """Tiny models spend more time synchronising threads than computing."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
