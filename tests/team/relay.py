"""A network between one host and the test's server, which can fail at a chosen moment."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    """Set `fault` and `at`: the fault strikes the first request that holds those bytes.

    `request`: it is lost. `answer`: its transaction commits, and that answer is lost. `silence`: nothing more is
    passed on that connection, which stays open.
    """

    def __init__(self, port):
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.fault, self.at, self.struck = None, b"", threading.Event()
        # While `down`, nothing is carried. `down_after` sets it when the fault strikes.
        self.down = self.down_after = False
        self._closed = threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._closed.set()
        socket.create_connection(("127.0.0.1", self.port)).close()

    def _accept(self):
        with self._listener:
            while not self._closed.is_set():
                threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, client):
        fault = None
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._port)) as server:
            while not self.down and not self._closed.is_set():
                for source in select.select([client, server], [], [], 0.1)[0]:
                    if not (data := source.recv(1 << 20)) or self.down:
                        return
                    if source is client and self.fault and self.at in data:
                        fault, self.fault = self.fault, None
                    if fault and (fault != "answer" or (source is server and b"COMMIT" in data)):
                        self.down = self.down_after
                        self.struck.set()
                        self._closed.wait(None if fault == "silence" else 0)
                        return
                    (server if source is client else client).sendall(data)
