"""What `verify` makes of a key that enrols itself. Such events are written here as no cockpit would write them."""

import pytest

from cockpit.lab.record.audit import verify_lab
from cockpit.ledger.keys import APPROVER, RECOVERY, EnrolmentSet, KeyEnrolled, KeyJoined, KeyRevoked, SigningKey
from tests.ledger.helping import Note, machine

OPEN, CLOSED = EnrolmentSet(enrolment="open"), EnrolmentSet(enrolment="approval")
NEW, OTHER = SigningKey(), SigningKey()
JOIN = KeyJoined(public_key=NEW.public.encoded)


def enrol(role):
    return KeyEnrolled(public_key=OTHER.public.encoded, role=role)


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ([(None, OPEN), (NEW, JOIN), (None, CLOSED), (NEW, Note())], None),
        ([(NEW, JOIN)], "enrolment is not open"),
        ([(None, OPEN), (None, CLOSED), (NEW, JOIN)], "enrolment is not open"),
        ([(NEW, OPEN)], "never enrolled"),
        ([(None, enrol(RECOVERY)), (OTHER, OPEN)], "does not allow that"),
        ([(None, OPEN), (NEW, Note())], "never enrolled"),
        ([(None, OPEN), (OTHER, JOIN)], "not signed by the key that it enrols"),
        ([(None, OPEN), (None, JOIN)], "not signed by the key that it enrols"),
        ([(None, OPEN), (NEW, KeyJoined(public_key="junk"))], "malformed key"),
        ([(None, OPEN), (NEW, JOIN), (None, KeyRevoked(key_id=NEW.public.id)), (NEW, JOIN)], "had it before"),
        ([(None, OPEN), (None, enrol(APPROVER)), (OTHER, KeyJoined(public_key=OTHER.public.encoded))], "had it before"),
    ],
)
def test_only_a_new_key_enrols_itself_and_only_under_a_members_policy(lab, steps, fault):
    ledger, own = lab.ledger, lab.ledger.signer()
    with ledger.store.transaction():
        for key, body in steps:
            ledger._insert(key or own, body, "a", None, None)
    found = [(one.seq, fault and fault in one.message) for one in verify_lab(lab).problems]
    assert found == ([(len(steps), True)] if fault else [])


def test_a_key_that_enrols_itself_cannot_make_itself_an_approver(lab):
    lab.ledger.append(OPEN, actor="a")
    with lab.ledger.store.transaction():
        lab.ledger._insert(NEW, JOIN.model_copy(update={"role": APPROVER}), "a", None, None)
    assert lab.ledger.keyring().active(APPROVER) == []


def test_on_sqlite_no_host_enrols_itself(lab, cockpit):
    assert cockpit.error("key", "policy", "open", status=1)["code"] == "NOT_SHARED"
    lab.ledger.append(OPEN, actor="a")
    with machine("other"):
        assert cockpit.error("seal-epoch", status=1)["code"] == "NO_KEY"
