"""Mail, search and memory draw a blind round's line in the same place."""

import pytest

from cockpit.errors import Refused
from cockpit.threads.citing.search import search, show_hit
from cockpit.threads.mail import inbox, searching
from cockpit.threads.memory import access


@pytest.fixture(autouse=True)
def blind(cockpit):
    agents = ("--agent", "Ann=external:generator", "--agent", "Bob=external:critic")
    cockpit.json("session", "start", "--thread-id", "T", "--question", "Why?", "--blind", *agents)


def send(cockpit, sender, to):
    return cockpit.json("mail", "send", "--sender", sender, "--to", to, "--body", "Think of gremlins.")["id"]


def test_search_finds_what_the_inbox_holds_and_no_more(cockpit, lab):
    for_bob, *others = send(cockpit, "operator", "Bob"), send(cockpit, "operator", "Ann"), send(cockpit, "Ann", "Bob")
    assert inbox.fetch(lab, "Bob").items[0].entry.id == for_bob
    assert [hit.seq for hit in search(lab, "gremlins", reader="Bob")] == [for_bob]
    assert [one.item.entry.id for one in searching.find(lab, "Bob", "grem*")] == [for_bob]
    assert show_hit(lab, f"mail:{for_bob}", "Bob")[1] == "Think of gremlins."
    for number in others:
        with pytest.raises(Refused, match="blind"):
            show_hit(lab, f"mail:{number}", "Bob")


def test_a_members_memory_is_kept_from_onlookers_too_and_closing_reveals_everything(cockpit, lab):
    letter, memory = send(cockpit, "Ann", "Bob"), access.capture(lab, "Ann", {"text": "Gremlins."})
    assert [access.visible(lab, reader) for reader in ("Bob", "Onlooker")] == [[], []]
    cockpit.json("session", "close")
    assert [one.id for one in access.visible(lab, "Bob")] == [memory.id]
    assert inbox.fetch(lab, "Bob").items[0].entry.id == letter
    assert list((lab.mail / "Bob" / "inbox").glob(f"*{letter}-Ann.md"))
