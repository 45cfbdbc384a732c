"""The events with which a thread and each of its rounds begin."""

import re
import time
import unicodedata
from datetime import date
from itertools import count

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_name
from cockpit.protocol.deltas import Delta
from cockpit.protocol.schema import RESEARCH_THREAD
from cockpit.threads.directory import Directory, lookup, state_of
from cockpit.threads.events import ArtifactChanged, PolicySet, RoundOpened, RoundPolicy, ThreadOpened

_FILLER = re.compile(r"an|and|are|can|did|do|does|for|how|in|is|it|of|on|our|the|this|to|we|what|when|which|why")


def open_thread(
    lab: Lab, thread: str, opened: ThreadOpened, actor: str, policy: RoundPolicy | None = None, first_round: int = 1
) -> None:
    with lab.ledger.transaction():
        if opened.question and not opened.forked_from and awaits_kickoff(lab, thread):
            first_round = state_of(lab, thread).round.number
        else:
            check_unused(lab, thread)
        lab.ledger.append(opened, actor=actor, thread=thread)
        if policy and policy != RoundPolicy():
            lab.ledger.append(PolicySet(policy=policy), actor=actor, thread=thread)
        open_round(lab, thread, first_round, actor)
        if opened.question and not opened.forked_from:
            payload = {"statement": opened.question} | ({"context": opened.context} if opened.context else {})
            seed = Delta(operation="EDIT", section=RESEARCH_THREAD.name, target="RT", payload=payload)
            lab.ledger.append(ArtifactChanged(deltas=[seed], seed=True), actor=actor, thread=thread)


def open_round(lab: Lab, thread: str, number: int, actor: str) -> None:
    policy = state_of(lab, thread).policy
    deadline = time.time() + policy.deadline_seconds if policy.deadline_seconds else None
    lab.ledger.append(RoundOpened(round=number, blind=policy.blind, deadline=deadline), actor=actor, thread=thread)


def awaits_kickoff(lab: Lab, thread: str) -> bool:
    """Mail or an evidence pack can bring a thread into being before it has a question. It can still be started."""
    listing = lab.ledger.fold(Directory).threads.get(thread)
    return listing is not None and not listing.question and not listing.closed


def open_if_new(lab: Lab, name: str, actor: str) -> bool:
    """Open a thread with no question yet, unless there is one of that name."""
    with lab.ledger.transaction():
        if new := lookup(lab, name) is None:
            open_thread(lab, name, ThreadOpened(), actor)
    return new


def check_unused(lab: Lab, thread: str) -> None:
    if existing := lab.ledger.fold(Directory).find(check_name(thread, "a thread")):
        fix = f"Choose another id, or bring its agents back with `cockpit session resume --thread-id {existing}`."
        raise CockpitError("THREAD_EXISTS", f"The thread {existing} already exists. {fix}")


def suggest_id(lab: Lab, question: str) -> str:
    plain = unicodedata.normalize("NFKD", question).encode("ascii", "ignore").decode().lower()
    words = [word[:12] for word in re.findall(r"[a-z0-9]{2,}", plain) if not _FILLER.fullmatch(word)]
    return unused_id(lab, f"RS-{date.today():%Y%m%d}-{'-'.join(words[:3]) or 'question'}")


def unused_id(lab: Lab, stem: str) -> str:
    directory, stem = lab.ledger.fold(Directory), stem[:74]
    return next(name for n in count(1) if not directory.find(name := stem if n == 1 else f"{stem}-{n}"))
