import pytest


@pytest.fixture
def root(tmp_path):
    # Commas and colons separate an overlay's options.
    return tmp_path / "my project, v:2"


@pytest.fixture(params=["overlays", "copies"])
def either_way(request, monkeypatch):
    if request.param == "copies":
        monkeypatch.setenv("COCKPIT_SANDBOX", "copies")
