"""The user's judge command: a bounded, typed question in, one of its choices out."""

import json
import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from cockpit.lab.settings import ReflexSettings
from corpus.decoding import decode
from corpus.errors import Unreadable

QUESTION_FORMAT = 1
EVIDENCE_CHARACTERS = 8000
_ANSWER_BYTES = 65536
_CACHED = 2000
_FAILURES_TO_OPEN = 3
_OPEN_SECONDS = 60


@dataclass(frozen=True)
class Question:
    reflex: str
    text: str
    choices: tuple[str, ...]
    evidence: Mapping[str, str]
    policy: str = ""

    @property
    def cut(self) -> list[str]:
        """The evidence that the judge will see only the start of."""
        return [name for name, text in self.evidence.items() if len(text) > self._shares()[name]]

    def encoded(self) -> bytes:
        shown = {name: self.evidence[name][:share] for name, share in self._shares().items()}
        asked = {"format": QUESTION_FORMAT, "reflex": self.reflex, "question": self.text, "choices": self.choices}
        return json.dumps(asked | {"evidence": shown, "cut": self.cut, "policy": self.policy}).encode()

    def _shares(self) -> dict[str, int]:
        """What a short piece leaves unused goes to the longer ones."""
        shares, left = dict[str, int](), EVIDENCE_CHARACTERS
        for name in sorted(self.evidence, key=lambda name: len(self.evidence[name])):
            shares[name] = min(len(self.evidence[name]), left // (len(self.evidence) - len(shares)))
            left -= shares[name]
        return shares


@dataclass(frozen=True)
class Judgment:
    """With no `choice`, `reason` says what went wrong. A confidence that the judge states is never read."""

    choice: str | None
    reason: str = ""
    cached: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class _NoAnswer(Exception):
    pass


class Judge:
    """Safe to share between threads. `ask` never raises, and returns within the time-out."""

    def __init__(
        self,
        command: str,
        folder: Path,
        seconds: float,
        calls_an_hour: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._command, self._folder, self._seconds, self._cap = command, folder, seconds, calls_an_hour
        self._clock = clock
        self._lock = threading.Lock()
        self._answers: dict[bytes, Judgment] = {}
        self._calls: deque[float] = deque()
        self._failures = 0
        self._rests_until = 0.0

    def ask(self, question: Question) -> Judgment:
        asked = question.encoded()
        with self._lock:
            if known := self._answers.get(asked):
                return replace(known, cached=True)
            if refusal := self._admit():
                return Judgment(None, refusal)
        try:
            judgment = _read(self._run(asked), question.choices)
        except (_NoAnswer, OSError, ValueError) as error:
            with self._lock:
                self._failures += 1
                self._rests_until = self._clock() + _OPEN_SECONDS
            return Judgment(
                None, f"the judge {error}" if isinstance(error, _NoAnswer) else f"the judge failed: {error}"
            )
        with self._lock:
            self._failures, self._answers[asked] = 0, judgment
            if len(self._answers) > _CACHED:
                del self._answers[next(iter(self._answers))]
        return judgment

    def _admit(self) -> str:
        now = self._clock()
        while self._calls and self._calls[0] <= now - 3600:
            self._calls.popleft()
        if self._failures >= _FAILURES_TO_OPEN and now < self._rests_until:
            return f"the judge failed {self._failures} times in a row, and is left alone for a minute"
        if len(self._calls) >= self._cap:
            return f"the judge has had its {self._cap} calls for this hour"
        # After a rest, one call at a time tries it.
        self._rests_until = now + _OPEN_SECONDS
        self._calls.append(now)
        return ""

    def _run(self, asked: bytes) -> bytes:
        deadline = time.monotonic() + self._seconds
        # A judge that is itself an agent CLI must not be taken for an agent, and have its own tools judged.
        env = {name: value for name, value in os.environ.items() if name not in ("COCKPIT_AGENT", "COCKPIT_PROFILE")}
        with tempfile.TemporaryFile() as given:
            given.write(asked + b"\n")
            given.seek(0)
            process = subprocess.Popen(
                ["/bin/sh", "-c", self._command],
                cwd=self._folder,
                env=env,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert process.stdout is not None
        with process, selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            try:
                printed = b""
                while time.monotonic() < deadline and selector.select(deadline - time.monotonic()):
                    if not (more := os.read(process.stdout.fileno(), _ANSWER_BYTES)):
                        if status := process.wait(max(0.05, deadline - time.monotonic())):
                            raise _NoAnswer(f"exited with status {status}")
                        return printed
                    if len(printed := printed + more) > _ANSWER_BYTES:
                        raise _NoAnswer(f"printed more than {_ANSWER_BYTES // 1024} KiB")
            except subprocess.TimeoutExpired:
                pass
            finally:
                if process.returncode is None:
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
        raise _NoAnswer(f"did not answer within {self._seconds:g} s")


def _read(printed: bytes, choices: tuple[str, ...]) -> Judgment:
    try:
        answer = json.loads(decode(printed))
        choice = {choice.casefold(): choice for choice in choices}[answer["choice"].strip().casefold()]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, Unreadable):
        raise _NoAnswer(f'did not print {{"choice": ...}} with one of {", ".join(choices)}') from None
    return Judgment(choice, " ".join(str(answer.get("reason") or "").split())[:300])


_shared = cache(Judge)


def judge_for(root: Path, settings: ReflexSettings) -> Judge | None:
    """The process's one judge for these settings, so that all reflexes share its cache, cap and breaker."""
    if not settings.judge.strip():
        return None
    return _shared(settings.judge, root, settings.judge_seconds, settings.judge_calls)
