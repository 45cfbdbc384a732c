"""Tab, through the script that bash is given and the process that it starts."""

import shlex
import subprocess

from tests.support import COCKPIT


def test_bash_completes_choices_and_the_labs_own_names(cockpit, thread, tmp_path, monkeypatch):
    monkeypatch.setenv("COCKPIT_LAB", str(cockpit.root))
    (program := tmp_path / "cockpit").write_text(f"#!/bin/sh\nexec {shlex.join(map(str, COCKPIT))}\n")
    program.chmod(0o755)
    offers = {
        "hypothesis list --status kil": "killed",
        "--thread-id R": thread,
        "send --to BlueLake,R": "BlueLake,RedForest",
    }
    tab = f'COMP_POINT=${{#COMP_LINE}}; _python_argcomplete {program}; echo "${{COMPREPLY[@]}}"'
    lines = (f"COMP_LINE='cockpit {typed}'; {tab}" for typed in offers)
    script = "\n".join([cockpit("completion", "bash").out, *lines])
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert [line.strip() for line in done.stdout.splitlines()] == list(offers.values()), done.stderr
