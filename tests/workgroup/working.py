"""Plays the members of a thread's workgroup."""

import itertools
import random
from dataclasses import replace

from cockpit.threads.directory import choose
from cockpit.threads.workgroups.scene import view_of
from cockpit.workgroup import keeping
from cockpit.workgroup.events import TYPES, EntryPosted
from cockpit.workgroup.members import Member
from tests.threads.acting import MEMBERS

BLUE, RED, GREEN = MEMBERS
_SENTENCE = "the cache key holds start time so no entry is found again while disk load and runner queue stay level"


class Team:
    def __init__(self, cockpit, lab):
        self.cockpit, self._lab = cockpit, lab

    def __call__(self, *words, status=0):
        return self.cockpit.json("workgroup", *words, status=status)

    def refusal(self, *words, status=1):
        return self(*words, status=status)["error"]["code"]

    def context(self, member=BLUE, *flags):
        return self("context", "--member", member, *flags)

    def version(self, member="operator"):
        lab = self._lab
        view = view_of(lab, choose(lab, None), "operator")
        return replace(view, reader=Member(member)).version

    def write(self, member, *words, status=0):
        """On the current version. Returns the entry's id, or the error's code."""
        version = self.version(member)
        answer = self(*words, "--member", member, "--expected-view-version", version, status=status)
        return answer["error"]["code"] if status else answer["id"]

    def post(self, member, kind, text, *flags, status=0):
        return self.write(member, "post", "--type", kind, "--text", text, *flags, status=status)


def fill(lab, thread, count, types=TYPES, words=30):
    """Many entries at once, the same each time."""
    chance, kinds = random.Random(7), itertools.cycle(types)
    with lab.ledger.transaction():
        for number in range(count):
            text = f"{number}: {' '.join(chance.choices(_SENTENCE.split(), k=words))}"
            read = keeping.group_of(lab, thread).version
            posted = EntryPosted(type=next(kinds), text=text, read=read, evidence=[f"logs/run-{number}.txt"])
            keeping.record(lab, thread, MEMBERS[number % 3], posted)
