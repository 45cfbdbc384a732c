"""What a member may write, and the entry that it becomes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.errors import CockpitError, Refused
from cockpit.protocol.phrases import did_you_mean
from cockpit.workgroup.entry import Entry, names_entry
from cockpit.workgroup.events import KIB, TYPES, EntryPosted
from cockpit.workgroup.members import check_scope
from cockpit.workgroup.view import View

MAX_TEXT_BYTES = 1024 * KIB
_MAX_REFERENCES = 32
_MAX_SUBJECTS = 8
_MAX_LINE = 300
_UNDECODED = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Draft:
    """An entry as its author gives it. One that resolves or supersedes another needs no type and no scope."""

    text: str
    type: str = ""
    # A path inside the lab. The default is the author's first scope.
    scope: str | None = None
    evidence: Sequence[str] = ()
    counterevidence: Sequence[str] = ()
    # Entries such as WG-3, and items of the artifact such as H2.
    about: Sequence[str] = ()
    ceiling: str = ""
    confidence: float | None = None


def check_type(written: str) -> str:
    if (name := re.sub(r"[\s-]+", "_", written.strip().upper())) in TYPES:
        return name
    close = did_you_mean(name, TYPES)
    raise CockpitError("BAD_TYPE", f"{written[:40]!r} is not an entry type.{close} Use one of: {', '.join(TYPES)}.")


def check_writable(view: View) -> None:
    if view.reader.role == "observer":
        fix = f"A controller can change that: `cockpit workgroup join --member {view.reader.name} --role worker`."
        raise Refused("READ_ONLY", f"{view.reader.name} is an observer, so it can only read. {fix}")
    if view.group.state == "frozen":
        raise Refused("GROUP_FROZEN", "This workgroup is frozen. A controller can run `cockpit workgroup thaw`.")
    check_not_closed(view)


def check_not_closed(view: View) -> None:
    if view.group.state == "closed":
        raise Refused("GROUP_CLOSED", "This workgroup is closed. The operator can run `cockpit workgroup reopen`.")


def compose(view: View, draft: Draft, read: int, *, resolves: str = "", supersedes: str = "") -> EntryPosted:
    """The reader's entry, if it may write it on the strength of version `read`."""
    _check_size(draft)
    kind = check_type(draft.type) if draft.type or not (resolves or supersedes) else ""
    scope = None if draft.scope is None else check_scope(draft.scope)
    check_writable(view)
    view.check_current(read)
    about = _references(view, draft.about, "subjects", _MAX_SUBJECTS)
    if kind == "QUESTION_RESOLVED" and not (resolves or supersedes):
        resolves = next((one for one in about if _is_open_question(view, one)), "")
    target = _target(view, resolves or supersedes, resolving=bool(resolves)) if resolves or supersedes else None
    if target and supersedes:
        kind, about = kind or target.type, about or target.about
    elif target:
        kind = kind or ("QUESTION_RESOLVED" if target.type == "QUESTION_OPENED" else "LOCAL_DECISION")
    if scope is None:
        scope = target.scope if target else next(iter(view.reader.scopes), "")
    _check_in_scope(view, scope)
    return EntryPosted(
        type=kind,
        text=draft.text,
        read=read,
        scope=scope,
        evidence=_references(view, draft.evidence, "evidence references", _MAX_REFERENCES),
        counterevidence=_references(view, draft.counterevidence, "counterevidence references", _MAX_REFERENCES),
        about=about,
        ceiling=draft.ceiling.strip(),
        confidence=draft.confidence and round(draft.confidence, 4),
        resolves=target.number if target and resolves else None,
        supersedes=target.number if target and supersedes else None,
        blind=view.blind,
    )


def check_unicode(*texts: str) -> None:
    if any(_UNDECODED.search(text) for text in texts):
        raise CockpitError("BAD_TEXT", "That is not valid UTF-8. Give an entry's text with --file, which reads others.")


def _check_size(draft: Draft) -> None:
    if not draft.text.strip():
        raise CockpitError("NO_TEXT", "The entry is empty. Say what the group should know.")
    check_unicode(draft.text, draft.ceiling, *draft.evidence, *draft.counterevidence)
    if len(draft.text.encode()) > MAX_TEXT_BYTES:
        raise CockpitError("TOO_LARGE", "An entry has a limit of 1 MiB. Put the rest in a file, and cite that.")
    if any(len(line) > _MAX_LINE for line in (draft.ceiling, *draft.evidence, *draft.counterevidence, *draft.about)):
        cause = f"A reference or a ceiling has a limit of {_MAX_LINE} characters."
        raise CockpitError("TOO_LARGE", f"{cause} Put the rest in the entry's text.")
    if draft.confidence is not None and not 0 <= draft.confidence <= 1:
        raise CockpitError("BAD_CONFIDENCE", f"{draft.confidence} is not a confidence. Give a number from 0 to 1.")


def _references(view: View, written: Sequence[str], what: str, most: int) -> tuple[str, ...]:
    given = [one.strip() for one in written if one.strip()]
    if len(given) > most:
        raise CockpitError("TOO_LARGE", f"An entry has a limit of {most} {what}. Split it into several entries.")
    return tuple(dict.fromkeys(view.get(one).id if names_entry(one) else one for one in given))


def _is_open_question(view: View, subject: str) -> bool:
    entry = view.get(subject) if names_entry(subject) else None
    return entry is not None and entry.type == "QUESTION_OPENED" and view.status_of(entry) == "standing"


def _target(view: View, written: str, *, resolving: bool) -> Entry:
    entry, member = view.get(written), view.reader
    if ender := view.ended.get(entry.number):
        cause = f"{entry.id} is already {view.status_of(entry)}, by {ender.id}."
        raise Refused("ENTRY_ENDED", f"{cause} Supersede that entry, or post a new one.")
    may_resolve = member.role == "reviewer" or entry.type == "QUESTION_OPENED"
    if not (entry.author == member.name or member.role == "controller" or (resolving and may_resolve)):
        who = "a reviewer or a controller may resolve" if resolving else "a controller may supersede"
        fix = f"To dispute it, post a HYPOTHESIS_REJECTED or a CONFLICT_RECORDED about {entry.id}."
        raise Refused("NOT_ALLOWED", f"{entry.id} is {entry.author}'s, and only its author or {who} it. {fix}")
    _check_in_scope(view, entry.scope)
    return entry


def _check_in_scope(view: View, scope: str) -> None:
    if not view.reader.covers(scope):
        cause = f"{view.reader.name} may write about {', '.join(view.reader.scopes)}, not {scope or 'the whole lab'}."
        raise Refused("OUT_OF_SCOPE", f"{cause} Keep to those paths, or ask a controller for more.")
