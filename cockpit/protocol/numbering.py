"""Works out what an author means by a number such as `H1` that it gave to none of its items outright.

Authors in one round all count on from the ids that their prompt showed, so the same number means different items to
each. A number is read in the one way that fits, and is otherwise sent back.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.deltas import BadDelta, Delta, excerpt
from cockpit.protocol.links import KEYED_FIELDS, ids_referred_to, key_id
from cockpit.protocol.schema import HYPOTHESES, id_number


@dataclass
class Numbering:
    """One author's view of a thread, as one message is read."""

    # With the message's new items, which have no stamp yet.
    artifact: Artifact
    deltas: Sequence[Delta]
    # The author's items of this round, each with the ids that the author gave it.
    own: dict[str, list[str]]
    # Others' items that no prompt has shown the author. It may have looked them up, unless the round is blind.
    unseen: Collection[str]
    blind: bool
    # What a name or heading suggests that an item of this message is called.
    hints: dict[str, str] = field(default_factory=dict)
    # A delta of this message could not be read, so its author's count may be ahead of ours.
    lost: bool = False
    session: str = "RS"
    _meanings: dict[str, str] = field(default_factory=dict)

    def meaning(self, number: str) -> str:
        """Return the real id. Raises BadDelta if the number could mean two items, or none that the author knows."""
        if number not in self._meanings:
            self._meanings[number] = self._work_out(number)
        return self._meanings[number]

    def _work_out(self, number: str) -> str:
        hinted = [item for item, hint in self.hints.items() if hint == number]
        counted = [self._by_count[number]] if number in self._by_count else []
        if self.lost and not hinted and counted and counted[0] in self._new and counted != [number]:
            cause = f"{number} may mean a delta of this message that could not be read"
            raise BadDelta("UNCLEAR_REFERENCE", cause, "Name the item in its place.")
        if counted and (hinted == counted or (not hinted and number[0] in self._counted_in_order)):
            return counted[0]
        if number[0] in self._looked_up:
            counted = []
        meanings = list(dict.fromkeys([*hinted, *counted, *([number] if self._could_know(number) else [])]))
        if len(meanings) > 1:
            raise self.unclear(number, meanings)
        if not meanings and number in self.own:
            cause = f"{number} names none of the items that you added, and one of those became {number}"
            raise BadDelta("UNCLEAR_REFERENCE", cause, "Use the id that you gave the item, or its name.")
        if not meanings and (self.blind or number in self.unseen):
            cause = f"{number} is none of your own items, and no prompt has shown you an item with that id"
            raise BadDelta("UNCLEAR_REFERENCE", cause, "ADD the item with an `id` of your own, and use that id.")
        return meanings[0] if meanings else number

    def unclear(self, written: str, meanings: Sequence[str]) -> BadDelta:
        items = [self.artifact.items[one] for one in meanings]
        choices = [
            f"your own {excerpt(one.title)}" if one.id in self.own else f"{excerpt(one.title)} by {one.added.author}"
            for one in items
        ]
        fix = f"In its place write {' or '.join(map(self._beyond_doubt, items))}."
        return BadDelta("UNCLEAR_REFERENCE", f"{written} may mean {' or '.join(choices)}", fix)

    def _beyond_doubt(self, item: Item) -> str:
        name = item.text("name")
        namesakes = [one for one in self.artifact.items.values() if one.text("name").casefold() == name.casefold()]
        if 0 < len(name) <= 80 and len(namesakes) == 1:
            return f'"{name}"'
        return f'"{item.section.prefix}-{self.session.upper()}-{id_number(item.id):03d}"'

    def _could_know(self, item_id: str) -> bool:
        """Say whether the author could know an item by its real id."""
        # A new item's id is assigned only now, so only an author who knows all the earlier ones can foresee it.
        if item_id in self.unseen or (item_id in self._new and self._is_displaced(item_id)):
            return not self.blind and item_id[0] not in self._colliding
        return item_id in self.artifact.items

    def _is_displaced(self, item_id: str) -> bool:
        return self._first_unseen.get(item_id[0], id_number(item_id)) < id_number(item_id)

    @cached_property
    def _first_unseen(self) -> dict[str, int]:
        return {item[0]: id_number(item) for item in sorted(self.unseen, key=id_number, reverse=True)}

    @cached_property
    def _colliding(self) -> set[str]:
        """Return the prefixes under which a new item is given another's id: its author can't have looked."""
        return {label[0] for item in self._new for label in self.own[item] if label in self.unseen}

    @cached_property
    def _given(self) -> set[str]:
        return {label for labels in self.own.values() for label in labels}

    @cached_property
    def _by_count(self) -> dict[str, str]:
        """Return the author's items that have no id of its own, by the number that it would count for each."""
        counted, passed_over = {}, Counter[str]()
        for item in sorted([*self.own, *self.unseen], key=id_number):
            prefix, labels = item[0], self.own.get(item)
            if labels is None:
                passed_over[prefix] += 1
            elif written := next((id_number(one) for one in labels if one[0] == prefix and id_number(one)), 0):
                # After a number that the author wrote, it counts on from there.
                passed_over[prefix] = id_number(item) - written
            elif not labels and (number := f"{prefix}{id_number(item) - passed_over[prefix]}") not in self._given:
                counted[number] = item
        return counted

    @cached_property
    def _looked_up(self) -> set[str]:
        """Return the prefixes under which the message has a number that its author can only have from the artifact."""
        return {
            number[0]
            for number in self._referred - self._by_count.keys() - self._given
            if number in self.unseen or (number in self.own and self._is_displaced(number))
            if self._could_know(number)
        }

    @cached_property
    def _counted_in_order(self) -> set[str]:
        """Return the prefixes under which the message shows that its author numbers its own items in order."""
        if self.blind:
            found = {number[0] for number in self._referred & self._by_count.keys() if number in self.unseen}
            return found - self._looked_up
        # A test or a prediction covers all the hypotheses that come with it.
        counted = {number: item for number, item in self._by_count.items() if number[0] == HYPOTHESES.prefix}
        keyed = (one.payload.get(name) for one in self.deltas for name in KEYED_FIELDS)
        covered = any(counted.keys() <= set(map(key_id, keys)) for keys in keyed if isinstance(keys, dict))
        return {HYPOTHESES.prefix} - self._looked_up if covered and self._new.issuperset(counted.values()) else set()

    @cached_property
    def _new(self) -> set[str]:
        return {one.target for one in self.deltas if one.operation == "ADD"}

    @cached_property
    def _referred(self) -> set[str]:
        return {number for delta in self.deltas for number in ids_referred_to(delta)}
