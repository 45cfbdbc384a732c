"""The skills that a project has: folders with a SKILL.md, wherever one of the CLIs looks for them."""

from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, read_text
from cockpit.protocol import front_matter
from cockpit.reflexes.select.choosing import SKILL, Capability
from corpus.decoding import unix_lines

_HOMES = (".agents", ".claude", ".codex", ".gemini")
_MOST = 200


def under(folder: Path) -> list[Capability]:
    """One that can't be read is left out. Of two with one name, the first is taken."""
    found: dict[str, Capability] = {}
    for path in [path for home in _HOMES for path in sorted((folder / home / "skills").glob("*/SKILL.md"))][:_MOST]:
        try:
            front, body = front_matter.split(unix_lines(read_text(path, MIB, "a skill")))
        except (CockpitError, OSError, ValueError):
            continue
        name, summary = (" ".join(str((front or {}).get(key) or "").split()) for key in ("name", "description"))
        name = name[:64] or path.parent.name
        found.setdefault(name, Capability(SKILL, name, summary[:300], summary[300:] or body[:300], str(path)))
    return list(found.values())
