"""What a cockpit that is open all day keeps of each event, and that nothing is lost by it."""

import tracemalloc
import weakref

import pytest

from cockpit.agents import queue
from cockpit.agents.prompt_events import PromptEdited
from cockpit.agents.prompts import Prompts
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.pool import LabPool
from cockpit.mail.mailboxes import Mailboxes
from cockpit.mail.messages import MessageSent
from cockpit.threads import sending
from cockpit.threads.events import ThreadOpened
from cockpit.tui.page import Ref
from cockpit.tui.reader import Reader
from cockpit.tui.text import plain
from tests.protocol.building import hypothesis

THREAD = "RS-long"


def long_text(number):
    return f"Prompt {number}. " + "Why “é”? " * 500


def bytes_for_each(lab, fold, count):
    lab.ledger.fold(fold, THREAD)
    tracemalloc.start()
    try:
        kept = lab.ledger.fold_until(fold, THREAD, lab.ledger.head())
        assert kept.seen == lab.ledger.head()
        return tracemalloc.get_traced_memory()[0] / count
    finally:
        tracemalloc.stop()


def deliver(lab, numbers):
    with lab.ledger.transaction():
        ids = [queue.enqueue(lab, THREAD, "Ann", long_text(one), "operator", batch=f"b{one}") for one in numbers]
        for prompt_id in ids:
            queue.give_receipt(lab, THREAD, prompt_id, "delivered")
    return ids


def test_a_settled_prompt_keeps_little_whatever_its_length(lab):
    deliver(lab, range(400))
    assert bytes_for_each(lab, Prompts, 400) < 1500


def test_a_listed_message_keeps_little_whatever_its_length(lab):
    with lab.ledger.transaction():
        for number in range(400):
            sent = MessageSent(to=["Ann"], subject=f"Note {number}", body=long_text(number), source="file")
            lab.ledger.append(sent, actor="Bob", thread=THREAD)
    assert bytes_for_each(lab, Mailboxes, 400) < 1500


def test_an_old_prompt_still_gives_its_first_and_its_edited_text(lab):
    edited = queue.enqueue(lab, THREAD, "Ann", long_text("as sent"), "operator", batch="b")
    lab.ledger.append(PromptEdited(id=edited, text=long_text("as edited")), actor="operator", thread=THREAD)
    queue.give_receipt(lab, THREAD, edited, "delivered")
    deliver(lab, range(20))
    texts = [one.text for one in lab.ledger.fold(Prompts, THREAD).of("Ann").sent]
    assert texts == [long_text(one) for one in ("as edited", *range(20))]
    assert [one.text for one in sending.history(lab, THREAD)] == [long_text(one) for one in ("as sent", *range(20))]


def test_a_lab_that_holds_prompts_is_freed_as_soon_as_it_is_let_go(lab):
    deliver(lab, range(1))
    other = Lab(lab.root)
    assert len(other.ledger.fold(Prompts, THREAD).all) == 1
    ledger = weakref.ref(other.ledger)
    del other
    assert ledger() is None


def test_workers_reuse_one_lab_and_close_those_that_a_rush_needed(lab):
    pool = LabPool(lab.root, spare=1)
    with pool.borrowed() as slow, pool.borrowed() as quick:
        assert slow is not quick
        stores = slow.ledger.store, quick.ledger.store
    with pool.borrowed() as again:
        assert again.ledger.store is stores[1]
    with pytest.raises(CockpitError, match="closed"):
        stores[0].head()


def test_an_open_timeline_builds_on_its_steps_until_something_is_redacted(cockpit):
    def summaries(reader):
        lines = reader.read(THREAD, [timeline]).pages[timeline].lines
        return lines, [plain(line.text) for line in lines]

    timeline, lab = Ref("timeline"), Lab(cockpit.root)
    with lab.ledger.transaction():
        lab.ledger.append(ThreadOpened(question="Why?"), actor="operator", thread=THREAD)
        for number in range(600):
            sent = MessageSent(to=["Ann"], subject=f"Note {number}", body="", source="file")
            last = lab.ledger.append(sent, actor="Bob", thread=THREAD)
    reader = Reader(Lab(cockpit.root))
    before, _ = summaries(reader)
    lab.ledger.append(MessageSent(to=["Ann"], subject="Later", body="", source="file"), actor="Bob", thread=THREAD)
    after, texts = summaries(reader)
    assert (len(before), after.facts[600] is before.facts[600], texts[-1].endswith("Bob wrote: Later")) == (
        601,
        True,
        True,
    )
    assert texts == summaries(Reader(lab))[1]
    lab.ledger.redact({last.seq: None}, actor="operator", reason="A secret")
    assert summaries(reader)[1] == [*texts[:600], texts[601]]


@pytest.mark.parametrize("panel", ["timeline", "mail"])
def test_an_open_list_keeps_little_for_each_line(lab, thread, panel):
    with lab.ledger.transaction():
        for number in range(2000):
            sent = MessageSent(to=["Ann"], subject=f"Note {number}", body="", source="file")
            lab.ledger.append(sent, actor="Bob", thread=thread)
    reader, ref = Reader(lab), Ref(panel)
    for wanted in ([ref], []):
        reader.read(thread, wanted)
    tracemalloc.start()
    try:
        lines = reader.read(thread, [ref]).pages[ref].lines
        assert tracemalloc.get_traced_memory()[0] / len(lines) < 250
    finally:
        tracemalloc.stop()
    assert [plain(line.text)[-9:] for line in lines[-2:]] == ["Note 1998", "Note 1999"]


def test_the_changes_are_merged_again_only_when_the_artifact_may_have_changed(lab, cockpit, thread):
    def page():
        return reader.read(thread, [Ref("changes")]).pages[Ref("changes")]

    reader = Reader(Lab(cockpit.root))
    cockpit.say("BlueLake", hypothesis("cache"))
    first = page()
    cockpit.json("send", "--to", "BlueLake", "Go on.")
    assert page() is first
    cockpit.say("BlueLake", hypothesis("disk"))
    assert ([line.item for line in first.lines], [line.item for line in page().lines]) == (["H1"], ["H2", "H1"])
