"""A Unix socket that is served on a thread of its own, and can be bound again after its file has been removed."""

import os
import selectors
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

_RETRY_SECONDS = 0.05
# Less than the next supervisor waits for the lock.
_LEAVING_SECONDS = 0.5


class Listener:
    """`accepted` gets each connection, and must close it. Only the holder of the supervisor's lock may have one."""

    def __init__(self, path: Path, accepted: Callable[[socket.socket], object]) -> None:
        self._path, self._accepted = path, accepted
        self._bind()

    def restore(self) -> None:
        if not self._path.exists():
            previous = self._stop
            self._bind()
            os.close(previous)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._stop)
        self._thread.join(_LEAVING_SECONDS)

    def _bind(self) -> None:
        self._path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        try:
            listener.bind(str(self._path))
            listener.listen(256)
            listener.setblocking(False)
            # Closing a socket does not wake the thread that is waiting on it, but closing a pipe's other end does.
            stopped, self._stop = os.pipe()
        except OSError:
            listener.close()
            raise
        self._thread = threading.Thread(target=self._accept, args=(listener, stopped), daemon=True)
        self._thread.start()

    def _accept(self, listener: socket.socket, stopped: int) -> None:
        with listener, open(stopped, "rb"), selectors.DefaultSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            selector.register(stopped, selectors.EVENT_READ)
            while all(key.fd != stopped for key, _ in selector.select()):
                try:
                    connection = listener.accept()[0]
                except OSError:
                    # Out of descriptors, it fails at once for as long as a caller waits.
                    time.sleep(_RETRY_SECONDS)
                else:
                    self._accepted(connection)
