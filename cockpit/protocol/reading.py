"""Reads a message: which deltas it holds, what was repaired, and what was rejected and why."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from cockpit.protocol.admitting import admit
from cockpit.protocol.artifact import Artifact, Item, Stamp
from cockpit.protocol.blocks import Block, find_blocks, is_prose
from cockpit.protocol.deltas import MAX_DELTAS, BadDelta, Delta, Rejection, Repair
from cockpit.protocol.ids import IdBook, Resolver, alias_key
from cockpit.protocol.labels import Label, headings, label_in
from cockpit.protocol.links import POINTING_FIELDS
from cockpit.protocol.loose_json import parse_objects
from cockpit.protocol.normalise import is_meant_as_delta, normalise, unwrap
from cockpit.protocol.numbering import Numbering
from cockpit.protocol.passing import NOTHING_TO_ADD as NOTHING_TO_ADD
from cockpit.protocol.passing import says_nothing_to_add
from cockpit.protocol.payloads import Repairs
from cockpit.protocol.schema import SECTIONS, short_id

PARSER_VERSION = 2

_PROSE_DELTA = re.compile(r"^[ \t*#-]*+DELTA ?\[[^\]\n]{0,40}\]\**:", re.IGNORECASE | re.MULTILINE)
_ATTEMPT_SUBJECT = re.compile(r"\s*+(?:DELTA|(?:Re:\s*+)++(?:KICKOFF|ROUND \d))", re.IGNORECASE)
_OWN_SUBJECT = re.compile(r"\s*+(?:KICKOFF|COMPILED):", re.IGNORECASE)
_DELTA_WORDS = re.compile(r"\W(?:ADD|EDIT|KILL)\W|\Wpayload\W{0,2}:", re.IGNORECASE)
_SHAPE = '{"operation": "ADD", "section": "hypothesis_slate", "payload": {"name": "…", "claim": "…"}}'
_USE_FENCES = f"Put each change in its own ```delta fence, as JSON like {_SHAPE}."


@dataclass
class Reading:
    deltas: list[Delta] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    # The author said outright that they have nothing to add, or only agreed with what was already done.
    passed: bool = False

    def repaired(self, line: int, repairs: Repairs) -> None:
        self.repairs += [Repair(line=line, code=code, message=message) for code, message in dict.fromkeys(repairs)]


@dataclass
class Setting:
    """What a message is read against."""

    artifact: Artifact = field(default_factory=Artifact)
    ids: IdBook = field(default_factory=IdBook)
    author: str = ""
    round: int = 1
    expected: bool = False
    # Digests of deltas that this turn has already applied, and of those that the author's prompts showed.
    applied: Collection[str] = ()
    examples: Collection[str] = ()
    # The thread's names in compound ids, in lower case.
    sessions: Collection[str] = ()
    # Items that rivals have added in a blind round, which this author can't know of.
    hidden: Collection[str] = ()
    blind: bool = False
    # The event of the last prompt that showed this author the artifact, if that is known.
    shown: int = 0


def looks_like_attempt(subject: str, body: str) -> bool:
    return bool(_ATTEMPT_SUBJECT.match(subject) or ("delta" in body.lower() and _PROSE_DELTA.search(body)))


def is_plain_talk(subject: str, body: str) -> bool:
    """Unless deltas were asked for, reading it would find nothing."""
    return is_prose(body) and not _ATTEMPT_SUBJECT.match(subject)


def holds_only_examples(subject: str) -> bool:
    """A kickoff or a compiled artifact shows deltas; it does not send them."""
    return bool(_OWN_SUBJECT.match(subject))


def digests_in(prompt: str) -> set[str]:
    return {delta.digest for delta, _ in _written_deltas(prompt, Reading(), [])}


def read_message(body: str, setting: Setting) -> Reading:
    reading = Reading()
    examples: list[int] = []
    seen = set(setting.applied)
    fresh: list[tuple[Delta, Repairs]] = []
    repeated = False
    for count, (delta, repairs) in enumerate(_written_deltas(body, reading, examples), 1):
        if count + len(reading.rejections) > MAX_DELTAS:
            return _too_many()
        if delta.digest in setting.examples:
            examples.append(delta.line)
        elif delta.digest in seen:
            repeated = True
            reading.repaired(delta.line, [("REPEATED", "applied a repeated delta only once")])
        else:
            seen.add(delta.digest)
            fresh.append((delta, repairs))
    if len(fresh) + len(reading.rejections) > MAX_DELTAS:
        return _too_many()
    place(fresh, setting, reading, headings(body, [delta for delta, _ in fresh]))
    for line in examples[:20]:
        reading.repaired(line, [("EXAMPLE", "left out a delta that is quoted, or copied from a prompt")])
    if not (reading.deltas or reading.rejections or repeated or reading.passed):
        reading.passed = says_nothing_to_add(body)
        if setting.expected and not reading.passed:
            reading.rejections.append(_no_deltas(body, examples))
    elif reading.deltas:
        # One that stands before a block may be only its caption.
        lines = body.splitlines(keepends=True)[: max(delta.line for delta in reading.deltas)]
        if stray := _PROSE_DELTA.search(body, sum(map(len, lines))):
            reading.rejections.append(_prose(body, stray))
    reading.repairs.sort(key=lambda repair: repair.line)
    reading.rejections.sort(key=lambda rejection: rejection.line)
    return reading


def place(
    written: list[tuple[Delta, Repairs]], setting: Setting, reading: Reading, labels: Mapping[int, Label] | None = None
) -> None:
    """Assign ids, resolve references, and keep what applies. `labels` are the headings over the deltas, by place."""
    if not written:
        return
    # Ids come first, so that a delta may refer to an item that the same message adds further down.
    resolver, trial = _number(written, setting, labels or {}, lost=bool(reading.rejections)), setting.artifact.scratch()
    agreed = False
    for delta, repairs in written:
        try:
            delta, unclear = resolver.rewrite(delta, repairs)
        except BadDelta as error:
            reading.rejections.append(error.at(delta.line))
            continue
        admitted = admit(trial, delta, Stamp(author=setting.author), unclear, resolver.artifact)
        reading.deltas += admitted.deltas
        reading.rejections += [fault.at(delta.line) for fault in admitted.faults]
        if admitted.deltas:
            reading.repaired(delta.line, repairs)
        elif not admitted.faults:
            agreed = True
            reading.repaired(delta.line, [("AGREED", f"that was already done to {delta.target}")])
    reading.passed = agreed and not reading.deltas


def meaning_of(written: str, setting: Setting) -> str | None:
    """Return the item that an id or a name would mean in the author's next message, or None if that is unclear."""
    try:
        return _number([], setting, {}, lost=False).resolve(written)
    except BadDelta:
        return None


def _number(
    written: list[tuple[Delta, Repairs]], setting: Setting, labels: Mapping[int, Label], *, lost: bool
) -> Resolver:
    """Give each new item its id, and return a resolver that knows them. `lost` says that a delta was unreadable."""
    ids, known = setting.ids.copy(), setting.artifact.scratch()
    hints: dict[str, str] = {}
    claims: dict[str, list[str]] = {}
    renumbered = set()
    for number, (delta, repairs) in enumerate(written):
        if delta.operation != "ADD":
            continue
        section, delta.target = SECTIONS[delta.section], ids.next_id(delta.section)
        label = labels.get(number) or label_in(str(delta.payload.get("name", "")), section.prefix)
        if label and not delta.alias and label.id != delta.payload.get("parent"):
            # Prose may speak of an earlier round's item, so its id is not taken over for certain.
            earlier = setting.artifact.items.get(label.id)
            if label.certain and not (earlier and earlier.added.round < setting.round):
                delta.alias = label.id
            else:
                hints[delta.target] = label.id
        ids.note(delta, setting.author, setting.round)
        known.items[delta.target] = Item(delta.target, section, delta.payload)
        for key in dict.fromkeys(map(alias_key, delta.aliases)):
            claims.setdefault(key, []).append(delta.target)
        if delta.alias and delta.alias != delta.target:
            repairs.append(("ALIAS", f"{delta.alias} became {delta.target}"))
            # With a delta lost beside it, the real id may be the one that the lost item had.
            if lost and short_id(delta.alias) not in (None, delta.target):
                renumbered.add(delta.target)
    numbering = _numbering([delta for delta, _ in written], setting, ids, known)
    numbering.hints, numbering.lost = hints, lost
    shared = {key: items for key, items in claims.items() if len(items) > 1}
    return Resolver(ids, known, setting.author, setting.round, numbering, setting.sessions, renumbered, shared)


def _numbering(deltas: list[Delta], setting: Setting, ids: IdBook, known: Artifact) -> Numbering:
    """Return the author's view of the round: its own items, and those that no prompt has shown it."""
    # Most messages only add, and need no look through the thread's items.
    if deltas and all(one.operation == "ADD" and POINTING_FIELDS.isdisjoint(one.payload) for one in deltas):
        return Numbering(known, deltas, {}, (), blind=False)
    # A command, which is read as of round 0, uses real ids.
    recent = [item for item in known.items.values() if item.added.round >= setting.round > 0 and item.id != "RT"]
    recent = [item for item in recent if not 0 < item.added.seq < setting.shown]
    mine = [item.id for item in recent if item.added.author == setting.author]
    mine += [delta.target for delta in deltas if delta.operation == "ADD"]
    aliases = ids.coined_by(setting.author) if mine else {}
    blind = setting.blind or bool(setting.hidden)
    others = (item.id for item in recent if item.added.author != setting.author and item.added.message is not None)
    unseen = set(setting.hidden if blind else others)
    session = min(setting.sessions, key=len, default="RS")
    return Numbering(known, deltas, {item: aliases.get(item, []) for item in mine}, unseen, blind, session=session)


def _written_deltas(body: str, reading: Reading, examples: list[int]) -> Iterator[tuple[Delta, Repairs]]:
    for block in find_blocks(body):
        if block.quoted:
            examples.append(block.line)
            continue
        for line, written, repairs in _objects(block):
            try:
                if isinstance(written, BadDelta):
                    raise written
                delta = normalise(written, repairs)
            except BadDelta as error:
                reading.rejections.append(error.at(line))
                if len(reading.rejections) > MAX_DELTAS:
                    return
            else:
                delta.line = line
                yield delta, repairs


def _objects(block: Block) -> Iterator[tuple[int, Any, Repairs]]:
    meant = block.labelled or _DELTA_WORDS.search(block.text)
    for parsed in parse_objects(block.text):
        line, repairs = block.line + parsed.offset, [*block.repairs, *parsed.repairs.items()]
        if isinstance(parsed.value, BadDelta):
            if meant:
                yield line, parsed.value, repairs
        elif (members := unwrap(parsed.value)) is not None:
            for member in members:
                yield line, member, [*repairs, ("ARRAY", "took the deltas out of the object that held them")]
        elif block.labelled or is_meant_as_delta(parsed.value):
            yield line, parsed.value, repairs


def _prose(body: str, found: re.Match[str]) -> Rejection:
    line = body.count("\n", 0, found.start()) + 1
    return Rejection(line=line, code="PROSE_DELTA", message="DELTA[…]: lines are prose, not deltas", fix=_USE_FENCES)


def _no_deltas(body: str, examples: list[int]) -> Rejection:
    fix = _USE_FENCES
    if prose := _PROSE_DELTA.search(body):
        return _prose(body, prose)
    if examples:
        cause = "the only deltas are quoted, inside another fence, or copied from the prompt"
        return Rejection(line=examples[0], code="ONLY_EXAMPLES", message=cause, fix=fix)
    fix += f" With nothing to add, write {NOTHING_TO_ADD} on a line of its own."
    return Rejection(line=1, code="NO_DELTAS", message="the reply should hold deltas and holds none", fix=fix)


def _too_many() -> Reading:
    cause = f"the message holds more than the limit of {MAX_DELTAS:,} deltas, so none was applied"
    return Reading(rejections=[Rejection(line=1, code="TOO_MANY_DELTAS", message=cause, fix="Split it up.")])
