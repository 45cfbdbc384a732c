"""Wrong URLs and passwords, where a password may be kept, and where it must never be seen."""

import socket
from pathlib import Path

import pytest

from panes.terminal import is_alive
from tests.ledger.helping import everything_in
from tests.support import THREAD, wait_for
from tests.team.server import PASSWORD
from tests.tui.driving import wait_idle


@pytest.fixture
def closed_port():
    """Bound and not listening, so that nobody else can have it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_wrong_url_or_password_gets_one_clear_message_and_no_lab(new_host, database, closed_port):
    good, host = database.tcp_url(), new_host("ada", init=False)
    for url, code, said in [
        (database.tcp_url("wr@ng/hunter2"), "STORE_LOGIN", "password authentication failed"),
        (database.tcp_url(None), "STORE_LOGIN", ".pgpass"),
        (database.tcp_url(role="stranger"), "STORE_LOGIN", "role's name"),
        (f"{good}x", "STORE_MISSING", "createdb"),
        (database.tcp_url(port=closed_port), "STORE_AWAY", "Connection refused"),
        (f"{good}?sslmode=require", "STORE_TLS", "sslmode"),
        (f"{good}?sslmode=strict", "BAD_STORE_URL", "sslmode"),
        (f"{good}?colour=red", "BAD_STORE_URL", "colour"),
        (good.replace("postgresql", "mysql"), "BAD_STORE_URL", "postgresql://USER@HOST"),
    ]:
        host.variables["COCKPIT_STORE"] = url
        error, ran = host.error("init"), host("init")
        assert (error["code"], said in error["message"], ran.err.count("\n")) == (code, True, 1), error
        assert "hunter2" not in ran.err + ran.out and not host.root.exists()


def test_a_server_that_accepts_and_says_nothing_is_given_up(new_host, database):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"{database.tcp_url(port=mute.getsockname()[1])}?connect_timeout=2"
        assert "timeout" in new_host("ada", url=url, init=False).error("init")["message"]


def test_a_folder_remembers_its_database_and_takes_no_other(ada, new_host, server, database):
    ada.variables["COCKPIT_STORE"] = None
    assert ada.json("store", "status")["location"] == database.url
    new_host("stranger", url=(other := server.new_database()).url)
    for url, code, said in [
        (other.url, "LEDGER_MISSING", "another lab"),
        (server.new_database().url, "LEDGER_MISSING", "holds no lab"),
        ("sqlite", "STORE_MISMATCH", "store migrate"),
    ]:
        ada.variables["COCKPIT_STORE"] = url
        for words in (["init"], ["session", "list"]):
            error = ada.error(*words)
            assert (error["code"], said in error["message"]) == (code, True), error
    assert not list(ada.root.rglob("ledger.db*"))


def test_a_newer_schema_is_refused(ada, new_host, database):
    database.sql("UPDATE cockpit.version SET version = 2")
    for error in (ada.error("session", "list"), ada.error("verify"), new_host("bob", init=False).error("init")):
        assert error["code"] == "NEWER_FORMAT" and "Upgrade" in error["message"]


@pytest.mark.parametrize("place", ["pgpass", "password", "url", "PGPASSWORD"])
def test_a_password_is_found_where_a_user_would_keep_it(new_host, database, place):
    host, url = new_host("ada", url=None, init=False), database.tcp_url(None)
    (own := host.home / ".config/brenner-cockpit/cockpit.toml").parent.mkdir(parents=True)
    host.root.mkdir()
    (host.root / "cockpit.toml").write_text(f'[store]\nurl = "{url}"\n' * (place != "url"))
    if place == "pgpass":
        (host.home / ".pgpass").touch(0o600)
        (host.home / ".pgpass").write_text(f"127.0.0.1:*:*:owner:{PASSWORD}\n")
    elif place == "PGPASSWORD":
        host.variables["PGPASSWORD"] = PASSWORD
    else:
        own.write_text(f'[store]\n{place} = "{database.tcp_url() if place == "url" else PASSWORD}"\n')
    ran = host("init")
    assert (ran.status, "can't log in" in ran.err) == (0, place == "PGPASSWORD"), ran
    assert host.json("store")["store"] == "postgresql"


def test_a_password_reaches_the_supervisor_and_nothing_else(new_host, database, tmp_path):
    ada = new_host("ada", url=database.tcp_url())
    ada.variables |= {"PGPASSWORD": PASSWORD, "COCKPIT_STORE_PASSWORD": PASSWORD}
    ada.json("session", "start", "--thread-id", THREAD, "--question", "Why?", "--agent", "A=external:test_designer")
    seen = tmp_path / "environment"
    ada.json("agent", "add", "--name", "Pane", "--", "sh", "-c", 'env > "$0"; echo ready; exec cat', seen)
    wait_idle(ada, "Pane")
    assert ada.json("send", "--to", "Pane", "--wait", 60, "hello")[0]["status"] == "delivered"
    assert f"COCKPIT_STORE={database.tcp_url(None)}\n" in wait_for(seen.read_text)
    ada.json("experiment", "run", "--test-id", "T1", "--", "env")
    pids = ada.json("tmux", "list-panes", "-a", "-F", "#{pid} #{pane_pid}")["stdout"].split()
    files = [Path(f"/proc/{pids[0]}/environ"), *(Path(f"/proc/{pid}/cmdline") for pid in pids)]
    running = {file: file.read_bytes() for file in files if file.exists()}
    printed = [
        ada(*words) for words in (["tmux", "show-environment", "-g"], ["doctor"], ["store"], ["ledger", "export"])
    ]
    assert "can't log in" in printed[1].out
    ada.json("down")
    wait_for(lambda: not any(is_alive(int(pid)) for pid in pids))
    texts = {
        "seen": seen.read_bytes(),
        "printed": repr(printed).encode(),
        **everything_in(ada.root, ada.home, ada.variables["COCKPIT_RUNTIME_DIR"]),
    }
    assert [name for name, data in (texts | running).items() if PASSWORD.encode() in data] == []
