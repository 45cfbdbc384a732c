"""Overrides: a person's corrections of what an agent drafted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cockpit.errors import CockpitError, Refused
from cockpit.governance import identity, wording
from cockpit.governance.events import Kind, OverrideRecorded
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import Event
from cockpit.ledger.folds import Fold


class Override(NamedTuple):
    """`origin` is `typed`, or the kind of step that it was read from. `final` is empty for a review comment."""

    seq: int
    time: str
    by: str
    origin: str
    task_family: str
    kind: Kind
    tags: Sequence[str]
    draft: str
    final: str
    reason: str
    task: str = ""
    thread_id: str = ""

    @property
    def id(self) -> str:
        return f"ovr_{self.seq}"

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, **self._asdict(), "intent_preserved": self.kind == "refining"}


class Typed(Fold):
    READS = (OverrideRecorded,)

    def __init__(self) -> None:
        super().__init__()
        self.all: list[Override] = []

    def apply(self, event: Event, body: OverrideRecorded) -> None:
        self.all.append(
            Override(
                *(event.seq, event.time, body.by, "typed", body.task_family, body.kind, body.tags),
                *(body.draft, body.final, body.reason, body.task, event.thread or ""),
            )
        )


def record(
    lab: Lab,
    actor: str,
    *,
    draft: str,
    final: str,
    reason: str,
    tags: Sequence[str],
    family: str,
    by: str | None = None,
    kind: Kind | None = None,
    task: str = "",
    thread: str | None = None,
) -> Override:
    who = identity.spelled(by) if by else identity.of_actor(actor)
    if actor != OPERATOR and who != identity.of_actor(actor):
        raise Refused("OPERATOR_ONLY", f"An agent can't record a correction in the name of {who}. Leave --by out.")
    draft, final = draft.strip(), final.strip()
    if not (draft and final and reason.strip() and tags):
        missing = "draft" if not draft else "final" if not final else "tag" if not tags else "reason"
        fix = (
            "Give the draft, the final, a reason and a tag. For a draft that should not exist, the final is WITHDRAWN."
        )
        raise CockpitError("EMPTY_OVERRIDE", f"The {missing} is empty. {fix}")
    if draft == final:
        raise Refused("NO_CHANGE", "The final is the same as the draft, so nothing was overridden. Check the two.")
    body = OverrideRecorded(
        by=who,
        draft=draft,
        final=final,
        reason=reason.strip(),
        tags=list(dict.fromkeys(wording.label(tag, "a tag") for tag in tags)),
        kind=kind or wording.kind_of(draft, final),
        task_family=family,
        task=task.strip(),
    )
    alone = Typed()
    alone.apply(lab.ledger.append(body, actor=actor, thread=thread), body)
    return alone.all[0]
