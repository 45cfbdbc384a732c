"""Reads the archive that Agent Mail (mcp_agent_mail) keeps in git. Nothing in it is trusted, its paths least."""

import base64
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, is_real_folder
from cockpit.lab.names import is_name
from cockpit.ledger.events import sha256_hex
from cockpit.mail import attachments, messages
from cockpit.mail.attachments import File
from cockpit.mail.letters import Letter, read_letter
from cockpit.mail.messages import MAX_MESSAGE_BYTES


@dataclass
class Archived:
    path: Path
    # The folder of its project, and the archive's own name for that.
    folder: Path
    project: str
    number: str
    sender: str
    letter: Letter
    problems: list[str] = field(default_factory=list)

    @property
    def identity(self) -> str:
        """The same for each copy of it, wherever the archive lies. Ids start again when Agent Mail is reset."""
        return f"agent-mail:{self.project}:{self.number}:{self.letter.written}:{self.sender}"


def message_files(given: Path) -> Iterator[tuple[Path, Path]]:
    """Each project's folder with each of its files: the originals, then the agents' copies. No link is followed."""
    given = given.resolve()
    within = given / "projects" if is_real_folder(given / "projects") else given
    places = [given] if _is_project(given) else sorted(within.iterdir()) if within.is_dir() else []
    if not (projects := list(filter(_is_project, places))):
        fix = "Name the folder that holds projects/, or one project's folder in it."
        raise CockpitError("BAD_ARCHIVE", f"{given} is not an Agent Mail archive. {fix}")
    for project in projects:
        for top in filter(is_real_folder, (project / "messages", project / "agents")):
            for folder, inner, names in os.walk(top):
                inner.sort()
                # Messages lie under a year and a month. The rest are digests and profiles.
                if Path(folder).name.isdecimal():
                    wanted = (name for name in sorted(names) if name.lower().endswith(".md") and name[0] != ".")
                    yield from ((project, Path(folder, name)) for name in wanted)


def read(folder: Path, path: Path) -> Archived:
    if path.is_symlink() or not path.is_file():
        raise CockpitError("BAD_MAIL", "It is not an ordinary file.")
    with path.open("rb") as file:
        if len(data := file.read(MAX_MESSAGE_BYTES + 1)) > MAX_MESSAGE_BYTES:
            raise CockpitError("TOO_LARGE", f"It is over the limit of {MAX_MESSAGE_BYTES // MIB} MiB for a message.")
    letter = read_letter(path.name, data)
    headers = letter.headers
    if not all(isinstance(headers.get(key), str | int) for key in ("id", "from", "created")):
        raise CockpitError("BAD_MAIL", "Its front matter lacks the id, from or created that Agent Mail writes.")
    try:
        letter.written = messages.utc(str(headers.pop("created")))
    except ValueError:
        raise CockpitError("BAD_MAIL", "Its created is not a time such as 2026-01-15T09:30:00Z.") from None
    # A blank line stands between the front matter and the body. Any id in it is the archive's, not this lab's.
    letter.body, letter.reply_to, letter.attachment_paths = re.sub(r"\A\r?\n", "", letter.body), None, []
    project = str(headers.get("project_slug") or folder.name)
    return Archived(path, folder, project, str(headers["id"]), str(headers.pop("from")), letter)


def attach(one: Archived) -> None:
    """An attachment that can't be had is told of, and its message is kept."""
    listed = one.letter.headers.pop("attachments", None)
    for place, entry in enumerate(listed if isinstance(listed, list) else [], 1):
        try:
            file = _file(one.folder, entry, place)
            attachments.describe([*one.letter.files, file])
            one.letter.files.append(file)
        except (CockpitError, ValueError, KeyError, TypeError, AttributeError) as error:
            cause = str(error) if isinstance(error, CockpitError) else "Its entry can't be read."
            one.problems.append(f"Attachment {place} was left out. {cause}")


def thread_name(written: str) -> str:
    """Agent Mail takes any text for a thread's id. Two ids never come to share a name."""
    if is_name(written):
        return written
    words = re.findall(r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", written).encode("ascii", "ignore").decode())
    return f"{'-'.join(words)[:60] or 'thread'}-{sha256_hex(written.encode(errors='replace'))[:6]}"


def _file(folder: Path, entry: dict[str, Any], place: int) -> File:
    if "data_base64" in entry:
        return File(f"inline-{place}.{entry['media_type'].rpartition('/')[2]}", base64.b64decode(entry["data_base64"]))
    inside = entry["path"].removeprefix(f"projects/{folder.name}/")
    if not (path := Path(os.path.realpath(folder / inside))).is_relative_to(folder):
        raise CockpitError("BAD_ATTACHMENT", "Its path leads out of the archive.")
    return attachments.read(path)


def _is_project(folder: Path) -> bool:
    return is_real_folder(folder) and any(is_real_folder(folder / name) for name in ("messages", "agents"))
