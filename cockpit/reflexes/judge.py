"""The user's judge command: a bounded, typed question in, one of its choices out."""

import hashlib
import json
import math
import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.files import locked, write_whole
from cockpit.lab.lab import FOLDER, is_lab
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


@dataclass
class _Usage:
    calls: list[float] = field(default_factory=list)
    failures: int = 0
    rests_until: float = 0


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
        clock: Callable[[], float] = time.time,
        usage_file: Path | None = None,
    ) -> None:
        self._command, self._folder, self._seconds, self._cap = command, folder, seconds, calls_an_hour
        self._clock = clock
        self._lock = threading.Lock()
        self._answers: dict[bytes, Judgment] = {}
        self._file, self._usage = usage_file, _Usage()

    def ask(self, question: Question, share: float = 1) -> Judgment:
        """`share` is how much of the cap this kind of question may fill."""
        asked = question.encoded()
        if known := self._answers.get(asked):
            return replace(known, cached=True)
        with self._used() as usage:
            if refusal := self._admit(usage, share):
                return Judgment(None, refusal)
        try:
            judgment = _read(self._run(asked), question.choices)
        except (_NoAnswer, OSError, ValueError) as error:
            with self._used() as usage:
                usage.failures += 1
                usage.rests_until = self._clock() + _OPEN_SECONDS
            return Judgment(
                None, f"the judge {error}" if isinstance(error, _NoAnswer) else f"the judge failed: {error}"
            )
        with self._used() as usage:
            usage.failures, self._answers[asked] = 0, judgment
            if len(self._answers) > _CACHED:
                del self._answers[next(iter(self._answers))]
        return judgment

    @contextmanager
    def _used(self) -> Iterator[_Usage]:
        """Every process of the lab counts in one file. Where that can't be used, this one counts for itself."""
        with self._lock, ExitStack() as held:
            if self._file:
                with suppress(OSError, ValueError, TypeError, CockpitError):
                    held.enter_context(locked(self._file.with_suffix(".lock"), seconds=0.5))
                    self._usage = _Usage(**json.loads(self._file.read_bytes()))
            yield self._usage
            if self._file:
                with suppress(OSError):
                    write_whole(self._file, json.dumps(asdict(self._usage)))

    def _admit(self, usage: _Usage, share: float) -> str:
        now, cap = self._clock(), math.ceil(self._cap * share)
        usage.calls = [at for at in usage.calls if now - 3600 < at <= now]
        if usage.failures >= _FAILURES_TO_OPEN and now < usage.rests_until <= now + _OPEN_SECONDS:
            return f"the judge failed {usage.failures} times in a row, and is left alone for a minute"
        if len(usage.calls) >= cap:
            return f"the judge has had its {cap} calls for this hour"
        # After a rest, one call at a time tries it.
        usage.rests_until = now + _OPEN_SECONDS
        usage.calls.append(now)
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
    """All reflexes share one judge's cache, and all of the lab's processes its cap and breaker."""
    if not settings.judge.strip():
        return None
    # Another command or time-out starts afresh, so that mending a judge closes its breaker.
    name = hashlib.sha256(f"{settings.judge_seconds} {settings.judge}".encode()).hexdigest()[:12]
    usage = root / FOLDER / "run" / f"judge-{QUESTION_FORMAT}-{name}.json" if is_lab(root) else None
    return _shared(settings.judge, root, settings.judge_seconds, settings.judge_calls, usage_file=usage)
