"""The copies that lie in files: inboxes, artifacts, logs, drafts and caches."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cockpit.lab import places
from cockpit.lab.files import MIB, locked, write_whole
from cockpit.lab.lab import FOLDER, Lab
from cockpit.ledger.events import Event
from cockpit.reflexes.focus import keeping
from cockpit.threads.record.proofs import PROOF_SUFFIX
from cockpit.threads.redaction import shapes
from cockpit.threads.redaction.plan import body_of
from cockpit.threads.redaction.traces import Traces
from corpus.decoding import decode
from corpus.errors import Unreadable

Changes = Mapping[int, tuple[Event, dict[str, Any] | None]]
_LARGEST = 256 * MIB
_MOST_OF_THE_USERS = 20_000


@dataclass
class Sweep:
    """With `dry`, it only lists."""

    lab: Lab
    dry: bool = False
    cleaned: dict[Path, None] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)

    def remove_renderings(self, changes: Changes, whole: Iterable[int]) -> None:
        """The files that are nothing but a redacted body, in another form."""
        lab, gone = self.lab, [changes[seq][0] for seq in whole]
        mail = {event.seq for event in gone if event.kind == "mail.sent"}
        attached = {body_of(event)["message"] for event, _ in changes.values() if event.kind == "mail.attached"}
        for path in _files_under(lab.mail) if mail or attached else ():
            if (number := _message_of(lab, path)) in mail or (number in attached and path.parent.name != "inbox"):
                self._change(path, None)
        for event in gone:
            if (original := keeping.original_path(lab, event.seq)).exists():
                self._change(original, None)
        if any(event.kind.startswith("rules.") for event, _ in changes.values()):
            # What is still in force is written again when it is next needed.
            for path in _files_under(lab.folder / "rules"):
                self._change(path, None)
        results = {event.seq for event in gone if event.kind in ("experiment.output", "experiment.captured")}
        for event in lab.ledger.read(kinds=["experiment.captured"]) if results else ():
            if results & {event.seq, (body := body_of(event))["output_seq"]}:
                self._remove_output(lab.root / body["path"])
        for event, _ in changes.values():
            if event.kind == "artifact.published":
                self._withdraw(event, wholly=event in gone)

    def strike(self, traces: Traces, changes: Changes) -> None:
        lab = self.lab
        drafts = (lab.private / "drafts.json", places.user_state() / "drafts.json")
        ours = (lab.mail, lab.run, lab.root / "artifacts", lab.runtime, lab.private / keeping.FOLDER, *drafts)
        for path in (path for top in ours for path in _files_under(top)) if traces else ():
            # A message that stays as it is in the ledger stays as it is in the inboxes.
            if path.parent.name != "inbox" or _message_of(lab, path) in (None, *changes):
                self._strike_in(path, traces)

    def clear_caches(self) -> None:
        if self.dry:
            return
        with locked(self.lab.run / "index.lock", seconds=600):
            for path in self.lab.cache.glob("*"):
                try:
                    if path.is_dir() and not path.is_symlink():
                        shutil.rmtree(path)
                    elif not path.name.startswith("tree-"):
                        path.unlink(missing_ok=True)
                except OSError as error:
                    self.failed[path] = error.strerror or str(error)

    def users_own(self, traces: Traces) -> list[Path]:
        """The project's files, and the lab's settings, that hold the text. They are not ours to change."""
        found, count = list[Path](), 0
        ours = {self.lab.root / "artifacts", self.lab.mail, self.lab.run, self.lab.cache}
        for folder, inner, names in os.walk(self.lab.root) if traces else ():
            inner[:] = [
                name
                for name in inner
                if name not in (".git", ".venv", "node_modules") and Path(folder, name) not in ours
            ]
            for path in (Path(folder, name) for name in names):
                if (count := count + 1) > _MOST_OF_THE_USERS:
                    return found
                if path.parent.name != FOLDER or not path.name.startswith("ledger.db"):
                    with suppress(OSError):
                        found += [path] if (text := _text(path, 4 * MIB)) != traces.strike(text) else []
        return found

    def environments(self, traces: Traces) -> list[Path]:
        found = _files_under(self.lab.private / "environment") if traces else ()
        return [path for path in found if (text := _text(path)) != traces.strike(text)]

    def _withdraw(self, published: Event, *, wholly: bool) -> None:
        """The proof holds the body and its salt. The file goes too if nothing of its text is to be left."""
        path = self.lab.artifacts(published.thread or "") / "artifact.md"
        proof = path.with_name(path.name + PROOF_SUFFIX)
        if f'"artifact_seq":{published.seq},' in _text(proof).partition("\n")[0].replace("}", ","):
            self._remove_output(proof)
        if wholly and _text(path) == body_of(published)["markdown"]:
            self._remove_output(path)

    def _remove_output(self, path: Path) -> None:
        # The path comes from the ledger, which may be a stranger's.
        if path.resolve().is_relative_to((self.lab.root / "artifacts").resolve()) and path.is_file():
            self._change(path, None)

    def _strike_in(self, path: Path, traces: Traces) -> None:
        try:
            text = _text(path)
        except OSError as error:
            self.failed[path] = error.strerror or str(error)
            return
        if (left := traces.strike(text)) == text:
            return
        if path.suffix == ".json":
            with suppress(ValueError, RecursionError):
                struck = shapes.struck("", json.loads(text), traces.strike, ("file",))
                left = json.dumps(struck, indent=2, ensure_ascii=False) + "\n"
        self._change(path, None if path.suffix == PROOF_SUFFIX else left)

    def _change(self, path: Path, text: str | None) -> None:
        try:
            if self.dry:
                pass
            elif text is None:
                path.unlink(missing_ok=True)
            else:
                write_whole(path, text, private=not path.stat().st_mode & 0o044)
        except FileNotFoundError:
            return
        except OSError as error:
            self.failed[path] = error.strerror or str(error)
        else:
            self.cleaned[path] = None


def _files_under(top: Path) -> Iterator[Path]:
    if top.is_file():
        yield top
    for folder, _, names in os.walk(top):
        yield from (path for name in sorted(names) if not (path := Path(folder, name)).is_symlink() and path.is_file())


def _message_of(lab: Lab, path: Path) -> int | None:
    """The id of the message that a delivered file, or an attachment's folder, is named by."""
    parts = path.relative_to(lab.mail).parts if path.is_relative_to(lab.mail) else ()
    if len(parts) < 3 or parts[1] not in ("inbox", "attachments"):
        return None
    numbers = (part.partition("-")[0] for part in parts[2:])
    return next((int(number) for number in numbers if number.isascii() and number.isdecimal()), None)


def _text(path: Path, largest: int = _LARGEST) -> str:
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > largest:
            return ""
        data = path.read_bytes()
    except FileNotFoundError:
        return ""
    try:
        return data.decode() if b"\0" not in data else decode(data)
    except (UnicodeDecodeError, Unreadable):
        return data.decode(errors="replace")
