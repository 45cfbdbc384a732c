"""The socket that answers tool hooks."""

import errno
import socket
from contextlib import closing
from types import SimpleNamespace

from cockpit.supervisor import listener, tool_socket


def test_out_of_descriptors_it_pauses_between_tries_and_then_serves_the_caller(lab, monkeypatch):
    accept, steps = socket.socket.accept, []

    def scarce(listener):
        if steps.count("refused") < 3:
            steps.append("refused")
            raise OSError(errno.EMFILE, "Too many open files")
        return accept(listener)

    monkeypatch.setattr(socket.socket, "accept", scarce)
    monkeypatch.setattr(listener, "time", SimpleNamespace(sleep=lambda _: steps.append("paused")))
    with closing(tool_socket.ToolSocket(lab)), socket.socket(socket.AF_UNIX) as caller:
        caller.connect(str(lab.runtime / "reflexes"))
        caller.shutdown(socket.SHUT_WR)
        assert caller.recv(1) == b""
    assert steps == ["refused", "paused"] * 3
