"""The coach in a lab: its level, the hint that it gives a thread now, and starter templates."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.instruments import coach
from cockpit.instruments.coach import Hint, Situation
from cockpit.instruments.confounds import Suspect
from cockpit.instruments.loop import STEPS
from cockpit.instruments.quality import check_wording
from cockpit.instruments.starters import Starter, starters
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_operator
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.protocol.artifact import Item
from cockpit.protocol.schema import TESTS, snake
from cockpit.threads import rounds
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author, Changed, change
from cockpit.threads.findings import predictions
from cockpit.threads.method import applying, confounding, guiding, scales
from cockpit.threads.state import ThreadState
from cockpit.threads.tribunal import docket
from cockpit.threads.tribunal.offers import offers

CHOICES = ("auto", *coach.LEVELS, "off")


class LevelSet(Body):
    KIND = "coach.level_set"
    level: str


class HintDismissed(Body):
    KIND = "coach.hint_dismissed"
    key: str


class Wishes(Fold):
    READS = (LevelSet, HintDismissed)

    def __init__(self) -> None:
        super().__init__()
        self.level = ""
        self.dismissed: dict[str | None, set[str]] = {}

    def apply(self, event: Event, body: LevelSet | HintDismissed) -> None:
        if isinstance(body, LevelSet):
            self.level = body.level
        else:
            self.dismissed.setdefault(event.thread, set()).add(body.key)


@dataclass(frozen=True)
class Standing:
    # One of CHOICES, and what it comes to.
    chosen: str
    level: str
    threads_closed: int
    operators_used: list[str]


def standing(lab: Lab) -> Standing:
    """COCKPIT_COACH_LEVEL, else what was last chosen in this lab, else the settings files."""
    wished = "" if os.environ.get("COCKPIT_COACH_LEVEL") else lab.ledger.fold(Wishes).level
    chosen = wished if wished in CHOICES else lab.usable_settings.coach.level
    closed = sum(listing.closed for listing in lab.ledger.fold(Directory).threads.values())
    used = list(applying.applied(lab, None))
    return Standing(chosen, coach.earned_level(closed, len(used)) if chosen == "auto" else chosen, closed, used)


def set_level(lab: Lab, actor: str, level: str) -> Standing:
    check_operator(actor, "set the coach")
    lab.ledger.append(LevelSet(level=level), actor=actor)
    return standing(lab)


def hint(lab: Lab, thread: str) -> Hint | None:
    level, state = standing(lab).level, state_of(lab, thread)
    if level == "off" or state.closed or thread in docket.running(lab):
        return None
    walk = guiding.latest(lab, thread)
    subject = state.artifact.items.get(walk.hypothesis) if walk else None
    left = walk and walk.question and subject and not subject.killed and (walk.hypothesis, STEPS[walk.question.step])
    now = Situation(
        state.artifact,
        awaiting_agents=bool(rounds.waiting_for(lab, state)) and not state.round.published,
        unfinished_loop=left or None,
        locked_tests={lock.locked.test for lock in predictions.locks(lab, thread).all.values()},
        scales=partial(scales.check_all, state),
        refutations=partial(_refutations, state),
        confounds=partial(_suspects, lab, state),
        offers=lambda: offers(lab, state) if lab.ledger.fold(Roster).on(thread) else [],
    )
    return coach.hint(now, level, lab.ledger.fold(Wishes).dismissed.get(thread, ()))


def checkpoint(lab: Lab, actor: str, item: Item) -> list[str]:
    """What the coach says of a hypothesis that the operator has just written."""
    if actor != OPERATOR or standing(lab).level in ("advanced", "off"):
        return []
    found = check_wording(item.text("claim"), item.text("mechanism"))
    return [f"Coach: {item.id} {one.message}. {one.suggestion}" for one in found]


def dismiss(lab: Lab, thread: str, actor: str, given: Hint | None) -> Hint:
    check_operator(actor, "dismiss a hint")
    if given is None:
        raise Refused("NO_HINT", "There is no hint to dismiss.")
    lab.ledger.append(HintDismissed(key=given.key), actor=actor, thread=thread)
    return given


def find_starter(written: str) -> Starter:
    known = starters()
    if snake(written) not in known:
        raise CockpitError("UNKNOWN_TEMPLATE", f"There is no template {written!r}. Use one of: {', '.join(known)}.")
    return known[snake(written)]


def use_starter(lab: Lab, thread: str, actor: str, starter: Starter, subject: str) -> Changed:
    """One change, so that one undo takes all of it back."""
    check_operator(actor, "use a template")
    author = Author(actor, f"Started from the template {starter.id}.", "minor")
    return change(lab, thread, author, starter.deltas(" ".join(subject.split())))


def _refutations(state: ThreadState) -> Iterator[tuple[str, str]]:
    for test in state.artifact.live(TESTS):
        yield from ((test.id, one["hypothesis"]) for one in lifecycles.suggest_kills(state, test.id))


def _suspects(lab: Lab, state: ThreadState, item: Item) -> list[Suspect]:
    """A broken library is for `cockpit confound` to report. It must not cost the other hints."""
    try:
        return confounding.not_yet_raised(lab, state, item)
    except (CockpitError, OSError):
        return []
