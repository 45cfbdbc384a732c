"""Every test gets its own user folders and tmux sockets, and a PATH with no agent CLI on it."""

import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cockpit.agents import supervision
from cockpit.lab import passwords
from cockpit.lab.lab import Lab
from tests.support import THREAD, Cockpit, isolated_environment, link_tools, stop_servers

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    # By now most objects are modules', and going over them again and again took much of the suite's time.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(scope="session")
def tool_folder(tmp_path_factory):
    return link_tools(tmp_path_factory.mktemp("bin"))


@pytest.fixture(autouse=True)
def isolation(tmp_path, tool_folder, monkeypatch):
    # Not under tmp_path: a socket's path must be short.
    runtime = Path(tempfile.mkdtemp(prefix="ck-", dir="/tmp"))
    wanted = isolated_environment(tmp_path / "home", runtime, tool_folder)
    for name in os.environ.keys() - wanted.keys():
        if not name.startswith(("PYTEST_", "TEXTUAL_SNAPSHOT_")):
            monkeypatch.delenv(name)
    # Importing readline sets these behind the back of os.environ, and a child would take them for its terminal's size.
    for name in ("COLUMNS", "LINES"):
        os.unsetenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)
    # Its hint arrives a moment after the first frame, which a snapshot would race. Its own tests turn it on.
    monkeypatch.setenv("COCKPIT_COACH_LEVEL", "off")
    # A part of the environment that the cockpit holds back, and hands to any supervisor that it starts.
    monkeypatch.setattr(passwords, "_withdrawn", {})
    monkeypatch.chdir(tmp_path)
    yield
    os.environ["PATH"] = str(tool_folder)
    stop_servers(runtime)
    shutil.rmtree(runtime, ignore_errors=True)


@pytest.fixture
def lab(tmp_path, isolation):
    lab = Lab.create(tmp_path / "lab")
    yield lab
    lab.close()


@pytest.fixture
def unsupervised(monkeypatch):
    """For a test of panes that sends no prompt. A supervisor's start would be most of its cost."""
    monkeypatch.setattr(supervision, "ensure_running", lambda lab: None)


@pytest.fixture
def cockpit(lab):
    return Cockpit(lab.root)


@pytest.fixture
def thread(cockpit):
    """A thread of three external agents, which needs no tmux."""
    cockpit.json(
        *(
            "session",
            "start",
            "--thread-id",
            THREAD,
            "--question",
            "Why is the build slow?",
            "--context",
            "It was fast.",
        ),
        *("--agent", "BlueLake=external:hypothesis_generator", "--agent", "RedForest=external:test_designer"),
        *("--agent", "GreenValley=external:adversarial_critic"),
    )
    return THREAD
