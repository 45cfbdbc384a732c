"""Importing an Agent Mail archive."""

import json
import os
import shutil

from tests.support import shared


def archive_message(project, number, body="Hello.", folder="messages", encoding="utf-8", **fields):
    front = {"id": number, "from": "Ann", "to": ["Bob"], "subject": f"S{number}", "thread_id": None}
    front |= {"created": f"2026-01-15T10:00:{number:02d}+01:00"} | fields
    path = project / folder / "2026" / "01" / f"s__{number}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---json\n{json.dumps(front, indent=2)}\n---\n\n{body}", encoding)
    return path


def test_a_real_archive_enters_once_with_its_times_copies_and_deltas(cockpit, lab, tmp_path):
    archive = shared("data/agent-mail")
    assert cockpit.json("mail", "import", archive)["threads"] == ["RS-20261201-slow-build"]
    found = cockpit.json("mail", "thread")
    assert [(one["sender"], one["cc"], one["importance"], one["ack_required"]) for one in found] == [
        ("BlackCastle", [], "normal", True),
        ("BlueLake", ["GreenCastle"], "normal", False),
        ("GreenCastle", [], "high", False),
    ]
    assert (found[2]["time"], found[2]["body"]) == ("2026-12-25T06:23:59.805Z", "Which runner image was used?\n")
    assert (cockpit.json("session", "compile")["applied"], cockpit.json("mail", "acks")) == (1, [])
    head = lab.ledger.head()
    moved = shutil.copytree(archive / "projects" / "srv-demo", tmp_path / "moved")
    for again in (archive, archive / "projects", moved):
        done = cockpit.json("mail", "import", again)
        assert (done["imported"], done["already_there"], lab.ledger.head()) == (0, 3, head)


def test_what_is_damaged_is_named_and_the_rest_of_an_archive_enters(cockpit, lab, tmp_path):
    project = tmp_path / "archive" / "projects" / "p"
    (project / "attachments").mkdir(parents=True)
    (project / "attachments" / "a.webp").write_bytes(b"picture")
    (tmp_path / "secret").write_text("hunter2")
    inline = {"type": "inline", "media_type": "image/webp", "data_base64": "aGk="}
    attached = [{"path": "projects/p/attachments/a.webp"}, inline, {"path": "../../../secret"}, {"path": 5}]
    archive_message(project, 1, attachments=attached)
    archive_message(project, 2, "Café", thread_id="1", encoding="utf-16")
    archive_message(project, 3, thread_id="../odd thread")
    archive_message(project, 4).write_text("---json\n{ cut off")
    archive_message(project, 4, folder="agents/Bob/inbox")
    faulty = [archive_message(project, 5, created="soon"), archive_message(project, 6, **{"from": "../x"})]
    os.mkfifo(pipe := faulty[0].with_name("pipe.md"))
    (link := faulty[0].with_name("link.md")).symlink_to(tmp_path / "secret")
    done = cockpit.json("mail", "import", tmp_path / "archive", status=1)
    assert {one["source"] for one in done["skipped"]} == set(map(str, [*faulty, pipe, link]))
    assert (done["imported"], len(done["warnings"]), done["threads"][1][:11]) == (4, 2, "odd-thread-")
    first, reply, copy = cockpit.json("mail", "thread", "--thread-id", "agent-mail-p")
    assert [(one["name"], one["size"]) for one in first["attachments"]] == [("a.webp", 7), ("inline-2.webp", 2)]
    assert (reply["reply_to"], reply["body"], reply["time"]) == (first["id"], "Café", "2026-01-15T09:00:02.000Z")
    assert copy["subject"] == "S4"
    archive_message(project, 5)
    assert cockpit.json("mail", "import", tmp_path / "archive", status=1)["imported"] == 1
    assert cockpit.error("mail", "import", tmp_path / "secret")["code"] == "BAD_ARCHIVE"
