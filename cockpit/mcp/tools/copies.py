"""An agent's own copy of the project, on a thread that `cockpit ask` runs."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import OwnName, ThreadId, about, tool
from cockpit.threads.answers import copies
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.answers.outputs import shortened

_OUTPUT_CHARACTERS = 12_000


def unlisted(root: Path | None, name: str) -> set[str]:
    """Return these tools' names, unless this agent has a copy. With no name, unless any agent has one."""
    has_copy = False
    with suppress(CockpitError), closing(Lab(root or Path.cwd())) as lab:
        roster = lab.ledger.fold(Roster)
        agents = filter(None, [roster.find(name)]) if name else roster.agents.values()
        has_copy = any(inquiry_of(lab, thread).exists for agent in agents for thread in agent.roles)
    return set() if has_copy else {one.__name__ for one in (run_in_copy, edit_in_copy, diff_of_copy)}


@tool()
def run_in_copy(
    caller: Caller,
    command: Annotated[str, about("A shell command")],
    seconds: Annotated[float, about("End it after this long")] = 120,
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> dict[str, Any]:
    """Run a shell command in your own copy of the project, in a sandbox with no network. What it changes there stays.
    Use it to read, search, profile and try things.
    """
    name = caller.acting(agent_name)
    ran = copies.run(caller.lab, caller.thread(thread_id, name), name, command, seconds)
    streams = {
        "stdout": shortened(ran.stdout, _OUTPUT_CHARACTERS),
        "stderr": shortened(ran.stderr, _OUTPUT_CHARACTERS // 2),
    }
    return {"exit": ran.exit_code, "seconds": round(ran.seconds, 3), "timed_out": ran.timed_out} | streams


@tool()
def edit_in_copy(
    caller: Caller,
    path: Annotated[str, about("The file, from the folder in which commands run")],
    new: Annotated[str, about("The text to put in")],
    old: Annotated[
        str, about("The text to replace, which must stand in the file once. Leave it out to write the whole file")
    ] = "",
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> dict[str, Any]:
    """Change or create a file in your own copy of the project."""
    name = caller.acting(agent_name)
    project = copies.project_for(caller.lab, caller.thread(thread_id, name), name)
    if old:
        project.replace(name, path, old, new)
    else:
        project.write(name, path, new)
    return {"changed": path}


@tool(read_only=True)
def diff_of_copy(caller: Caller, thread_id: ThreadId = "", agent_name: OwnName = "") -> dict[str, Any]:
    """Show all that you have changed in your copy, which is what `"patch": "workspace"` stands for."""
    name = caller.acting(agent_name)
    patch = copies.project_for(caller.lab, caller.thread(thread_id, name), name).changes(name)
    return {"files": patch.files, "diff": patch.text}
