"""A scripted model server on loopback, for Claude Code, Codex and Gemini CLI at once."""

import itertools
import json
import re
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real_agents import wire
from tests.real_agents.steps import Call, Failure, JavaScript, Parts, Reasoning, Say, Think, UsageLimit, When

__all__ = ["Call", "Failure", "JavaScript", "Model", "Parts", "Reasoning", "Say", "Think", "UsageLimit", "When"]

DEFAULT_REPLY = "Mock reply."


@dataclass
class Request:
    # What follows the model's last output.
    text: str
    # The whole conversation, as JSON.
    everything: str


class Model:
    """Each CLI's requests take the steps scripted for it in turn, and then the default reply."""

    def __init__(self) -> None:
        self.requests: dict[str, list[Request]] = defaultdict(list)
        self._steps: dict[str, list[When]] = defaultdict(list)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"model": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, cli: str, *steps) -> None:
        """Add steps, each the answer to one request. `steps.py` has the kinds; a string is said."""
        with self._lock:
            self._steps[cli] += [step if isinstance(step, When) else When("", step) for step in steps]

    def drop_script(self, cli: str) -> None:
        with self._lock:
            self._steps[cli].clear()

    def heard(self, cli: str, words: str) -> list[Request]:
        return [request for request in self.requests[cli] if words in request.text]

    def next_step(self, cli: str, body: dict) -> Parts | Failure | UsageLimit:
        request = Request(wire.newest_text(cli, body), json.dumps(body, ensure_ascii=False))
        with self._lock:
            steps = self._steps[cli]
            place = next((place for place, one in enumerate(steps) if one.words in request.text), None)
            step = DEFAULT_REPLY if place is None else steps.pop(place).step
            self.requests[cli].append(request)
        return step if isinstance(step, Parts | Failure | UsageLimit) else Parts(step)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    model: Model
    _numbers = itertools.count(1)

    def log_message(self, *arguments: object) -> None:
        pass

    def do_GET(self) -> None:
        self._answer(404, {})

    do_HEAD = do_GET

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        cli = "claude" if "/messages" in self.path else "codex" if "/responses" in self.path else "gemini"
        if re.search("count_?tokens", self.path, re.IGNORECASE):
            self._answer(200, {"input_tokens": 10, "totalTokens": 10})
        elif cli == "gemini" and ":stream" not in self.path:
            self._answer(200, wire.GEMINI_ROUTING)
        elif wire.asks_for_title(cli, body):
            self._stream(cli, body, Parts('{"title":"Lab topic"}'))
        elif isinstance(step := self.model.next_step(cli, body), UsageLimit):
            self._answer(429, *wire.usage_limit(cli, step))
        elif isinstance(step, Failure):
            self._answer(step.status, *wire.failure(cli, step))
        else:
            self._stream(cli, body, step)

    def _answer(self, status: int, body: dict, headers: dict | None = None) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in (
            {"content-type": "application/json", "content-length": len(data)} | (headers or {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, cli: str, body: dict, step: Parts) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        for name, value in step.headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        # An interrupted CLI hangs up.
        with suppress(OSError):
            for event in wire.STREAMS[cli](body, step, next(self._numbers)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
