import pytest

from cockpit.errors import Refused
from tests.ledger.helping import Note, events, problems


def test_hosts_with_one_url_are_one_lab_and_each_enrols_its_own_key_on_first_write(ada, bob):
    ada.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "A=external:test_designer")
    bob.json("key", "show")
    assert bob.json("verify")["ok"] and len(bob.json("key", "list")) == 1
    bob.say("A", "from the other host", "A note")
    assert ada.json("mail", "thread")[-1]["body"] == "from the other host"
    assert [key["here"] for key in ada.json("key", "list")] == [True, False]
    assert [key["here"] for key in bob.json("key", "list")] == [False, True]
    assert len(ada.json("verify")["keys"]) == 2
    assert not (bob.root / ".cockpit" / "ledger.db").exists()


def write(host, status=0):
    return host.json("mail", "send", "--thread-id", "T", "--subject", "A note", "--body", "Hello", status=status)


def own_key(host):
    return next(key["id"] for key in reversed(host.json("key", "list")) if key["here"])


def test_verify_lists_the_keys_that_enrolled_themselves_in_the_lab_and_in_all_it_hands_out(ada, bob, cockpit, tmp_path):
    write(ada), write(bob)
    assert [event["kind"] for event in events(ada)[:2]] == ["lab.created", "key.policy"]
    assert ada.json("verify")["self_enrolled"] == [own_key(bob)]
    assert f"while enrolment was open: {own_key(bob)}" in ada("verify").out
    ada.json("seal-epoch"), write(bob)
    assert bob.json("verify", "--quick")["self_enrolled"] == [own_key(bob)]
    key = bob.json("key", "show")["verifier_key"]
    bob.json("export", tmp_path / "archive")
    for name, words in {"export": ["ledger", "export"], "proof": ["prove", 3], "bundle": ["ledger", "bundle"]}.items():
        (tmp_path / name).write_text(bob(*words).out)
    for name in ("export", "proof", "bundle", "archive"):
        assert cockpit.json("verify", tmp_path / name, "--key", key)["ok"], name
    assert cockpit.json("verify", tmp_path / "export")["self_enrolled"] == [own_key(bob)]


def test_hosts_that_start_at_once_make_one_lab_with_a_key_each(new_host):
    hosts = [new_host(name, init=False) for name in ("ada", "bob", "cy")]
    for words in (["init"], ["seal-epoch"]):
        started = [host.process(*words, "--json") for host in [*hosts, hosts[0]]]
        answers = [(process.communicate(), process.returncode) for process in started]
        assert [status for _, status in answers] == [0] * 4, answers
    assert len({own_key(host) for host in hosts}) == len(hosts[0].json("key", "list")) == 3
    assert [len(list(host.home.rglob("*.pem"))) for host in hosts] == [1, 1, 1]
    assert problems(hosts[1]) == []


def test_where_approval_is_required_a_host_asks_and_its_mail_waits(new_host):
    (ada := new_host("ada", init=False)).json("init", "--require-approval")
    write(ada)
    ran = (bob := new_host("bob", init=False))("init")
    [request] = ada.json("key", "requests")
    approve = f"cockpit key approve {request['id']}"
    assert ran.status == 0 and approve in ran.err and approve in write(bob, 1)["error"]["message"]
    assert approve in ada("doctor").out and bob.json("verify")["ok"]
    letter = bob.drop("Zed", "one.md", "It waited.")
    assert bob.json("mail", "thread") and letter.exists()
    assert bob.error("key", "approve", request["id"], status=1)["code"] == "NO_KEY"
    assert ada.error("key", "approve", request["name"])["code"] == "UNKNOWN_KEY"
    ada.json("key", "deny", request["id"])
    assert ada.json("key", "requests") == []
    assert bob.json("key", "request", "--name", "bobs-laptop")["id"] == request["id"]
    assert ada.json("key", "approve", request["id"])["name"] == "bobs-laptop"
    assert "It waited." in [message["body"] for message in bob.json("mail", "thread")]
    assert (ada.json("key", "requests"), ada.json("verify")["self_enrolled"]) == ([], [])


def test_a_revoked_host_does_not_enrol_itself_again_but_can_be_approved(ada, bob):
    write(bob)
    running = bob.open()
    running.ledger.append(Note(), actor="a")
    assert "Enrolment is open" in ada("key", "revoke", own_key(bob)).out
    with pytest.raises(Refused, match="was revoked"):
        running.ledger.append(Note(), actor="a")
    assert "was revoked" in write(bob, 1)["error"]["message"]
    ada.json("key", "approve", bob.json("key", "request")["id"])
    running.ledger.append(Note(), actor="a")
    assert problems(ada) == []


def test_closing_enrolment_keeps_the_members_and_stops_newcomers(ada, bob, new_host):
    write(bob)
    assert ada.json("key", "policy", "approval") == {"enrolment": "approval", "changed": True}
    write(bob), write(cy := new_host("cy"), 1)
    bob.json("key", "policy", "open")
    write(cy)
    assert len(ada.json("verify")["self_enrolled"]) == 2 and ada.json("key", "requests") == []


def test_a_key_is_named_after_its_host_and_keeps_that_name_through_a_rotation(ada, bob):
    bob.variables["COCKPIT_TEAM_HOST"] = "bench-2"
    write(bob), bob.json("key", "rotate"), write(bob)
    assert [key["revoked"] is None for key in ada.json("key", "list") if key["name"] == "bench-2"] == [False, True]
    assert ada.json("key", "revoke", "bench-2")["revoked"] == own_key(bob) and problems(bob) == []
