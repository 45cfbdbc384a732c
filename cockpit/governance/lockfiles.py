"""A release on disk: `capabilities.lock`, and a file for each rule. The ledger says what they must hold."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cockpit.errors import CockpitError, NewerFormat, Refused
from cockpit.governance import active
from cockpit.governance.book import rulebook
from cockpit.governance.events import LOCK_FORMAT, Lock
from cockpit.lab.files import MIB, read_text, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_name
from corpus.decoding import unix_lines

LOCK_NAME = "capabilities.lock"


def statement(lock: Lock) -> bytes:
    return f"brenner-cockpit capabilities.lock v1\n{lock.hash}".encode()


def folder(lab: Lab, lock: Lock) -> Path:
    return lab.folder / "rules" / check_name(lock.version, "a release")


def write(lab: Lab, lock: Lock) -> None:
    """What is missing, as after an import, is written again. A rule that is no longer in force loses its file."""
    expected, place = _expected(lab, lock), folder(lab, lock)
    for name, text in expected.items():
        if not (place / name).exists():
            write_whole(place / name, text)
    for name in {_file_name(entry.id) for entry in lock.rules} - expected.keys():
        (place / name).unlink(missing_ok=True)


def problems(lab: Lab, lock: Lock) -> list[Path]:
    """The files that are not as they were released."""
    with suppress(OSError):
        write(lab, lock)
    expected, changed = _expected(lab, lock), []
    for path in sorted(folder(lab, lock).glob("[!.]*")):
        try:
            same = unix_lines(read_text(path, 64 * MIB, "a rule")).strip() == expected.get(path.name, "\0").strip()
        except CockpitError:
            same = False
        changed += [path] * (not same)
    return changed


def check(lab: Lab, locks: Iterable[Lock]) -> None:
    for lock in locks:
        if changed := problems(lab, lock):
            cause = f"{', '.join(map(str, changed[:3]))} is not as it was signed in release {lock.version}."
            fix = "`cockpit rules restore` puts it back. To change a rule, propose and release another."
            raise Refused("RULES_CHANGED", f"{cause} {fix}")


def restore(lab: Lab) -> list[Path]:
    """Each changed file is kept, with a dot before its name. Returns those."""
    kept = []
    for release in rulebook(lab).releases.values():
        for path in problems(lab, release.lock):
            kept.append(path.rename(path.with_name(f".{path.name}.{path.lstat().st_mtime_ns}")))
        write(lab, release.lock)
    return kept


def _file_name(rule_id: str) -> str:
    return f"{check_name(rule_id, 'a rule')}.md"


def _expected(lab: Lab, lock: Lock) -> dict[str, str]:
    if lock.format > LOCK_FORMAT:
        raise NewerFormat(f"The lock of release {lock.version}", lock.format, LOCK_FORMAT)
    release = rulebook(lab).release(lock.version)
    signed = lock.model_dump() | {"hash": lock.hash, "key_id": release.key_id, "signature": release.signature}
    files = {_file_name(rule.id): f"{rule.content.text}\n" for rule in active.of_lock(lab, lock)}
    return files | {LOCK_NAME: json.dumps(signed, indent=2, sort_keys=True) + "\n"}
