"""Connects a control-mode client in a way that can't crash tmux 3.3 to 3.6.

A client greets the server with several messages. The first says "control mode" and the last sets that mode up.
Between the two, any notice to control clients (a detach, a new session, a changed buffer) follows a null pointer,
and every agent dies with the server. So the client connects to us, and we pass its greeting on with those
messages together at the end. These versions' wire format can no longer change; later ones connect directly.
"""

import os
import selectors
import socket
import struct
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

LAST_UNSAFE_VERSION = (3, 6)

_FLAGS, _STDIN, _DONE, _STDOUT, _LONG_FLAGS = 100, 104, 106, 110, 111
# A message starts with its type and its whole length.
_HEADER = struct.Struct("=IH")
_HEADER_BYTES = 16


def relay_to(server: Path, timeout: float) -> Path:
    """The path of a socket that passes one client on to the server. If anything fails, that client just exits."""
    path = server.with_name(f"r{os.urandom(3).hex()}")
    with ExitStack() as on_failure:
        listener = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(str(path))
        listener.listen(1)
        on_failure.pop_all()
    threading.Thread(target=_relay, args=(listener, path, server, timeout), daemon=True).start()
    return path


def _relay(listener: socket.socket, path: Path, server_path: Path, timeout: float) -> None:
    with suppress(OSError), listener, socket.socket(socket.AF_UNIX) as server:
        listener.settimeout(timeout)
        try:
            client = listener.accept()[0]
        finally:
            path.unlink()
        with client:
            for end in (client, server):
                end.settimeout(timeout)
            server.connect(str(server_path))
            _pass_greeting(client, server)
            _pass_the_rest(client, server)


def _pass_greeting(client: socket.socket, server: socket.socket) -> None:
    descriptors: list[int] = []

    def receive(count: int) -> bytes:
        data = b""
        while len(data) < count:
            more, passed, _, _ = socket.recv_fds(client, count - len(data), 2)
            descriptors.extend(passed)
            if not more:
                raise ConnectionResetError
            data += more
        return data

    try:
        messages: list[tuple[int, bytes]] = []
        while not messages or messages[-1][0] != _DONE:
            kind, length = _HEADER.unpack_from(header := receive(_HEADER_BYTES))
            messages.append((kind, header + receive(length - _HEADER_BYTES)))
        with_descriptor, last = (_STDIN, _STDOUT), (_FLAGS, _LONG_FLAGS, _DONE)
        server.sendall(b"".join(message for kind, message in messages if kind not in (*with_descriptor, *last)))
        carriers = [message for kind, message in messages if kind in with_descriptor]
        for message, descriptor in zip(carriers, descriptors, strict=False):
            socket.send_fds(server, [message], [descriptor])
        server.sendall(b"".join(message for kind, message in messages if kind in last))
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def _pass_the_rest(client: socket.socket, server: socket.socket) -> None:
    """Only the command and the goodbye come this way. The server writes to the client's pipes itself."""
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, (client, server))
        selector.register(server, selectors.EVENT_READ, (server, client))
        while True:
            for key, _ in selector.select():
                source, target = key.data
                if not (data := source.recv(1 << 16)):
                    return
                target.sendall(data)
