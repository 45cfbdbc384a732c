"""An agent's work in its lasting copy of the project."""

from dataclasses import replace

from cockpit.agents.roster import Roster
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.sandbox.project import Project
from cockpit.sandbox.runs import Ran
from cockpit.threads.answers import storage
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.answers.runner import Interrupted, NotApproved
from cockpit.threads.answers.work import Work


def project_for(lab: Lab, thread: str, agent: str) -> Project:
    """Return the frozen project, for an agent that has a copy of it."""
    lab.ledger.fold(Roster).get(agent, thread)
    if not inquiry_of(lab, thread).exists:
        raise Refused(
            "NO_COPY", f"{thread} was not started by `cockpit ask`, so nobody has a copy. Work in the project."
        )
    return storage.project_of(lab, thread)


def run(lab: Lab, thread: str, agent: str, command: str, seconds: float | None = None) -> Ran:
    """Run a shell command in an agent's copy, in the sandbox. With no sandbox it waits for the operator's approval."""
    project = project_for(lab, thread, agent)
    runner = Work(lab, thread).runner
    runner = replace(runner, seconds=min(runner.seconds, seconds or runner.seconds))
    try:
        changes = "" if runner.sandboxed else project.changes(agent).text
        return runner.approved(agent, [command], changes).run(command, copy=agent)
    except Interrupted:
        raise NotApproved from None
