"""Rules that redact bodies of one kind once they are old. What was made from them, such as the artifact, stays."""

import time
from dataclasses import dataclass
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, spelled
from cockpit.ledger.events import Body, Event, epoch_seconds
from cockpit.ledger.folds import Fold
from cockpit.threads.redaction import shapes

# What the research does not rest on once it has been read, delivered or summarised.
KINDS = ("mail.sent", "mail.attached", "prompt.queued", "prompt.edited", "approval.decided", "experiment.output")
_DAY = 86_400


class RuleSet(Body):
    """With the event's thread, the rule is that thread's alone. No `days` ends the rule."""

    KIND = "retention.set"
    kind: str
    days: float | None


@dataclass(frozen=True)
class Rule:
    kind: str
    thread: str | None
    days: float

    def __str__(self) -> str:
        return f"{self.kind} older than {self.days:g} days" + (f" in {self.thread}" if self.thread else "")


class Rules(Fold):
    READS = (RuleSet,)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[tuple[str, str | None], Rule] = {}

    def apply(self, event: Event, body: RuleSet) -> None:
        self.all.pop((body.kind, event.thread), None)
        if body.days is not None:
            self.all[body.kind, event.thread] = Rule(body.kind, event.thread, body.days)


def rules(lab: Lab) -> list[Rule]:
    return list(lab.ledger.fold(Rules).all.values())


def set_rule(lab: Lab, written: str, thread: str | None, days: float | None, actor: str) -> None:
    if (kind := spelled(written, KINDS)) is None:
        raise CockpitError(
            "UNKNOWN_KIND", f"{written!r} is not a kind that can expire. Use one of: {', '.join(KINDS)}."
        )
    with lab.ledger.transaction():
        if days is None and (kind, thread) not in lab.ledger.fold(Rules).all:
            raise CockpitError("UNKNOWN_RULE", "There is no such rule. `cockpit retention list` shows them.")
        lab.ledger.append(RuleSet(kind=kind, days=days), actor=actor, thread=thread)


def expire_if_writable(lab: Lab, failure: str = "Everything has stopped, but retention was not applied.") -> None:
    try:
        if rules(lab):
            expire(lab, COCKPIT)
    except CockpitError as error:
        if error.code != "NO_KEY":
            raise CockpitError(error.code, f"{failure} {error}") from error


def expire(lab: Lab, actor: str, *, dry_run: bool = False) -> list[dict[str, Any]]:
    """Apply every rule. Returns what each one removed."""
    from cockpit.threads.redaction import redacting
    from cockpit.threads.redaction.files import Sweep

    results, sweep, outcome = [], Sweep(lab, dry_run), redacting.Outcome(dry_run)
    for rule in rules(lab):
        if dry_run:
            changes = _due(lab, rule)
        else:
            with lab.ledger.transaction():
                sweep.remove_renderings(changes := _due(lab, rule), changes)
                outcome.record = (
                    redacting.apply(lab, changes, actor, f"Retention: {rule}.", str(rule)) or outcome.record
                )
        results.append({"kind": rule.kind, "thread_id": rule.thread, "days": rule.days, "events": sorted(changes)})
    if outcome.record is not None:
        redacting.finish(sweep, outcome, actor)
    if outcome.unfinished:
        raise CockpitError("UNFINISHED", f"{' '.join(outcome.unfinished)} `cockpit redact --finish` tries again.")
    return results


def _due(lab: Lab, rule: Rule) -> dict[int, tuple[Event, dict[str, Any] | None]]:
    from cockpit.agents.prompts import Prompts
    from cockpit.threads.redaction.plan import body_of

    own, due, before = lab.ledger.fold(Rules).all, {}, time.time() - rule.days * _DAY
    for event in lab.ledger.read(thread=rule.thread, kinds=[rule.kind]):
        # A thread's own rule goes before the lab's.
        if epoch_seconds(event.time) > before or own.get((rule.kind, event.thread), rule) != rule:
            continue
        body = body_of(event)
        prompt = event.kind.startswith("prompt.") and lab.ledger.fold(Prompts, event.thread).all.get(body["id"])
        if not (prompt and prompt.status in ("queued", "held")) and (left := shapes.emptied(event.kind, body)) != body:
            due[event.seq] = event, left
    return due
