"""Knows where each CLI keeps its transcripts, and finds the one that holds a prompt of ours."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from panes.claude_transcripts import ClaudeTranscript
from panes.gemini_chats import GeminiChat, is_compaction
from panes.rollouts import Rollout
from panes.signals import Signal, real_path
from panes.transcripts import Transcript, time_of

_PIECE_BYTES = 2**20
_ID_BYTES = 64
# With thousands of past conversations, searching takes at most a tenth of the time.
_REST_FACTOR = 9


class Format(NamedTuple):
    reader: type[Transcript]
    # The variable that moves the CLI's files, and their folder within it and within HOME.
    variable: str
    within_variable: str
    within_home: str
    pattern: str
    # The variable that stops it from writing transcripts.
    off_variable: str = ""

    def folder(self, env: Mapping[str, str], cwd: Path) -> Path:
        """Return the CLI's own folder, for a process with this environment."""
        if moved := env.get(self.variable):
            return cwd / moved / self.within_variable
        return Path(env.get("HOME") or Path.home(), self.within_home)


# By a profile's `replies.source`.
FORMATS = {
    "claude-transcript": Format(
        ClaudeTranscript, "CLAUDE_CONFIG_DIR", "", ".claude", "projects/*/*.jsonl", "CLAUDE_CODE_SKIP_PROMPT_HISTORY"
    ),
    "codex-rollout": Format(Rollout, "CODEX_HOME", "", ".codex", "sessions/*/*/*/*.jsonl"),
    "gemini-chat": Format(GeminiChat, "GEMINI_CLI_HOME", ".gemini", ".gemini", "tmp/*/chats/*.jsonl"),
}


@dataclass
class Compactions(Transcript):
    """Reads only the compactions in Codex's or Gemini's transcript, for a profile that takes its replies from hooks."""

    def _take(self, record: dict[str, Any]) -> Iterator[Signal]:
        if record.get("type") == "compacted" or is_compaction(record):
            yield self._signal("compacted", time_of(record))


class Search:
    """Looks for one agent's prompts. Asked again, it reads only what has been written since."""

    def __init__(self, layout: Format, prompts: Mapping[str, float]) -> None:
        """`prompts` gives, by id, the earliest time at which each could have been written."""
        self.prompts, self._format = prompts, layout
        self._searched: dict[Path, int] = {}
        self._resting_until = 0.0

    def find(self, folders: Iterable[Path]) -> str | None:
        """Return the transcript that took one of the prompts first. A CLI that the agent runs may repeat it later."""
        if (began := time.monotonic()) < self._resting_until:
            return None
        paths = [path for folder in folders for path in folder.glob(self._format.pattern) if self._mentions(path)]
        found = min(((moment, path) for path in paths for moment in self._submitted(path)), default=None)
        self._resting_until = time.monotonic() + _REST_FACTOR * (time.monotonic() - began)
        return real_path(str(found[1])) if found else None

    def _mentions(self, path: Path) -> bool:
        """Tell whether the file's new bytes hold an id. Most files are the user's own, and are read no further."""
        try:
            if path.stat().st_mtime < min(self.prompts.values()) or not path.is_file():
                return False
            with path.open("rb") as file:
                file.seek(self._searched.get(path, 0))
                piece = b""
                while more := file.read(_PIECE_BYTES):
                    piece = piece[-_ID_BYTES:] + more
                    if any(prompt.encode() in piece for prompt in self.prompts):
                        return True
                self._searched[path] = max(0, file.tell() - _ID_BYTES)
        except OSError:
            pass
        return False

    def _submitted(self, path: Path) -> Iterator[float]:
        transcript = self._format.reader(str(path))
        for signal in transcript.read():
            # Only a prompt's own header counts, not one that its text quotes.
            earliest = self.prompts.get(signal.prompts[0]) if signal.prompts else None
            if earliest is not None and signal.time >= earliest and not transcript.is_inner:
                yield signal.time
