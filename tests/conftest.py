from pathlib import Path

import pytest
from hypothesis import settings

from foveate import Settings
from foveate.nodes.features.weights import settle_weights

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public data sets, which lie beside the checkout where they are present at all."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def _private_data_folder(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own database."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="session", autouse=True)
def _weights():
    """One real copy, in the user's cache, is there before any test and serves them all."""
    settle_weights(Settings())
