"""The files that shape the agents besides the rules, by their hashes."""

import os
from collections.abc import Iterator
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.governance.events import content_hash
from cockpit.governance.releases import Surroundings
from cockpit.lab import places
from cockpit.lab.files import MIB, read_text
from cockpit.lab.lab import Lab
from cockpit.ledger.events import sha256_hex
from cockpit.threads import compose
from cockpit.threads.rules import capture
from corpus.decoding import unix_lines
from panes.profile import BUILT_IN

_INSTRUCTIONS = {"claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md"}
_HOMES = {".claude", ".codex", ".gemini", ".agents"}
_KEPT_THERE = {"skills", "commands", "agents", "rules", "prompts"}
_NOT_THE_PROJECT = {"node_modules", "__pycache__", "venv", "site-packages"}
_DEEPEST = 6


def surroundings(lab: Lab) -> Surroundings:
    return Surroundings(capture.overrides(lab), harness(lab), instructions(lab))


def harness(lab: Lab) -> dict[str, str]:
    """The prompts' templates, the profiles and the Gate's policy: as shipped, the user's, and the lab's."""
    from cockpit.reflexes.gate.policy import policy_files

    files = {
        f"built-in/templates/{path.name}": path for path in Path(compose.__file__).with_name("templates").iterdir()
    }
    files |= {f"built-in/profiles/{path.name}": path for path in BUILT_IN.iterdir()}
    for owner, folder in (("user", places.user_config()), ("lab", lab.folder)):
        own = (*folder.glob("templates/[!.]*.md"), *folder.glob(f"profiles/{places.TOML_FILES}"))
        files |= {f"{owner}/{path.relative_to(folder)}": path for path in own}
    for path in policy_files(lab.root, lab.settings.reflexes):
        files[f"lab/{path.relative_to(lab.root)}" if path.is_relative_to(lab.root) else _outside(path)] = path
    return {name: _hash(path) for name, path in sorted(files.items()) if path.is_file()}


def instructions(lab: Lab) -> dict[str, str]:
    """What the agents' CLIs read by themselves in the project. No release governs it, and no recall reaches it."""
    return {str(path.relative_to(lab.root)): _hash(path) for path in sorted(_own_files(lab.root)) if path.is_file()}


def _outside(path: Path) -> str:
    return f"user/{path.name}" if path.parent == places.user_config() else str(path)


def _own_files(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        here = Path(folder)
        yield from (here / name for name in files if name.lower() in _INSTRUCTIONS)
        for home in _HOMES.intersection(folders):
            yield from (path for path in (here / home).glob("*") if path.name.lower() in _INSTRUCTIONS)
            for kept in _KEPT_THERE:
                yield from (here / home / kept).glob("*/*")
                yield from (here / home / kept).rglob("*")
        deep = len(here.parts) - len(root.parts) >= _DEEPEST
        folders[:] = [name for name in folders if not (deep or name[0] == "." or name in _NOT_THE_PROJECT)]


def _hash(path: Path) -> str:
    """Of its text, so that other line ends or another encoding are no change."""
    try:
        return content_hash(unix_lines(read_text(path, 16 * MIB, "an agent's file")))
    except CockpitError:
        try:
            with path.open("rb") as file:
                return f"sha256:{sha256_hex(file.read(64 * MIB))}"
        except OSError:
            return "unreadable"
