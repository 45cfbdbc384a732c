"""What the mock model can be scripted to do. Each step answers one request, and a tool call brings another request."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

_CHUNK = 40


@dataclass
class Say:
    text: str

    def chunks(self) -> Iterator[str]:
        return (self.text[start : start + _CHUNK] for start in range(0, len(self.text), _CHUNK))


@dataclass
class Think(Say):
    """Streams `opening`, and holds the rest back until the test calls `finish`."""

    opening: str = ""
    _finished: threading.Event = field(default_factory=threading.Event)

    def finish(self) -> None:
        self._finished.set()

    def chunks(self) -> Iterator[str]:
        yield from Say(self.opening).chunks()
        self._finished.wait(300)
        yield from super().chunks()


@dataclass
class Reasoning:
    """The model's thinking, which is no part of what it says."""

    text: str


@dataclass
class Call:
    """Calls a tool. Under a real model's name, Codex makes the call from JavaScript unless it is `direct`."""

    name: str
    arguments: dict
    # Codex names an MCP tool's server apart from the tool.
    namespace: str = ""
    direct: bool = False


@dataclass
class JavaScript:
    """A program for Codex's `exec` tool, such as `text(await tools.exec_command({cmd: "ls"}))`."""

    source: str


class Parts:
    """One answer of several parts, such as text and then a call. `cut` hangs up before the answer's end."""

    def __init__(self, *parts, tokens: int = 10, headers: dict | None = None, cut: bool = False) -> None:
        self.parts = [Say(part) if isinstance(part, str) else part for part in parts]
        self.tokens, self.headers, self.cut = tokens, headers or {}, cut


@dataclass
class UsageLimit:
    """Refuses the request until a reset that is `seconds` away. Gemini is told when that is only if `told`."""

    seconds: int = 7200
    told: bool = False


@dataclass
class Failure:
    """An error from the API. Claude tries a 400 again, a few times."""

    message: str
    status: int = 400


@dataclass
class When:
    """Keeps a step for the first request whose newest text holds these words, as for a subagent's."""

    words: str
    step: object
