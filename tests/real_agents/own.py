"""Sets a CLI up as its user might have."""

import json
import os
from pathlib import Path

from cockpit.lab.tomlfile import overlay


def put(name, content):
    """Write a file in the home folder. JSON is laid over what is there, and TOML goes before it."""
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_text() if path.exists() else ""
    if isinstance(content, dict):
        path.write_text(json.dumps(overlay(json.loads(before or "{}"), content)))
    else:
        path.write_text(f"{content}\n{before}" if isinstance(content, str) else json.dumps(content))
    return path


def wrap(cli, monkeypatch, script):
    """Put a shell script of the CLI's name first on PATH. In it, REAL stands for the CLI itself."""
    real = next(path for folder in os.get_exec_path() if (path := Path(folder, cli)).exists())
    (path := put(f"wrappers/{cli}", "#!/bin/sh\n" + script.replace("REAL", str(real)))).chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")
