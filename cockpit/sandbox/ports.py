"""Carries connections from a run's private loopback to the granted ports of the host's."""

import selectors
import shlex
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os.path import realpath

# Runs inside the sandbox, before the command, and hands its listeners out on descriptor 8.
_LISTEN = """
import socket, sys
out = socket.socket(fileno=8)
for port in map(int, sys.argv[1:]):
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            if family == socket.AF_INET:
                sys.exit(f"port {port} can't be opened in the sandbox: {error.strerror}")
        else:
            socket.send_fds(out, [b"."], [listener.fileno()])
"""
_MAX_CONNECTIONS = 256


def listen_command(ports: Sequence[int]) -> str:
    return shlex.join([realpath(sys.executable), "-I", "-S", "-c", _LISTEN, *map(str, sorted(set(ports)))])


@contextmanager
def carried() -> Iterator[int]:
    """Yield the descriptor on which to send listeners. Their connections are carried until the block ends."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        server = threading.Thread(target=_serve, args=(ours,), daemon=True)
        server.start()
        try:
            yield theirs.fileno()
        finally:
            theirs.shutdown(socket.SHUT_WR)
            server.join()


def _serve(arrivals: socket.socket) -> None:
    connections: set[socket.socket] = set()
    with selectors.DefaultSelector() as selector, ExitStack() as listeners:
        selector.register(arrivals, selectors.EVENT_READ)
        while True:
            for key, _ in selector.select():
                if key.data:
                    _accept(key.data, connections)
                    continue
                received = socket.recv_fds(arrivals, 1, 1)[1]
                if not received:
                    _cut(*connections.copy())
                    return
                listener = listeners.enter_context(socket.socket(fileno=received[0]))
                listener.set_inheritable(False)
                listener.setblocking(False)
                selector.register(listener, selectors.EVENT_READ, listener)


def _accept(listener: socket.socket, connections: set[socket.socket]) -> None:
    with suppress(OSError):
        inner = listener.accept()[0]
        if len(connections) >= 2 * _MAX_CONNECTIONS:
            inner.close()
        else:
            threading.Thread(target=_carry, args=(inner, listener.getsockname()[1], connections), daemon=True).start()


def _carry(inner: socket.socket, port: int, connections: set[socket.socket]) -> None:
    with inner, suppress(OSError), _connect(port) as outer:
        connections.update((inner, outer))
        back = threading.Thread(target=_pump, args=(outer, inner), daemon=True)
        back.start()
        _pump(inner, outer)
        back.join()
        connections.difference_update((inner, outer))


def _connect(port: int) -> socket.socket:
    try:
        return socket.create_connection(("127.0.0.1", port))
    except OSError:
        return socket.create_connection(("::1", port))


def _pump(source: socket.socket, target: socket.socket) -> None:
    try:
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        _cut(source, target)


def _cut(*connections: socket.socket) -> None:
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
