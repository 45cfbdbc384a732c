"""Standard input, a request at a time. The SDK would read a line of any size, and can't answer one it can't parse."""

import io
import json
import os
import re
from typing import IO

from cockpit.lab.files import MIB
from cockpit.protocol.nesting import MAX_NESTING, TOO_DEEP, nests_too_deep

# A request past a limit reaches the server as a call to this, whose arguments are the error to answer with.
REFUSAL = "\0refusal"
# A message at its limit, with every byte escaped, and room to spare.
_LINE_BYTES = 32 * MIB
_ID = r'"id"\s*:\s*(-?\d{1,18}|"[^"\\\x00-\x1f]{0,200}")'
# Clients write the id before the parameters, or last of all.
_ID_FIRST, _ID_LAST = re.compile(rf"\A\s*\{{[^{{]*?{_ID}"), re.compile(rf"{_ID}[^{{}}]*\}}\s*\Z")
_END_BYTES = 1024


class Requests(io.TextIOBase):
    def __init__(self, source: IO[bytes]) -> None:
        self._source = source

    @classmethod
    def from_standard_input(cls) -> "Requests":
        """Programs that a tool starts then find it empty, and can't eat a request."""
        source = os.fdopen(os.dup(0), "rb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        return cls(source)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        data = self._source.readline(_LINE_BYTES)
        if len(data) == _LINE_BYTES and not data.endswith(b"\n"):
            end = data[-_END_BYTES:]
            while not end.endswith(b"\n") and (more := self._source.readline(MIB)):
                end = (end + more)[-_END_BYTES:]
            return _refusal(data, end, "TOO_LARGE", "The call is over the limit of 4 MiB for a message. Split it.")
        # Up to this depth the SDK can parse it, and a tool can reject one delta and keep the rest.
        if nests_too_deep(line := data.decode(errors="replace"), wrapping=MAX_NESTING):
            return _refusal(data, data[-_END_BYTES:], "TOO_DEEP", f"The call's JSON {TOO_DEEP}. Flatten it.")
        return line


def _refusal(start: bytes, end: bytes, code: str, message: str) -> str:
    found = _ID_FIRST.search(start[:_END_BYTES].decode(errors="replace")) or _ID_LAST.search(
        end.decode(errors="replace")
    )
    params = json.dumps({"name": REFUSAL, "arguments": {"code": code, "message": message}})
    # With no id it is a notification, which has no answer.
    return f'{{"jsonrpc": "2.0", "id": {found[1]}, "method": "tools/call", "params": {params}}}\n' if found else "\n"
