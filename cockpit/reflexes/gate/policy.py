"""The user's policy files, which add rules to those in code."""

import hashlib
import os
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from cockpit.lab import places
from cockpit.lab.settings import ReflexSettings, Table
from cockpit.lab.tomlfile import TomlFile
from panes.profile import Regex

FILE_NAME = "gate.toml"
# Goes up whenever the rules in code would judge some action differently.
RULES_VERSION = 2

Verdict = Literal["allow", "ask", "deny"]
VERDICTS: tuple[Verdict, ...] = ("allow", "ask", "deny")


class Rule(Table):
    verdict: Annotated[Verdict, BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)]
    reason: str = ""
    # The words that a command starts with, each of which may be a glob.
    command: str = ""
    # Searched for in the whole command line.
    pattern: Regex | None = None
    tool: str = ""
    path: str = ""
    prompt: Regex | None = None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if sum(map(bool, (self.command.strip(), self.pattern, self.tool, self.path, self.prompt))) != 1:
            raise ValueError("a rule needs exactly one of command, pattern, tool, path and prompt")
        if self.verdict == "allow" and not (self.command or self.tool):
            raise ValueError("only a command or a tool can be allowed. For a folder to read, use `readable`")
        return self

    @property
    def said(self) -> str:
        regex = self.pattern or self.prompt
        subject = regex.pattern if regex else self.command or self.tool or self.path
        return f"the policy says {self.verdict}: {self.reason or subject}"

    def starts(self, argv: list[str]) -> bool:
        """A rule that tightens also holds with other words in between, as in `git -C sub push`."""
        wanted = self.command.split()
        if self.verdict == "allow" or not wanted:
            return 0 < len(wanted) <= len(argv) and all(map(fnmatch, argv, wanted))
        rest = iter(argv[1:])
        named = fnmatch(Path(argv[0]).name, Path(wanted[0]).name)
        return named and all(any(fnmatch(word, glob) for word in rest) for glob in wanted[1:])


class Policy(Table):
    secrets: list[str] = []
    readable: list[str] = []
    rule: list[Rule] = []

    @property
    def version(self) -> str:
        """By what it says, so that a comment or a line ending changes nothing."""
        if not (self.secrets or self.readable or self.rule):
            return f"gate-{RULES_VERSION}"
        said = self.model_dump_json(exclude_defaults=True)
        return f"gate-{RULES_VERSION}+{hashlib.sha256(said.encode()).hexdigest()[:10]}"


def policy_files(root: Path | None, settings: ReflexSettings, instead: Path | None = None) -> list[Path]:
    """The user's and then the lab's. One that was named must exist."""
    named = instead or ((root or Path()) / os.path.expanduser(settings.policy) if settings.policy else None)
    usual = [folder / FILE_NAME for folder in (places.user_config(), None if named else root) if folder]
    return [path for path in usual if path.exists()] + ([named] if named else [])


def load_policy(files: list[Path]) -> Policy:
    return _load(tuple((path, path.stat().st_ctime_ns if path.exists() else 0) for path in files))


@lru_cache(maxsize=8)
def _load(stamped: tuple[tuple[Path, int], ...]) -> Policy:
    parts = [TomlFile.read(path).validate(Policy) for path, _ in stamped]
    return Policy(
        secrets=[glob for part in parts for glob in part.secrets],
        readable=[folder for part in parts for folder in part.readable],
        rule=[rule for part in parts for rule in part.rule],
    )
