"""Runs commands on copies of a project: in the sandbox, or with none only once the operator has agreed."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from cockpit.errors import Refused
from cockpit.sandbox import runs
from cockpit.sandbox.patches import Patch
from cockpit.sandbox.project import Project
from cockpit.sandbox.runs import Grants, Ran

# Given an author and the text of a request, it returns once the operator has agreed, and raises NotApproved otherwise.
Permit = Callable[[str, str], None]


class Interrupted(Exception):
    """The work was told to stop."""


class NotApproved(Refused):
    def __init__(self) -> None:
        super().__init__("NOT_APPROVED", "There is no sandbox here, and the operator did not approve this command.")


@dataclass(frozen=True)
class Runner:
    project: Project
    # All of the operator's variables. A run gets only the harmless and the granted ones.
    variables: Mapping[str, str]
    grants: Grants
    seconds: float
    permit: Permit
    stop: threading.Event = field(default_factory=threading.Event)
    _approved: bool = False

    @property
    def sandboxed(self) -> bool:
        return not runs.probe()

    def approved(self, author: str, commands: Sequence[str], patch: str = "", rev: str = "") -> Self:
        """Return a runner for these commands and this patch, after asking the operator if there is no sandbox."""
        if not self.sandboxed:
            lines = [f"$ {command}" for command in commands]
            lines += [f"At the commit {rev}."] if rev else []
            lines += ["With this patch, or parts of it:", patch] if patch else []
            self.permit(author, "\n".join(lines))
        return self.trusted()

    def trusted(self) -> Self:
        """Return a runner for the operator's own commands on the unpatched project."""
        return replace(self, _approved=True)

    def run(
        self, command: str, *, patch: Patch | None = None, rev: str = "", copy: str = "", warm: bool = False
    ) -> Ran:
        """Run a command. With `warm`, which is only for the operator's own, later runs keep what it builds."""
        if not (self.sandboxed or self._approved):
            raise NotApproved
        env = runs.environment(self.variables, self.grants)
        return self._run(command, env, confined=self.sandboxed, patch=patch, rev=rev, copy=copy, warm=warm)

    def run_outside(self, command: str) -> Ran:
        """Run the operator's own command as their shell would, but on a copy."""
        return self._run(command, self.variables, confined=False)

    def prepare(self, command: str, *, confined: bool) -> Ran:
        """Run a setup command, whose files all later runs see."""
        env = runs.environment(self.variables, self.grants) if confined else self.variables
        ran = runs.prepare(
            self.project, command, env=env, grants=self.grants, seconds=self.seconds, stop=self.stop, confined=confined
        )
        return self._unless_stopped(ran)

    def _run(
        self,
        command: str,
        env: Mapping[str, str],
        *,
        confined: bool,
        patch: Patch | None = None,
        rev: str = "",
        copy: str = "",
        warm: bool = False,
    ) -> Ran:
        ran = runs.run(
            self.project,
            command,
            env=env,
            grants=self.grants,
            seconds=self.seconds,
            stop=self.stop,
            patch=patch,
            rev=rev,
            copy=copy,
            confined=confined,
            warm=warm,
        )
        return self._unless_stopped(ran)

    def _unless_stopped(self, ran: Ran) -> Ran:
        if self.stop.is_set():
            raise Interrupted
        return ran


def output_of(ran: Ran) -> str:
    return "\n".join(text.rstrip("\n") for text in (ran.stdout, ran.stderr) if text.strip())
