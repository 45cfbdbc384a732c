"""`make test-team`: one throw-away server, a database for each test, and as many hosts as it asks for."""

import os
from pathlib import Path

import pytest

from tests.team.hosts import Host
from tests.team.server import Server


@pytest.fixture(scope="session")
def running_server():
    server = Server()
    yield server
    server.remove()


@pytest.fixture
def server(running_server):
    """A test may stop it."""
    running_server.ensure_running()
    running_server.reclaim()
    return running_server


@pytest.fixture
def database(server):
    return server.new_database()


@pytest.fixture
def new_host(database, tmp_path, isolation):
    """`new_host("ada")` has run `cockpit init` with the database's URL. The first makes the lab; the rest join it."""
    made = []

    def new_host(name, *, url=database.url, init=True):
        # Under the test's runtime folder, where its tmux servers are looked for and stopped.
        made.append(host := Host(name, tmp_path / name, Path(os.environ["COCKPIT_RUNTIME_DIR"], name), url))
        if init:
            host.json("init")
        return host

    yield new_host
    for host in made:
        host.close()


@pytest.fixture
def ada(new_host):
    return new_host("ada")


@pytest.fixture
def bob(ada, new_host):
    return new_host("bob")
