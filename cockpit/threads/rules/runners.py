"""Asking one question of a user's command, or of an agent that is started for it and remembers nothing."""

import json
import shlex
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from cockpit.agents import launch, supervision
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Roster
from cockpit.agents.sightings import observe
from cockpit.errors import CockpitError
from cockpit.governance.evals import RunFailed
from cockpit.lab import places
from cockpit.lab.files import make_tree
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.keys import key_path
from cockpit.mail.messages import MessageSent
from cockpit.sandbox.processes import Ran, run_command
from cockpit.threads import sending, staffing, vetting
from cockpit.threads.directory import GENERAL_THREAD
from cockpit.threads.intake import take_in
from cockpit.threads.roster_file import Member
from panes.errors import PaneError

# From a prompt, and the same as data, to the answer.
Ask = Callable[[str, dict[str, Any]], str]
CASE_FORMAT = 1
_LOOK_SECONDS = 0.1
_STUCK_SECONDS = 3


@dataclass
class Runner:
    """A profile, with the command that it runs if it has none of its own; or a command alone."""

    profile: str = ""
    command: Sequence[str] = ()
    model: str = ""
    seconds: float = 300
    # Setting it brings the time-out forward.
    stop: threading.Event | None = None

    def __str__(self) -> str:
        return " ".join(
            filter(None, (self.profile and f"profile {self.profile}", self.model, shlex.join(self.command)))
        )

    @contextmanager
    def opened(self, lab: Lab) -> Iterator[Ask]:
        if not (self.profile or self.command):
            raise CockpitError("USAGE", "Say what should answer: --profile claude, or a command after `--`.")
        if not self.profile:
            yield partial(self._ask_command, lab)
            return
        if not lab.profiles.get(self.profile).pane:
            raise CockpitError("BAD_AGENT", f"The profile {self.profile} runs nothing. Choose one that has a pane.")
        # Inside the project, which the CLI already trusts, but apart from its files.
        make_tree(folder := lab.cache / "evals")
        member = Member(
            name="Eval", profile=self.profile, command=list(self.command), model=self.model, cwd=str(folder)
        )
        with _scratch_lab(lab) as scratch:
            vetting.vet(scratch, GENERAL_THREAD, [member])
            names = (f"Eval{number}" for number in count(1))
            yield lambda prompt, _: self._ask_agent(scratch, member.model_copy(update={"name": next(names)}), prompt)

    def run(self, lab: Lab, command: Sequence[str], text: str, data: dict[str, Any]) -> Ran:
        """With `text` on its standard input, and `data` in the file that COCKPIT_CASE names."""
        with tempfile.TemporaryDirectory(prefix="cockpit-case-") as folder:
            Path(folder, "input").write_bytes(text.encode(errors="replace"))
            Path(folder, "case.json").write_text(json.dumps({"format": CASE_FORMAT, **data}))
            script = 'export COCKPIT_CASE="$0/case.json"; exec "$@" <"$0/input"'
            ran = run_command(["/bin/sh", "-c", script, folder, *command], lab.root, self.seconds, self.stop)
        if ran.timed_out:
            raise RunFailed(f"`{command[0]}` timed out after {self.seconds:g} s")
        if ran.exit_code:
            said = " ".join(ran.stderr[-300:].split())
            raise RunFailed(f"`{command[0]}` ended with status {ran.exit_code}" + (f" ({said})" if said else ""))
        return ran

    def _ask_command(self, lab: Lab, prompt: str, data: dict[str, Any]) -> str:
        ran = self.run(lab, self.command, prompt, data)
        if not ran.stdout.strip():
            raise RunFailed("the command printed no answer")
        return ran.stdout

    def _ask_agent(self, lab: Lab, member: Member, prompt: str) -> str:
        try:
            staffing.add(lab, GENERAL_THREAD, member, OPERATOR)
            agent = lab.ledger.fold(Roster).get(member.name)
            if outbox := sending.addressee(lab, agent, GENERAL_THREAD).outbox:
                prompt += f"\n\nPut your answer in a new .md file in {outbox}/. Write it as NAME.tmp, then rename it."
            sending.prompt(lab, GENERAL_THREAD, agent, prompt, OPERATOR)
            answer = self._await_answer(lab, agent.name)
            launch.stop(lab, agent, OPERATOR)
        except (CockpitError, PaneError) as error:
            raise RunFailed(str(error).rstrip(".")) from error
        return answer

    def _await_answer(self, lab: Lab, name: str) -> str:
        deadline, start = time.monotonic() + self.seconds, lab.ledger.head()
        while True:
            take_in(lab)
            # Before the mail is read: a turn's end and its reply are one transaction.
            conversation = lab.ledger.fold(Prompts, GENERAL_THREAD).of(name)
            problem, is_midway = conversation.no_reply, conversation.turn_open or conversation.paused
            mail = lab.ledger.read(after=start - 1, kinds=[MessageSent.KIND])
            said = [event.body(MessageSent) for event in mail if event.actor == name]
            if said and said[0].source not in ("hook", "transcript"):
                return said[0].body
            if said and not (is_midway or problem):
                return "\n\n".join(one.body for one in said)
            sighting = observe(lab, [lab.ledger.fold(Roster).get(name)])[name]
            stuck = (
                sighting.state in ("blocked", "approval", "limited") and time.time() - sighting.since > _STUCK_SECONDS
            )
            if problem or stuck or sighting.state == "dead":
                raise RunFailed(f"the agent gave no answer: {problem or sighting.note or sighting.state}")
            if time.monotonic() > deadline or (self.stop and self.stop.is_set()):
                raise RunFailed(f"the agent timed out after {self.seconds:g} s")
            supervision.ensure_running(lab)
            time.sleep(_LOOK_SECONDS)


@contextmanager
def _scratch_lab(lab: Lab) -> Iterator[Lab]:
    """With the lab's profiles, and none of its record, rules or tools."""
    with tempfile.TemporaryDirectory(prefix="cockpit-eval-", ignore_cleanup_errors=True) as folder:
        Path(folder, "cockpit.toml").write_text('format = 1\n[mcp]\naccess = "off"\n')
        with closing(Lab.create(Path(folder), scratch=True)) as scratch:
            key = key_path(places.user_keys(), scratch.ledger.signer().public.id)
            if (lab.folder / "profiles").is_dir():
                shutil.copytree(lab.folder / "profiles", scratch.folder / "profiles")
            try:
                yield scratch
            finally:
                try:
                    for agent in list(scratch.ledger.fold(Roster).agents.values()):
                        if not agent.stopped:
                            launch.stop(scratch, agent, OPERATOR)
                finally:
                    supervision.shut_down(scratch)
                    key.unlink()
                    for left in (scratch.private, scratch.runtime):
                        shutil.rmtree(left, ignore_errors=True)
