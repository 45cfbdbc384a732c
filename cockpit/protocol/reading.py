"""Reads a message: which deltas it holds, what was repaired, and what was rejected and why."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from cockpit.protocol import merge
from cockpit.protocol.artifact import Artifact, Item, Stamp
from cockpit.protocol.blocks import Block, find_blocks, is_prose
from cockpit.protocol.deltas import MAX_DELTAS, BadDelta, Delta, Rejection, Repair
from cockpit.protocol.ids import IdBook, Resolver
from cockpit.protocol.loose_json import parse_objects
from cockpit.protocol.normalise import is_meant_as_delta, normalise, unwrap
from cockpit.protocol.payloads import Repairs
from cockpit.protocol.schema import SECTIONS, id_number, short_id

PARSER_VERSION = 1
NOTHING_TO_ADD = "NO DELTAS"

_PROSE_DELTA = re.compile(r"^[ \t*#-]*+DELTA ?\[[^\]\n]{0,40}\]\**:", re.IGNORECASE | re.MULTILINE)
_ATTEMPT_SUBJECT = re.compile(r"\s*+(?:DELTA|(?:Re:\s*+)++(?:KICKOFF|ROUND \d))", re.IGNORECASE)
_OWN_SUBJECT = re.compile(r"\s*+(?:KICKOFF|COMPILED):", re.IGNORECASE)
_PASS = re.compile(rf"^[ \t*`]*+{NOTHING_TO_ADD}[ \t*`.\r]*+$", re.MULTILINE)
_DELTA_WORDS = re.compile(r"\W(?:ADD|EDIT|KILL)\W|\Wpayload\W{0,2}:", re.IGNORECASE)
_SHAPE = '{"operation": "ADD", "section": "hypothesis_slate", "payload": {"name": "…", "claim": "…"}}'
_USE_FENCES = f"Put each change in its own ```delta fence, as JSON like {_SHAPE}."


@dataclass
class Reading:
    deltas: list[Delta] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    # The author said outright that they have nothing to add.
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
    place(fresh, setting, reading)
    for line in examples[:20]:
        reading.repaired(line, [("EXAMPLE", "left out a delta that is quoted, or copied from a prompt")])
    if not (reading.deltas or reading.rejections or repeated):
        reading.passed = NOTHING_TO_ADD in body and bool(_PASS.search(body))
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


def place(written: list[tuple[Delta, Repairs]], setting: Setting, reading: Reading) -> None:
    """Assign ids, resolve references, and keep the deltas that apply."""
    if not written:
        return
    ids, trial, known = setting.ids.copy(), setting.artifact.scratch(), setting.artifact.scratch()
    hidden, renumbered = Counter(map(itemgetter(0), setting.hidden)), set()
    # Ids come first, so that a delta may refer to an item that the same message adds further down.
    for delta, repairs in written:
        if delta.operation == "ADD":
            section, delta.target = SECTIONS[delta.section], ids.next_id(delta.section)
            invented = delta.alias
            if hidden[section.prefix] and not invented:
                # The number that it would have had without the rivals' items is what its author calls it.
                delta.alias = f"{section.prefix}{id_number(delta.target) - hidden[section.prefix]}"
            ids.note(delta, setting.author, setting.round)
            known.items[delta.target] = Item(delta.target, section, delta.payload)
            if delta.alias and delta.alias != delta.target:
                repairs += [("ALIAS", f"{invented} became {delta.target}")] if invented else []
                # With a delta lost beside it, the real id may be the one that the lost item had.
                if reading.rejections and short_id(delta.alias) not in (None, delta.target):
                    renumbered.add(delta.target)
    resolver = Resolver(ids, known, setting.author, setting.round, setting.sessions, renumbered)
    for delta, repairs in written:
        try:
            delta = resolver.rewrite(delta, repairs)
            merge.apply(trial, delta, Stamp(author=setting.author))
        except BadDelta as error:
            reading.rejections.append(error.at(delta.line))
        else:
            reading.deltas.append(delta)
            reading.repaired(delta.line, repairs)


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
