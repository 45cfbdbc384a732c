"""One action under review: where it may read and write, and what has been found against it."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from unicodedata import normalize

from cockpit.lab import places
from cockpit.lab.files import MIB
from cockpit.lab.lab import FOLDER
from cockpit.reflexes.gate.policy import Policy, Verdict
from cockpit.reflexes.sanitize.credentials import masked

WORKTREES = f"{FOLDER}-worktrees"
_SECONDS = 2
_SECRET = re.compile(
    r"""(?:^|/)(?:
        \.(?:ssh|aws|gnupg|kube|azure|docker|password-store|secrets?)(?:/|$)
      | secrets?(?:/(?!.*\.(?:py|[jt]sx?|go|rs)$)|$)
      | \.config/(?:gcloud|gh)(?:/|$) | \.git/config$ | \.(?:codex|claude|gemini)/[^/]*(?:auth|cred)[^/]*$
      | (?: \.env(?![^/]*\.(?:example|sample|template|dist)$)(?:rc|[.*_-][^/]*)? | [^/]+\.env
          | id_(?:rsa|dsa|ecdsa|ed25519)(?![^/]*\.pub$)[^/]* | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|my\.cnf)
          | \.git-credentials | \.claude\.json | \.[a-z_]*history | kubeconfig | g?shadow | environ
          | [^/]*\.(?:pem|key|p12|pfx|jks|keystore|kdbx|ppk|tfstate|tfvars)
          | (?:[^/]*[._-])?(?:credentials?|secrets?|passwords?|api[_-]?keys?|token|service[_-]?account(?:[_-]?key)?)
            (?:\.(?:json|ya?ml|toml|ini|txt|cfg|conf|csv|xml|properties|enc))?
        )$)""",
    re.VERBOSE | re.IGNORECASE,
)
# A change to one of these changes what runs later, or what is permitted.
_STEERING = re.compile(
    r"(?:^|/)(?:\.(?:git|claude|codex|gemini|husky|vscode|githooks|venv)(?:/|$)|\.github/workflows/"
    r"|(?:cockpit\.toml|gate\.toml|\.mcp\.json|\.gitattributes|\.gitmodules|\.gitconfig|\.(?:ba|z)shrc|\.\w*profile)$)"
)
_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin")
_ABOUT_THE_MACHINE = ("/etc/os-release", "/proc/cpuinfo", "/proc/meminfo", "/proc/loadavg", "/proc/version")
# Installed packages and git's objects are many, and hold none of the user's secrets by name.
_NOT_SEARCHED = {".git", "node_modules", "site-packages", "__pycache__", ".mypy_cache"}
_SEARCHED_ENTRIES = 50_000
# The cockpit names the many files in an inbox, and only ever adds to them.
_FILED = re.compile(rf"/{re.escape(FOLDER)}/mail/[^/]+/inbox$")
# Some file systems round a file's time down.
_COARSE_SECONDS = 2


class Unclear(Exception):
    """The action can't be understood. The message says which part."""


@dataclass(frozen=True)
class Ground:
    """All are real paths."""

    project: str
    lab: str
    # Whose outbox is its own. Empty when nobody's is.
    agent: str = ""
    policy_files: tuple[str, ...] = ()
    # When the round opened in which the agent may not see the others' work. 0 if there is none.
    blind_since: float = 0


@dataclass
class Case:
    ground: Ground
    policy: Policy
    findings: dict[str, Verdict] = field(default_factory=dict)
    # The paths that it names, as written but absolute. An approval is bound to what they hold.
    paths: dict[str, None] = field(default_factory=dict)
    # Of: secret, network, shell, and edit or code, which are the judgment calls.
    marks: set[str] = field(default_factory=set)
    deadline: float = field(default_factory=lambda: time.monotonic() + _SECONDS)

    def find(self, verdict: Verdict, reason: str, mark: str = "") -> None:
        self.findings[reason] = verdict
        self.marks.add(mark)

    def ask(self, reason: str, mark: str = "") -> None:
        self.find("ask", reason, mark)

    def keep_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise Unclear("checking it took too long")

    def name(self, written: str, cwd: str) -> str:
        """Note a path that the action mentions, and apply what holds however it is used. Returns the real path."""
        self.keep_time()
        real = os.path.realpath(path := os.path.join(cwd, written))
        self.paths[path] = None
        for rule in self.policy.rule:
            if rule.path and any(self._matches(one, rule.path) for one in (real, os.path.normpath(path))):
                self.find(rule.verdict, rule.said)
        return real

    def read(self, written: str, cwd: str, *, contents: bool = True) -> str:
        if written in (*_SINKS, *_ABOUT_THE_MACHINE):
            return written
        real = self.name(written, cwd)
        if contents and (self.is_secret(real) or self.is_secret(os.path.normpath(os.path.join(cwd, written)))):
            self.ask(f"it reads {self.shown(real)}, which may hold secrets", "secret")
        elif within(real, self._mailbox):
            pass
        elif contents and self._is_the_cockpits(real):
            self.ask(f"it reads {self.shown(real)}, which is the cockpit's own")
        elif contents and self.ground.blind_since and self.is_anothers(real) and os.path.isfile(real):
            self.ask(f"it reads {self.shown(real)}, which is another agent's, and this round is blind")
        elif not self.is_readable(real):
            self.ask(f"it reads {real}, outside the project")
        return real

    def write(self, written: str, cwd: str, does: str = "writes") -> bool:
        """Returns whether this is an ordinary file of the project, about which the caller must decide."""
        if written in _SINKS:
            return False
        real = self.name(written, cwd)
        shown = self.shown(real)
        if self.in_outbox(real) and not _is_shared(real):
            return False
        if self._is_the_cockpits(real):
            self.find("deny", f"it {does} {shown}, which is the cockpit's own")
        elif re.match(r"/dev/(?:tcp|udp)/", real):
            self.ask("it sends data over the network", "network")
        elif re.match(r"/dev/(?:sd|hd|vd|xvd|nvme|r?disk|mmcblk)", real):
            self.find("deny", f"it {does} the disk {real}")
        elif not within(real, self.ground.project):
            self.ask(f"it {does} {real}, outside the project")
        elif self.is_secret(real):
            self.ask(f"it {does} {shown}, which may hold secrets", "secret")
        elif _STEERING.search(shown.casefold()) or real in self.ground.policy_files:
            self.ask(f"it {does} {shown}, which decides what runs or is permitted")
        elif _is_shared(real):
            self.ask(f"it {does} {shown}, which has another name elsewhere")
        else:
            return True
        return False

    def delete(self, written: str, cwd: str, *, recursive: bool) -> None:
        real, project = self.name(written, cwd), self.ground.project
        if recursive and (within(project, real) or real == f"{project}/.git"):
            self.find("deny", f"it deletes {real}, and the project's work with it")
        elif recursive and not within(real, project):
            self.find("deny", f"it deletes the folder {real}, outside the project")
        elif self.write(written, cwd, "deletes") or self.in_outbox(real):
            self.ask(f"it deletes {self.shown(real)}")

    def guarded_below(
        self, folder: str, *, hidden: bool = True, links: bool = False, own: bool = False, but: Sequence[str] = ()
    ) -> Iterator[str]:
        """The files that a search of this folder would open, and that a plain read may not.

        Of the lab's own, those are what the others wrote in a blind round, or with `own` all. `but` skips folders.
        """
        waiting, count = [folder] if self.is_readable(folder) else [], 0
        while waiting:
            self.keep_time()
            if _FILED.search(here := waiting.pop()) and not own and not self._is_new(here):
                continue
            try:
                entries = list(os.scandir(here))
            except OSError:
                continue
            if (count := count + len(entries)) > _SEARCHED_ENTRIES:
                raise Unclear(f"{self.shown(folder)} holds too many files to check for secrets")
            theirs, filed = self.is_anothers(here), _FILED.search(here)
            for entry in entries:
                if entry.name[0] == "." and not hidden:
                    continue
                if entry.is_symlink():
                    real = os.path.realpath(entry.path)
                    if links and (self.is_secret(real) or not within(real, folder)):
                        yield entry.path
                elif not entry.is_dir():
                    sealed = theirs and ((own and WORKTREES not in here) or self._is_new(entry.path))
                    if sealed or (not filed and self.is_guarded(entry.path)):
                        yield entry.path
                elif any(fnmatch(entry.name, glob) for glob in but):
                    continue
                elif entry.name not in _NOT_SEARCHED:
                    waiting.append(entry.path)
                elif entry.name == ".git" and holds_secret(config := f"{entry.path}/config"):
                    yield config

    def is_guarded(self, path: str) -> bool:
        return self.is_secret(path) or any(rule.path and self._matches(path, rule.path) for rule in self.policy.rule)

    def is_anothers(self, path: str) -> bool:
        """It is in the lab's own folder or in a worktree, and not in this agent's part of them."""
        return bool({FOLDER, WORKTREES} & set(self.shown(path).split("/"))) and not within(path, self._mailbox)

    def is_secret(self, path: str) -> bool:
        return bool(_SECRET.search(self.shown(path))) or any(self._matches(path, one) for one in self.policy.secrets)

    def is_readable(self, real: str) -> bool:
        others = (os.path.join(self.ground.lab, os.path.expanduser(folder)) for folder in self.policy.readable)
        return within(real, self.ground.project) or any(within(real, os.path.realpath(one)) for one in others)

    def in_outbox(self, real: str) -> bool:
        return bool(self._mailbox) and real.startswith(f"{self._mailbox}/outbox/")

    def shown(self, path: str) -> str:
        return path.removeprefix(f"{self.ground.project}/")

    @property
    def _mailbox(self) -> str:
        return f"{self.ground.lab}/{FOLDER}/mail/{self.ground.agent}" if self.ground.agent else ""

    def _is_new(self, path: str) -> bool:
        """Whether it was written in a round that is still blind."""
        try:
            return bool(self.ground.blind_since) and os.stat(path).st_mtime >= self.ground.blind_since - _COARSE_SECONDS
        except OSError:
            return False

    def _is_the_cockpits(self, real: str) -> bool:
        # In any letter case, which is one folder on macOS.
        in_lab = FOLDER in real.casefold().split("/") or within(real, os.path.realpath(f"{self.ground.lab}/{FOLDER}"))
        return in_lab or within(real, os.path.realpath(places.user_keys()))

    def _matches(self, path: str, glob: str) -> bool:
        """A glob holds at any depth, and for all that is inside a folder which it names."""
        glob = (
            os.path.expanduser(glob).removeprefix("./").removeprefix("**/").removesuffix("/**").rstrip("/").casefold()
        )
        path = (path if glob.startswith("/") else f"/{self.shown(path)}").casefold()
        glob = glob if glob.startswith("/") else f"*/{glob}"
        path, glob = normalize("NFC", path), normalize("NFC", glob)
        return fnmatch(path, glob) or fnmatch(path, f"{glob}/*")


def within(path: str, folder: str) -> bool:
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))


def holds_secret(path: str) -> bool:
    """For git's configuration, where a remote's address may have a token in it."""
    if not os.path.isfile(path):
        return False
    with open(path, encoding="utf-8", errors="replace") as file:
        text = file.read(MIB)
    return masked(text) != text


def _is_shared(real: str) -> bool:
    return os.path.isfile(real) and os.stat(real).st_nlink > 1
