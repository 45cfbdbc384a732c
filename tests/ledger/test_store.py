"""The contract of a store. `tests/team/test_contract.py` runs the same tests on PostgreSQL."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.record.audit import verify_lab
from cockpit.ledger.verify import Verifier
from tests.ledger.helping import Note, fill
from tests.support import wait_for


class Other(Note):
    KIND = "test.other"


@pytest.fixture
def second(lab):
    """Another connection to the same ledger."""
    with closing(Lab(lab.root)) as second:
        yield second.ledger


def test_every_way_to_read_agrees_with_the_whole_log(lab):
    ledger, store = lab.ledger, lab.ledger.store
    with ledger.transaction():
        for n in range(700):
            ledger.append(
                (Other if n % 7 == 0 else Note)(), actor="a", thread=("é", "b", "é", None)[n % 4], once=str(n)
            )
    whole = list(store.read())
    assert [one.seq for one in whole] == list(range(ledger.head() + 1))
    for after in (-1, 300, ledger.head()):
        for thread in (None, "é", "absent"):
            for kinds in (None, [], [Other.KIND], [Note.KIND, Other.KIND, Note.KIND]):
                assert list(store.read(after=after, thread=thread, kinds=kinds)) == [
                    one
                    for one in whole
                    if one.seq > after and thread in (None, one.thread) and (kinds is None or one.kind in kinds)
                ]
    assert store.head() == (whole[-1].seq, whole[-1].envelope)
    assert (store.get(9), store.find(whole[9].idem)) == (whole[9], whole[9])
    assert store.envelopes(3, 6) == [one.envelope for one in whole[3:6]]
    latest = {one.kind: one.seq for one in whole[100:]}
    assert dict(store.last_of_each(after=99)) == latest == {kind: store.last(kind) for kind in latest}
    assert [store.get(-1), store.get(2**70), store.find("none"), store.last("test"), store.faults()] == [
        *(None, None, None, -1, [])
    ]


def test_a_transaction_reads_its_own_writes_and_nobody_else_does(lab, second):
    before = second.head()
    with lab.ledger.transaction():
        event = lab.ledger.append(Note(text="new"), actor="a", once="k")
        assert (lab.ledger.find("k"), lab.ledger.get(event.seq), lab.ledger.head()) == (event, event, event.seq)
        assert lab.ledger.store.last_of_each(after=before) == [(Note.KIND, event.seq)]
        assert (second.head(), second.find("k")) == (before, None)
    assert second.find("k") == event


def test_a_check_and_its_append_are_one_step_under_concurrent_writers(lab):
    def count_up(_):
        with closing(Lab(lab.root)) as own:
            for turn in range(8):
                with own.ledger.transaction():
                    own.ledger.append(Note(text=str(len(list(own.ledger.read(kinds=[Note.KIND]))))), actor="a")
                own.ledger.append(Other(), actor="a", once=str(turn))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    assert [event.body(Note).text for event in lab.ledger.read(kinds=[Note.KIND])] == list(map(str, range(32)))
    assert (len(list(lab.ledger.read(kinds=[Other.KIND]))), verify_lab(lab).problems) == (8, [])


@pytest.mark.parametrize("redact", [False, True])
def test_a_long_read_stays_whole_while_another_writer_appends_or_redacts(lab, second, redact):
    seqs, verifier = fill(lab, 300), Verifier()
    records = lab.ledger.store.read()
    first = next(records)
    second.redact({seqs[-1]: None}, actor="a", reason="a test") if redact else second.append(Note(), actor="a")
    verifier.check([first, *records])
    assert verifier.problems == []
    assert redact or verifier.next_seq == seqs[-1] + 1


def test_a_fence_stops_every_writer_until_it_is_lifted(lab, second):
    second.append(Note(), actor="a")
    with lab.ledger.store.transaction():
        lab.ledger.store.fence("It's elsewhere.")
    with pytest.raises(CockpitError, match="It's elsewhere") as refusal:
        second.append(Note(), actor="a")
    assert (refusal.value.code, second.store.fenced()) == ("STORE_MOVED", "It's elsewhere.")
    with lab.ledger.store.transaction():
        lab.ledger.store.fence("")
    second.append(Note(), actor="a")
    assert len(list(second.read(kinds=[Note.KIND]))) == 2


def test_presence_is_shared_and_expires(lab, second):
    store = lab.ledger.store
    store.announce("seen.a", {"text": "\0é"}, seconds=60, wake=False)
    store.announce("seen.b", 1, seconds=0.05, wake=False)
    store.announce("unseen", 2, seconds=60, wake=False)
    wait_for(lambda: second.store.announced("seen.b") is None)
    assert second.store.announcements("seen.") == {"seen.a": {"text": "\0é"}}
    assert (second.store.announced("unseen"), second.store.announced("never")) == (2, None)


async def test_a_subscriber_hears_of_commits_and_of_presence(lab, second):
    told, store = asyncio.Queue(), lab.ledger.store
    stop = store.subscribe(lambda: told.put_nowait((lab.ledger.head(), store.announced("topic"))))

    async def hear(wanted):
        async with asyncio.timeout(30):
            while await told.get() != wanted:
                pass

    await hear(((seq := second.append(Note(), actor="a").seq), None))
    await hear(((seq := second.append(Note(), actor="a").seq), None))
    second.store.announce("topic", 1, seconds=60, wake=True)
    await hear((seq, 1))
    stop()
