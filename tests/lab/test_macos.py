"""The branches that only macOS takes, as far as they can be run elsewhere."""

import fcntl
import sys
from pathlib import Path

import pytest

from cockpit.lab import places
from cockpit.ledger.durable import write_durably
from panes.errors import PaneError
from panes.server import Server
from panes.tmux import Tmux


def test_each_spelling_of_a_labs_path_finds_the_same_agents(monkeypatch):
    spellings = ("/Users/me/Caf\u00e9", "/users/me/cafe\u0301")
    monkeypatch.setattr(sys, "platform", "linux")
    assert len(set(map(places.runtime_folder, spellings))) == 2
    monkeypatch.setattr(sys, "platform", "darwin")
    assert len(set(map(places.runtime_folder, spellings))) == 1


def test_a_durable_file_and_its_folder_are_flushed_past_the_drives_cache_where_that_works(monkeypatch, tmp_path):
    asked = []

    def refuse(descriptor, request):
        asked.append(request)
        raise OSError("not on this file system")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", refuse)
    write_durably(tmp_path / "key", b"kept")
    assert (asked, (tmp_path / "key").read_bytes()) == ([51, 51], b"kept")


def test_a_folder_is_refused_where_the_longest_socket_would_pass_103_bytes():
    fits = Path("/" + "x" * (103 - len("//reflexes")))
    Server(Tmux(fits / "tmux"), (80, 24))
    with pytest.raises(PaneError, match="too long"):
        Server(Tmux(Path(f"{fits}x", "tmux")), (80, 24))
