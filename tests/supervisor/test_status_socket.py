"""`session status` is the same whoever works it out, and the command stays light."""

import json
import subprocess
import sys

from cockpit.supervisor.status_socket import ask
from cockpit.threads.status import thread_status
from tests.crew import Crew
from tests.support import fence, wait_for

_RUN = "import sys; from cockpit.cli import main; main(sys.argv[1:]); print(*sys.modules)"


def run_listing_modules(*arguments):
    done = subprocess.run([sys.executable, "-c", _RUN, *arguments], capture_output=True, text=True, check=True)
    *printed, modules = done.stdout.splitlines()
    return "\n".join(printed), set(modules.split())


def timeless(status):
    return status | {"agents": [agent | {"state_seconds": None} for agent in status["agents"]]}


def test_a_supervisor_answers_only_as_the_command_would(lab, cockpit, thread, monkeypatch):
    crew = Crew(lab)
    crew.run("Cat", "sh", "-c", "echo ready; exec cat")
    crew.reach("idle", "Cat")
    wait_for(lambda: (status := ask(lab, None).status) and status["agents"][-1]["state"] == "idle")

    cockpit.drop("BlueLake", "new.md", fence("ADD", "hypothesis_slate", name="Cache", claim="It is cold."))
    answered = wait_for(lambda: ask(lab, thread.lower()).status)
    assert answered["funnel"]["proposed"] == 1
    assert timeless(answered) == timeless(thread_status(lab, thread).to_json())

    def light_answer():
        printed, modules = run_listing_modules("--lab", lab.root, "session", "status", "--json")
        heavy = {"pydantic", "sqlite3", "asyncio", "tomllib", "dataclasses", "subprocess"}
        return not modules & heavy and json.loads(printed)

    assert timeless(wait_for(light_answer)) == timeless(answered)
    assert cockpit.error("session", "status", "--thread-id", "Other")["code"] == "UNKNOWN_THREAD"

    with monkeypatch.context() as patched:
        patched.setenv("COCKPIT_LINT_MIN_HYPOTHESES", "0")
        assert ask(lab, None).status is None
    rule = thread_status(lab, thread).lint.violations[0].id
    (lab.root / "cockpit.toml").write_text(f'[lint.severity]\n{rule} = "off"\n')
    assert wait_for(lambda: ask(lab, None).status)["lint"] != answered["lint"]

    crew.kill_supervisor()
    assert cockpit.json("session", "status")["funnel"] == answered["funnel"]


def test_without_a_supervisor_it_loads_only_what_reading_needs(lab, thread):
    printed, modules = run_listing_modules("--lab", lab.root, "session", "status")
    assert printed.startswith(f"{thread} · round 1")
    assert not modules & {"asyncio", "libtmux", "textual", "watchdog", "tantivy", "pint", "xml", "importlib.metadata"}
    assert not modules & {f"cockpit.threads.{name}" for name in ("compose", "sending", "receiving", "editing.changes")}


def test_help_loads_no_command():
    printed, modules = run_listing_modules("--help")
    assert "session" in printed
    assert not modules & {"argparse", "dataclasses", "cockpit.cli.framework"}
