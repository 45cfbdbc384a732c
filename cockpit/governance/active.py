"""The rules in force, and how a prompt states them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cockpit.governance.book import Rule, is_recalled, matches, rulebook
from cockpit.governance.events import GENERAL, Channel, Content, Entry, Lock, content_hash
from cockpit.lab.lab import Lab

_LAYERS = {
    "advisory": "Advisory: let these inform what you draft for a person to check. Take no action on their word alone.",
    "controlled": "Controlled: you may act on these directly, within the permissions that you have.",
}


class Active(NamedTuple):
    entry: Entry
    content: Content

    @property
    def id(self) -> str:
        return self.entry.id

    def reaches(self, thread: str | None, role: str | None) -> bool:
        """None stands for any thread, or for an agent that does the work of every role."""
        scope = self.content.scope
        in_thread = thread is None or not scope.threads or matches(thread, scope.threads)
        return in_thread and (role is None or not scope.roles or role in scope.roles)

    def to_json(self) -> dict[str, Any]:
        own = self.entry.model_dump(include={"id", "layer", "hash"})
        return own | {"text": self.content.text, "scope": self.content.scope.model_dump()}


def of_lock(lab: Lab, lock: Lock | None) -> list[Active]:
    """Without those that were recalled, or whose text is no longer what was released."""
    known = rulebook(lab).rules
    found = ((entry, known.get(entry.id)) for entry in (lock.rules if lock else ()))
    return [
        Active(entry, rule.content)
        for entry, rule in found
        if rule and rule.content.hash == entry.hash and not is_recalled(lab, rule)
    ]


def lock_on(lab: Lab, channel: Channel) -> Lock | None:
    release = rulebook(lab).latest.get(channel)
    return release.lock if release else None


def lock_for(lab: Lab, thread: str | None) -> Lock | None:
    trial = lock_on(lab, "trial")
    return trial if trial and thread and matches(thread, trial.threads) else lock_on(lab, "production")


def proposed(lab: Lab, without: Sequence[str] = ()) -> list[Active]:
    """What the next release would hold: every promoted rule."""
    book = rulebook(lab)
    left_out = {book.get(rule_id).id for rule_id in without}
    return [_active(rule) for rule in book.having("promoted") if rule.id not in left_out and not is_recalled(lab, rule)]


def digest(entries: Iterable[Entry]) -> str:
    return content_hash(sorted((one.id, one.hash, one.layer) for one in entries))


def line_start(rule_id: str) -> str:
    return f"- [{rule_id}] "


def section(rules: Sequence[Active]) -> str:
    parts = ["# The lab's rules", "People approved these. They replace any that you were given before."]
    for layer, meaning in _LAYERS.items():
        if lines := [_line(one) for one in rules if one.entry.layer == layer]:
            parts += [meaning, "\n".join(lines)]
    return "\n\n".join(parts) if rules else ""


def _line(rule: Active) -> str:
    scope = rule.content.scope
    only = "" if scope.task_family in (GENERAL, *scope.roles) else f"Only in {scope.task_family} work. "
    return f"{line_start(rule.id)}{only}{rule.content.text}"


def _active(rule: Rule) -> Active:
    entry = Entry(
        id=rule.id, hash=rule.content.hash, layer=rule.layer, approver=rule.approver, overrides=rule.overrides
    )
    return Active(entry, rule.content)
