from contextlib import suppress
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body
from cockpit.mail.letters import Letter
from cockpit.protocol import reading
from cockpit.threads import review, rounds
from cockpit.threads.directory import state_of
from cockpit.threads.editing import changes
from cockpit.threads.events import ThreadOpened
from cockpit.threads.opening import open_thread
from cockpit.threads.receiving import Origin, receive
from cockpit.threads.state import ThreadState
from tests.protocol.building import sound_reply
from tests.protocol.strategies import replies
from tests.support import fence
from tests.threads.acting import items, rivals_and_a_test

NUMBERS = count()
ACTIONS = st.sampled_from(["Ann", "Bob", "inject", "undo", "redo", "exclude", "restore", "advance"])


def act(lab, thread, action, text, first_message):
    operator = changes.Author("operator", "To see.")
    if action == "inject":
        changes.inject(lab, thread, operator, text)
    elif action in ("undo", "redo"):
        changes.undo(lab, thread, operator, action)
    elif action in ("exclude", "restore"):
        changes.toggle(lab, thread, operator, first_message, 2, included=action == "restore")
    elif action == "advance":
        rounds.advance(lab, thread, "operator")
    else:
        receive(lab, action, Letter(text, thread=thread), Origin("command"))


def shown(state):
    return review.markdown(state), review.compiled_json(state), state.artifact.history, state.undo_stack


@settings(max_examples=20)
@given(st.lists(st.tuples(ACTIONS, replies), min_size=3, max_size=8))
def test_an_incremental_fold_equals_a_full_one_and_the_same_events_give_the_same_artifact(lab, steps):
    thread = f"thread-{next(NUMBERS)}"
    open_thread(lab, thread, ThreadOpened(question="Why?"), "operator")
    first = receive(lab, "Ann", Letter(sound_reply(), thread=thread), Origin("command")).id
    for action, text in steps:
        with suppress(CockpitError):
            act(lab, thread, action, text, first)
        incremental = shown(state_of(lab, thread))
    other = Lab(lab.root)
    assert shown(other.ledger.fold_until(ThreadState, thread, other.ledger.head())) == incremental
    other.close()


def test_the_artifact_does_not_depend_on_a_processs_hash_seed(cockpit, thread, monkeypatch):
    cockpit.say("BlueLake", sound_reply())
    cockpit.json("assumption", "falsify", "A1", "--evidence", "Measured.")
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        assert cockpit.process("session", "compile").communicate()[0] == cockpit("session", "compile").out


def test_a_message_is_read_once(cockpit, thread, monkeypatch):
    rivals_and_a_test(cockpit)
    monkeypatch.setattr(reading, "read_message", None)
    assert list(items(cockpit)) == ["RT", "H1", "H2", "T1"]


def test_an_unknown_kind_in_a_thread_is_passed_over_and_kept(lab, cockpit, thread):
    class Later(Body):
        KIND = "future.kind"

    before = cockpit.json("session", "log")
    lab.ledger.append(Later(note="kept"), actor="operator", thread=thread)
    assert cockpit.json("session", "log") == before
    assert cockpit.json("ledger", "export")[-1]["body"] == {"note": "kept", "v": 1}


def test_a_blind_view_that_is_kept_up_equals_one_made_afresh(lab):
    open_thread(lab, "blind", ThreadOpened(question="Why?"), "operator")
    first = receive(lab, "Ann", Letter(sound_reply(), thread="blind"), Origin("command")).id
    rounds.set_policy(lab, "blind", "operator", blind=True)
    for number, action in enumerate(["advance", "Ann", "Bob", "inject", "exclude", "Bob", "advance", "Ann"]):
        act(lab, "blind", action, fence("ADD", "anomalies", name=f"Odd {number}", observation="Seen."), first)
        fresh = lab.ledger.fold_until(ThreadState, "blind", lab.ledger.head())
        for reader in ("Ann", "Bob", None):
            kept = state_of(lab, "blind").seen_by(reader)
            assert (kept.steps, kept.merged) == (fresh.seen_by(reader).steps, fresh.seen_by(reader).merged)
    assert fresh.artifact.items.keys() - fresh.seen_by("Bob").artifact.items.keys() == {"X6"}
    assert (fresh.hidden_from("Bob"), fresh.hidden_from("Ann")) == (["X6"], [])
