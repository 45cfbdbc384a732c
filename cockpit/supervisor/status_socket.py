"""Lets a running supervisor do `session status` for a command, which then need not import what that takes.

Nothing is kept between questions: each is answered from a newly opened lab, by the steps that the command would take.
Whenever that might give another answer, or fails, the command is left to take them itself.
"""

import hashlib
import json
import os
import socket
from contextlib import closing, suppress
from typing import Any, NamedTuple

from cockpit import __version__
from cockpit.lab.lab import Lab
from cockpit.supervisor.listener import Listener

_NAME = "status"
_FORMAT = 1
_GREETING = b"status\n"
_PATIENCE_SECONDS = 2
_QUESTION_BYTES = 4096
# These say who asks, and about what. Any other of ours may be a setting.
_NOT_SETTINGS = {f"COCKPIT_{name}" for name in ("LAB", "THREAD", "AGENT", "PROFILE", "LAUNCH", "DEBUG", "PASSPHRASE")}


class Reply(NamedTuple):
    # None leaves it to the command.
    status: dict[str, Any] | None
    # Why waiting files were not taken in.
    refused: list[str]


def ask(lab: Lab, named: str | None) -> Reply:
    """`named` is the thread as given by flag."""
    by_variable = os.environ.get("COCKPIT_THREAD")
    # The variable settles which thread a short id means, and the supervisor can't see it.
    if named and by_variable and named != by_variable:
        return Reply(None, [])
    question = json.dumps([_circumstances(), named or by_variable]).encode()
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_PATIENCE_SECONDS)
            connection.connect(str(lab.runtime / _NAME))
            connection.sendall(_GREETING + question + b"\n")
            with connection.makefile("rb") as stream:
                return Reply(*json.load(stream))
    except (OSError, ValueError):
        return Reply(None, [])


def listen(lab: Lab) -> Listener:
    """Answer on a thread of its own, so that the loop is not held up."""

    def accepted(connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError, TypeError):
            _converse(lab, connection)

    return Listener(lab.runtime / _NAME, accepted)


def _converse(lab: Lab, connection: socket.socket) -> None:
    connection.settimeout(_PATIENCE_SECONDS)
    with connection.makefile("rb") as stream:
        if stream.read(len(_GREETING)) != _GREETING:
            return
        circumstances, named = json.loads(stream.readline(_QUESTION_BYTES))
    # Raises if the asker has given up, so that a queue of stale questions is not worked through.
    connection.sendall(b" ")
    if circumstances == _circumstances():
        connection.sendall(json.dumps(_answer(lab, named), default=str).encode())


def _answer(lab: Lab, named: str | None) -> Reply:
    from cockpit.threads.directory import choose
    from cockpit.threads.intake import take_in
    from cockpit.threads.status import thread_status

    refused: list[str] = []
    # The command will meet the same error, and knows how to report it.
    with suppress(Exception), closing(Lab(lab.root)) as fresh:
        refused = take_in(fresh).refused
        return Reply(thread_status(fresh, choose(fresh, named)).to_json(), refused)
    return Reply(None, refused)


def _circumstances() -> str:
    """What an answer depends on outside the lab: the release, and the variables that are settings or say where."""
    variables = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name in ("HOME", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
        or (name.startswith("COCKPIT_") and name not in _NOT_SETTINGS)
    )
    return hashlib.sha256(json.dumps([_FORMAT, __version__, __file__, variables]).encode()).hexdigest()
