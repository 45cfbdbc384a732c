"""Brings an Agent Mail archive into the lab. Each message has a key, so a second import adds only what is new."""

from dataclasses import dataclass, field
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.mail import agent_mail
from cockpit.mail.agent_mail import Archived
from cockpit.threads import rounds
from cockpit.threads.intake import FAULTS_OF_A_FILE
from cockpit.threads.receiving import Origin, receive


@dataclass
class Imported:
    imported: int = 0
    already_there: int = 0
    threads: list[str] = field(default_factory=list)
    # Each has a `source` and a `reason`. A skipped file added nothing; a message with a warning was added.
    skipped: list[dict[str, str]] = field(default_factory=list)
    warnings: list[dict[str, str]] = field(default_factory=list)


def import_archive(lab: Lab, archive: Path) -> Imported:
    """In the order in which they were sent, with their deltas merged. Nobody is woken or asked for a repair."""
    done = Imported()
    # By project and the archive's id: the id and the thread that it has here.
    places: dict[tuple[str, str], tuple[int, str]] = {}
    for one in _in_order(archive, done):
        if earlier := lab.ledger.find(one.identity):
            places[one.project, one.number] = earlier.seq, earlier.thread or ""
            done.already_there += 1
            continue
        letter = one.letter
        # A reply to a message that had no thread takes that message's id for its thread's.
        if parent := places.get((one.project, letter.thread or "")):
            letter.reply_to, letter.thread = parent
        else:
            letter.thread = agent_mail.thread_name(letter.thread or f"agent-mail-{one.project}")
        agent_mail.attach(one)
        try:
            message = receive(lab, one.sender, letter, Origin("import", one.identity))
        except CockpitError as error:
            if error.code not in FAULTS_OF_A_FILE:
                raise
            done.skipped.append(_about(one.path, str(error)))
            continue
        places[one.project, one.number] = message.id, message.thread
        done.imported += 1
        done.threads += [message.thread] * (message.thread not in done.threads)
        done.warnings += [_about(one.path, problem) for problem in one.problems]
    rounds.move_on(lab)
    return done


def _in_order(archive: Path, done: Imported) -> list[Archived]:
    """A message is also taken from an agent's copy, if its original is missing or damaged."""
    found: dict[str, Archived] = {}
    read: set[tuple[Path, str]] = set()
    faults: dict[tuple[Path, str], dict[str, str]] = {}
    for folder, path in agent_mail.message_files(archive):
        if (name := (folder, path.name)) in read:
            continue
        try:
            one = agent_mail.read(folder, path)
        except (CockpitError, OSError) as error:
            faults.setdefault(name, _about(path, str(error)))
        else:
            found.setdefault(one.identity, one)
            read.add(name)
    done.skipped += [fault for name, fault in faults.items() if name not in read]
    return sorted(found.values(), key=lambda one: (one.letter.written, len(one.number), one.number))


def _about(path: Path, reason: str) -> dict[str, str]:
    return {"source": str(path), "reason": reason}
