"""Each test gets a mock model and a home of its own. None runs outside the rig's namespaces."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.real_agents import home, rig
from tests.real_agents.driver import CLIS, RealAgent
from tests.real_agents.mock import Model
from tests.support import isolated_environment, stop_servers


@pytest.fixture
def model():
    if not rig.is_isolated():
        pytest.exit("These tests start real agent CLIs, so they run only offline. Use `make test-agents`.", 2)
    model = Model()
    yield model
    model.close()


@pytest.fixture(autouse=True)
def isolation(model, tmp_path, tool_folder, monkeypatch):
    """In place of the default suite's, whose PATH has no agent CLI."""
    # Not under tmp_path: a socket's path must be short.
    runtime = Path(tempfile.mkdtemp(prefix="ck-", dir="/tmp"))
    tools = f"{os.environ[rig.LINKS_VARIABLE]}:{tool_folder}"
    for name, value in (isolated_environment(tmp_path / "home", runtime, tools) | home.variables(model.url)).items():
        monkeypatch.setenv(name, value)
    home.seed(tmp_path / "home", tmp_path / "lab", model.url)
    monkeypatch.chdir(tmp_path)
    yield
    stop_servers(runtime)
    shutil.rmtree(runtime, ignore_errors=True)


@pytest.fixture(params=CLIS)
def profile(request):
    return request.param


@pytest.fixture
def newcomer(cockpit, lab, model, profile):
    """An agent that has not been added yet."""
    return RealAgent(cockpit, lab, model, profile)


@pytest.fixture
def agent(newcomer):
    return newcomer.add()
