"""Carries a redaction out: the files, then the ledger, then the caches and the database's free space."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from cockpit.agents import queue
from cockpit.agents.prompts import Prompts
from cockpit.errors import CockpitError, Refused
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.lab.record import sealing
from cockpit.threads.findings import evidence
from cockpit.threads.redaction.files import Changes, Sweep
from cockpit.threads.redaction.plan import Plan, body_of
from cockpit.threads.redaction.traces import SHORTEST

_BEYOND_REACH = [
    "Earlier exports, bundles, backups and copies of the lab, git's history, and the disk's freed blocks.",
    "Any copy that someone reworded. If it was a credential, revoke it.",
]


@dataclass
class Outcome:
    dry_run: bool = False
    # The event that records it. None if there was nothing to remove.
    record: int | None = None
    # Bodies whose words all went, and those that had some struck out.
    removed: list[int] = field(default_factory=list)
    struck: list[int] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # What could not be done here, and is done by running it again.
    unfinished: list[str] = field(default_factory=list)
    may_remain: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"ok": not self.unfinished}


def redact(
    lab: Lab, seqs: Sequence[int], texts: Sequence[str], actor: str, reason: str, *, dry_run: bool = False
) -> Outcome:
    """Remove these events' words, and these texts wherever they stand. Safe to run again, which finishes it."""
    if any(len(text.strip()) < SHORTEST for text in texts):
        cause = f"A text of under {SHORTEST} characters would match far too much."
        raise CockpitError("TOO_SHORT", f"{cause} Give more of it, or the event's number.")
    # The long search is made before other writers are shut out.
    outcome, before = Outcome(dry_run), lab.ledger.last_redaction()
    plan, sweep = Plan(lab, seqs, [text.strip() for text in texts]), Sweep(lab, dry_run)
    if dry_run:
        _sweep(sweep, plan)
    else:
        with lab.ledger.transaction():
            lab.ledger.store.take_time()
            if lab.ledger.last_redaction() != before:
                raise Refused("BUSY", "Another redaction was made meanwhile, and nothing was changed. Run this again.")
            plan.catch_up()
            _withdraw_prompts(lab, plan)
            # Files first: once the bodies are gone, nothing says what to look for.
            _sweep(sweep, plan)
            outcome.record = apply(lab, plan.changes, actor, plan.traces.strike(reason))
        # Again, for mail that was on its way to an inbox.
        sweep.strike(plan.traces, plan.changes)
    finish(sweep, outcome, actor)
    outcome.removed, outcome.struck = sorted(plan.whole), sorted(plan.changes.keys() - plan.whole)
    outcome.may_remain = [*_elsewhere(lab, plan, sweep), *_BEYOND_REACH]
    return outcome


def apply(lab: Lab, changes: Changes, actor: str, reason: str, rule: str = "") -> int | None:
    remains = {seq: left for seq, (event, left) in changes.items() if not event.censored or left != body_of(event)}
    if not remains:
        return None
    record = lab.ledger.redact(remains, actor=actor, reason=reason, rule=rule)
    for thread in {event.thread for event, _ in changes.values() if event.kind == evidence.EvidenceRecorded.KIND}:
        if thread and (path := evidence.path_of(lab, thread)).exists():
            write_whole(path, evidence.file_text(lab, thread))
    return record.seq


def finish(sweep: Sweep, outcome: Outcome, actor: str) -> None:
    if not sweep.dry:
        sweep.clear_caches()
        try:
            if not sweep.lab.ledger.store.scrub():
                outcome.unfinished.append("The database's log still holds it, since another process is reading.")
        except CockpitError as error:
            outcome.unfinished.append(f"The database's free space was not wiped. {error}")
        if outcome.record is not None:
            # So that a copy from before it can't be put back unseen.
            with suppress(CockpitError, OSError):
                sealing.seal(sweep.lab, actor, "redaction")
    outcome.files = list(map(str, sweep.cleaned))
    outcome.unfinished += [f"{path} could not be cleaned: {why}." for path, why in sweep.failed.items()]


def _sweep(sweep: Sweep, plan: Plan) -> None:
    sweep.remove_renderings(plan.changes, plan.whole)
    sweep.strike(plan.traces, plan.changes)


def _withdraw_prompts(lab: Lab, plan: Plan) -> None:
    for event in (plan.changes[seq][0] for seq in plan.whole):
        if event.thread and event.kind in ("prompt.queued", "prompt.edited"):
            prompt = lab.ledger.fold(Prompts, event.thread).all.get(body_of(event)["id"])
            if prompt and prompt.waiting and prompt.text == body_of(event)["text"]:
                queue.give_receipt(lab, event.thread, prompt.id, "failed", "was redacted")


def _elsewhere(lab: Lab, plan: Plan, sweep: Sweep) -> Iterator[str]:
    fix = "If that is the secret, run `cockpit redact --text-file -` and paste it."
    if plan.earlier:
        yield f"Earlier events hold a key-like word from it: {_some(plan.earlier)}. {fix}"
    if plan.repeated:
        yield f"Later events repeat a word from it that could be a password: {_some(plan.repeated)}. {fix}"
    if plan.stuck:
        yield f"Events that hold it in a name or an id, which can't be changed: {_some(plan.stuck)}."
    if lab.ledger.store.shared:
        yield "Other hosts' published files, experiment results and logs. Their inboxes follow when they next look."
    if own := sweep.users_own(plan.sure):
        yield f"Your own files, which were not touched: {_some(own)}."
    if started := sweep.environments(plan.sure):
        yield f"The variables that agents were started with, which a restart needs: {_some(started)}."
    if lab.home.url:
        yield "The PostgreSQL server's write-ahead log until it is recycled, its standbys and its backups."
        yield "Other hosts' artifacts, results and logs. Run `cockpit redact --text-file -` on each, and paste it."
    agents = set[str]()
    for event, _ in plan.changes.values():
        body = body_of(event)
        if event.kind in ("mail.sent", "prompt.queued"):
            agents.update((event.actor, body.get("agent", OPERATOR), *body.get("to", ())))
        if event.kind == "corpus.added":
            yield f"The document that it was read from: {body['source']}."
    if agents := agents - {OPERATOR, COCKPIT}:
        yield f"What {_some(sorted(agents))} saw: their panes' scrollback, their CLIs' transcripts and their vendors."
    if plan.whole and not (plan.earlier or plan.repeated):
        yield f"Events that repeat only an ordinary word from it. {fix}"


def _some(things: Sequence[object]) -> str:
    return ", ".join(map(str, things[:12])) + (f" and {len(things) - 12} more" if len(things) > 12 else "")
