"""Copies, replies, marks, acknowledgements, attachments, channels and summaries."""

import json
import os

import pytest

from cockpit.mail.letters import Letter
from cockpit.threads.mail import inbox, posting
from tests.support import wait_for


def send(lab, sender, to, body="Look.", **more):
    return posting.send(lab, sender, Letter(body, to=to.split(), **more)).message.id


def ids(cockpit, name, *flags):
    return [one["id"] for one in cockpit.json("mail", "inbox", "--agent", name, *flags)]


def notices(cockpit):
    return " ".join(cockpit.json("session", "status")["notices"])


def test_each_copy_arrives_once_and_only_the_sender_and_the_operator_see_a_bcc(cockpit, lab, monkeypatch):
    cockpit.json("agent", "add", "--name", "Bob")
    ran = cockpit("mail", "send", "--sender", "Ann", "--to", "bob", "--cc", "Cy,BOB", "--bcc", "Di", "--body", "Hi")
    assert "Not on the roster: Cy, Di" in ran.err
    seen = {name: [one.to_json() for one in inbox.fetch(lab, name).items] for name in ("Bob", "Cy", "Di")}
    assert [(one["kind"], one["bcc"]) for [one] in seen.values()] == [("to", []), ("cc", []), ("bcc", ["Di"])]
    assert "Ann (not on the roster)" in cockpit("mail", "inbox", "--agent", "Bob").out
    assert cockpit.json("mail", "thread")[0]["bcc"] == ["Di"]
    files = [path.read_text() for path in lab.mail.glob("*/inbox/*")]
    assert len(files) == 3 and not any("Di" in text for text in files)
    monkeypatch.setenv("COCKPIT_AGENT", "Bob")
    assert "Di" not in cockpit("mail", "thread", "--json").out + cockpit("mail", "show", seen["Bob"][0]["id"]).out
    assert cockpit.error("mail", "inbox", "--agent", "Di", status=1)["code"] == "NOT_YOURS"
    assert cockpit.error("mail", "send", "--sender", "Operator", "--body", "Hi", status=1)["code"] == "OPERATOR_ONLY"


def test_an_inbox_is_filtered_and_paged_newest_first_and_counts_what_is_unread(cockpit, lab):
    with lab.ledger.transaction():
        sent = [send(lab, "Ann", "Bob", topic="Cafe\u0301" * (n == 1), importance="high" * (n == 2)) for n in range(5)]
    first = inbox.fetch(lab, "Bob", limit=3)
    send(lab, "Ann", "Cy")
    last = inbox.fetch(lab, "Bob", limit=2, before=first.next_before)
    assert [item.entry.id for item in first.items + last.items] == sent[::-1]
    assert (first.total, last.next_before) == (5, None)
    assert (ids(cockpit, "Bob", "--topic", "café"), ids(cockpit, "Bob", "--urgent-only")) == ([sent[1]], [sent[2]])
    assert (ids(cockpit, "Bob", "--since", "2999-01-01"), len(ids(cockpit, "Bob", "--since", "2001-01-01"))) == ([], 5)
    assert cockpit.error("mail", "inbox", "--since", "lately")["code"] == "BAD_TIME"
    [read] = cockpit.json("mail", "read", "--agent", "Bob")
    assert (read["id"], read["body"], ids(cockpit, "Bob", "--unread")) == (sent[0], "Look.", sent[:0:-1])
    head = lab.ledger.head()
    assert (inbox.mark_read(lab, "Bob", [sent[0]])[0].to_json(), lab.ledger.head()) == (read, head)
    counts = {one["name"]: (one["unread"], one["urgent"]) for one in cockpit.json("mail", "unread")}
    assert counts == {"operator": (0, 0), "Bob": (4, 1), "Cy": (1, 0)}
    assert cockpit.error("mail", "read", sent[1], "--agent", "Cy", status=1)["code"] == "NOT_A_RECIPIENT"
    assert len(cockpit.json("mail", "read", "--all", "--agent", "Bob")) == 4
    assert ids(cockpit, "Bob", "--unread") == []


def test_an_acknowledgement_is_owed_until_it_is_given_by_mark_or_reply_or_is_waived(cockpit, lab):
    late = send(lab, "Ann", "Bob Cy Di", "Plan", ack_seconds=0.001, importance="urgent")
    asked = send(lab, "Ann", "operator", ack_required=True)
    wait_for(lambda: inbox.owed(lab, "Bob")[0].overdue)
    assert f"overdue: Bob on message {late}, and 2 more" in notices(cockpit)
    assert f"To acknowledge: message {asked} from Ann" in notices(cockpit)
    inbox.mark_read(lab, "Di", [late])
    [acked] = cockpit.json("mail", "ack", "--message-id", late, "--agent", "Bob")
    assert acked["read_at"] and cockpit.json("mail", "ack", late, "--agent", "Bob") == [acked]
    cockpit.drop("Cy", "a.md", f"---\nreply_to: {late}\n---\nAgreed.")
    assert [one["recipient"] for one in cockpit.json("mail", "acks", "--overdue")] == ["Di"]
    [reply] = cockpit.json("mail", "inbox", "--agent", "Ann")
    assert (reply["subject"], reply["reply_to"], reply["importance"]) == ("Re: Plan", late, "urgent")
    states = [one["state"] for one in cockpit.json("mail", "show", late)["receipts"]]
    assert states == ["acknowledged", "acknowledged", "read"]
    again = cockpit.json("mail", "reply", late, "--all", "--sender", "Bob", "--body", "Me too.")
    assert (again["to"], again["cc"]) == (["Ann"], ["Cy", "Di"])
    assert cockpit.error("mail", "waive", late, "--agent", "Di", status=1)["code"] == "NOT_THE_SENDER"
    assert cockpit.json("mail", "waive", late)["waived"] == ["Di"]
    lab.ledger.redact({asked: None}, actor="operator", reason="A secret.")
    assert "cknowledge" not in notices(cockpit) and ids(cockpit, "operator") == []


def test_attachments_outlive_their_files_and_no_name_leaves_its_folder(cockpit, lab, tmp_path):
    data = bytes(range(256))
    for folder, name in (("a", "Plot.PNG"), ("b", "plot.png"), ("b", "..\\..\\up\n$(x).sh")):
        (lab.root / folder).mkdir(exist_ok=True)
        (lab.root / folder / name).write_bytes(data + folder.encode())
    paths = ["a/Plot.PNG", str(lab.root / "b/plot.png"), "b/..\\..\\up\n$(x).sh"]
    cockpit.drop("Ann", "a.json", json.dumps({"to": "Bob", "subject": "../../x", "attachments": paths}))
    [sent] = cockpit.json("mail", "inbox", "--agent", "Bob")
    names = [file["name"] for file in sent["attachments"]]
    assert names == ["Plot.PNG", "2-plot.png", "up_x_.sh"]
    (lab.root / "a/Plot.PNG").unlink()
    cockpit.json("mail", "attachment", sent["id"], "--out", tmp_path / "out")
    for folder in (tmp_path / "out", lab.mail / "Bob" / "attachments" / f"{sent['id']:08d}"):
        assert [(folder / name).read_bytes() for name in names] == [data + b"a", data + b"b", data + b"b"]
    (tmp_path / "out" / "Plot.PNG").write_text("mine")
    assert cockpit.error("mail", "attachment", sent["id"], "--out", tmp_path / "out", status=1)["code"] == "FILE_EXISTS"
    assert cockpit.json("mail", "send", "--subject", "Log", "--attach", tmp_path / "out" / "Plot.PNG")["id"]


def test_a_letter_that_cannot_be_honoured_is_rejected_whole_and_its_neighbours_enter(cockpit, lab, tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    (lab.root / "link").symlink_to(tmp_path / "secret")
    os.mkfifo(lab.root / "pipe")
    with (lab.root / "huge").open("w") as file:
        file.truncate(17 * 2**20)
    outside = [["../secret"], [str(tmp_path / "secret")], ["link"], [".cockpit/ledger.db"]]
    faults = [({"attachments": paths}, "outside the lab's own files") for paths in outside] + [
        ({"attachments": "pipe"}, "not an ordinary file"),
        ({"attachments": ["missing"]}, "can't be read"),
        ({"attachments": ["huge"], "channel": "never-made"}, "16 MiB"),
        ({"attachments": ["cockpit.toml"] * 17}, "up to 16"),
        ({"reply_to": 99999}, "no message 99999"),
        ({"bcc": "../Bob"}, "can't name a recipient"),
        ({"channel": "../x"}, "can't name a channel"),
    ]
    for number, (fields, _) in enumerate(faults):
        cockpit.drop("Ann", f"{number:02d}-bad.json", json.dumps(fields | {"body": "bad"}))
        cockpit.drop("Ann", f"{number:02d}-good.md", f"good {number}")
    assert [one["body"] for one in cockpit.json("mail", "thread")] == [f"good {n}" for n in range(len(faults))]
    for number, (_, cause) in enumerate(faults):
        assert cause in (lab.mail / "Ann" / "rejected" / f"{number:02d}-bad.json.why.txt").read_text()
    assert cockpit.json("channel", "list") == []
    assert len(cockpit.json("mail", "health", status=1)["rejected"]) == len(faults)


@pytest.mark.parametrize("linked", ["Bob", "Bob/inbox", "Bob/attachments", "Ann/rejected"])
def test_a_link_among_the_mail_folders_is_never_written_through(cockpit, lab, tmp_path, linked):
    (outside := tmp_path / "outside").mkdir()
    (lab.mail / linked).parent.mkdir(exist_ok=True)
    (lab.mail / linked).symlink_to(outside)
    cockpit.drop("Ann", "a.md", "---\nto: Bob\nattachments: cockpit.toml\n---\nHi")
    cockpit.drop("Ann", "b.json", "{")
    assert not cockpit.json("mail", "health", status=1)["ok"]
    assert list(outside.iterdir()) == []
    (lab.mail / linked).unlink()
    health = cockpit.json("mail", "health", status=1)
    assert (health["unfiled"], len(health["rejected"]), len(list(lab.mail.glob("Bob/inbox/*")))) == ([], 1, 1)


def test_a_channel_mails_its_members_and_keeps_its_posts_for_anyone(cockpit, lab):
    cockpit.json("channel", "set", "Dev", "--about", "Builds", "--members", "Bob,Cy")
    first = cockpit.json("channel", "post", "#dev", "Tests pass.", "--sender", "Ann")
    cockpit.json("channel", "leave", "dev", "--agent", "Cy")
    reply = cockpit.json("mail", "reply", first["id"], "--sender", "Bob", "--body", "Good.")
    cockpit.drop("Di", "a.md", "---\nchannel: ops\n---\nAlone here.")
    assert (first["to"], reply["to"]) == (["Bob", "Cy"], ["Ann"])
    listed = [(one["name"], one["posts"], one["unread"]) for one in cockpit.json("channel", "list", "--agent", "Ann")]
    assert listed == [("dev", 2, 1), ("ops", 1, 0)]
    assert [one["body"] for one in cockpit.json("channel", "read", "dev", "--agent", "Ann")] == ["Good.", "Tests pass."]
    assert (ids(cockpit, "Ann", "--unread"), len(cockpit.json("channel", "read"))) == ([], 3)
    assert "Use one of: dev, ops" in cockpit.error("channel", "read", "deb")["message"]
    cockpit.json("channel", "clear", "dev")
    assert cockpit.json("channel", "set", "ops", "--keep", "7d")["keep_seconds"] == 7 * 86400
    assert (len(cockpit.json("channel", "read")), ids(cockpit, "Cy")) == (1, [])
    cockpit.json("channel", "set", "ops", "--keep", "0.001")
    assert (cockpit.json("channel", "read"), len(cockpit.json("mail", "thread"))) == ([], 3)


def test_search_finds_subjects_and_bodies_and_leaves_out_what_was_cleared(cockpit, lab):
    by_body = send(lab, "Ann", "Bob", "The café's caches were evicted.", subject="Nightly")
    by_subject = send(lab, "Bob", "Ann", "See above.", subject="Cache size")
    send(lab, "Cy", "", "cache cache", channel="old")
    cockpit.json("channel", "clear", "old")

    def found(*words):
        return {one["id"] for one in cockpit.json("mail", "search", *words)}

    assert (found("cache", "--limit", 2), found("cache", "--from", "Bob")) == ({by_body, by_subject}, {by_subject})
    assert (found("CAFE"), found('subject:("*')) == ({by_body}, set())
    assert "were evicted" in cockpit("mail", "search", "evict").out


def test_a_summary_quotes_open_questions_and_actions_and_says_what_it_left_out(cockpit, lab):
    with lab.ledger.transaction():
        answered = send(lab, "Ann", "Bob", subject="QUESTION: which runner")
        unanswered = send(lab, "Ann", "Bob", "Is the disk full?", ack_required=True)
        send(lab, "Ann", "", "Anyone?", reply_to=unanswered)
        send(lab, "Ann", "Bob", "# Plan\n```\nTODO: not this\n```\n- [ ] Warm the cache\n- TODO: time it\nTwo steps.")
        for number in range(7):
            send(lab, "Bob", "", f"Note {number}.")
        send(lab, "Bob", "", "The small one.\n- [x] Warm the cache", reply_to=answered)
    found = cockpit.json("mail", "summary")
    assert [one["message_id"] for one in found["open_questions"] + found["awaiting_ack"]] == [unanswered] * 2
    assert [one["text"] for one in found["action_items"]] == ["TODO: time it"]
    assert (found["participants"], found["left_out"]) == ({"Bob": 8, "Ann": 4}, {"key_points": 2})
    assert found["key_points"][1]["text"] == "Two steps."
    assert "What was said (2 more left out)" in cockpit("mail", "summary").out


def test_no_route_shows_a_rivals_mail_in_a_blind_round(cockpit, lab, monkeypatch):
    cockpit.json(
        *("session", "start", "--thread-id", "T", "--question", "Why?", "--blind"),
        *("--agent", "Ann=external:generator", "--agent", "Bob=external:critic"),
    )
    cockpit.json("channel", "join", "dev", "--agent", "Bob")
    file = lab.root / "zebra.txt"
    file.write_text("zebra")
    secret = send(lab, "Ann", "", "zebra", cc=["Bob"], ack_seconds=0.001, attachment_paths=[file.name])
    send(lab, "Ann", "", "zebra", channel="dev")
    told = send(lab, "operator", "Bob", "Go on.")
    cockpit.json("reservation", "add", "src/", "--agent", "Ann", "--reason", "zebra")
    elsewhere = ("mail", "send", "--thread-id", "Side", "--sender", "Ann", "--to", "Bob", "--body", "zebra")
    assert cockpit.error(*elsewhere, status=1)["code"] == "ROUND_BLIND"
    monkeypatch.setenv("COCKPIT_AGENT", "Bob")
    routes = ["mail inbox --include-bodies", "mail summary", "mail search zebra", "channel read", "reservation list"]
    for words in [*routes, "reservation check src/a", "reservation add src/a"]:
        ran = cockpit(*words.split(), "--json")
        assert "zebra" not in ran.out and "error" not in json.loads(ran.out), words
    for words in ("show", "read", "ack", "attachment", "reply --body Hm"):
        assert cockpit.error("mail", *words.split(), secret, status=1)["code"] == "ROUND_BLIND"
    assert (cockpit.json("mail", "acks"), cockpit.json("mail", "show", told)["body"]) == ([], "Go on.")
    assert not any("zebra" in path.read_text() for path in (lab.mail / "Bob").rglob("*.*"))
    for name in ("Ann", "Bob"):
        send(lab, name, "", "NO DELTAS")
    assert all("zebra" in cockpit(*words.split(), "--json").out for words in routes)
    assert sum("zebra" in path.read_text() for path in (lab.mail / "Bob").rglob("*.*")) == 3


def test_an_agent_that_is_removed_owes_no_acknowledgement(cockpit, lab, thread):
    send(lab, "BlueLake", "RedForest GreenValley", ack_required=True)
    cockpit.json("agent", "remove", "RedForest")
    assert [one["recipient"] for one in cockpit.json("mail", "acks")] == ["GreenValley"]
