"""The mail folders, through commands and with no supervisor."""

import os
import subprocess
import sys
import threading

import pytest

from cockpit.lab.files import LockBusy
from cockpit.mail import outbox
from cockpit.threads import intake
from cockpit.threads.directory import state_of
from cockpit.threads.events import MessageRead
from cockpit.threads.intake import Intake
from tests.support import fence, wait_for

HYPOTHESIS = fence("ADD", "hypothesis_slate", name="Cache", claim="It is cold.", mechanism="It was evicted.")

HOLD_LOCK = "import fcntl, sys; f = open(sys.argv[1], 'a'); fcntl.flock(f, fcntl.LOCK_EX); print(flush=True); input()"

# Takes in mail, and is killed at its first step that touches a file or the ledger, then at its second, and so on.
KILLED_AT_EVERY_STEP = """
import itertools, os, pathlib, signal, sys
from cockpit.lab.lab import Lab
from cockpit.threads.intake import Intake

root, body = pathlib.Path(sys.argv[1]), sys.argv[2]

def take_in(letter, fatal=None):
    steps, lab = itertools.count(1), Lab(root)

    def step(frame, event, called):
        if event == "c_return" and called.__name__ in ("rename", "replace", "unlink", "open", "execute"):
            writes = called.__name__ != "execute" or frame.f_code.co_name in ("transaction", "insert")
            if writes and next(steps) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    lab.ledger, lab.settings
    sys.setprofile(fatal and step)
    Intake(lab).run(renamed=[letter])
    lab.close()

for number in itertools.count():
    letter = root / ".cockpit/mail/BlueLake/outbox" / f"{number}.md"
    front = f"---\\nto: RedForest\\nsubject: letter {number}\\n---\\n"
    letter.write_text(front + body.replace("Cache", f"Cache {number}"))
    if number and not os.fork():
        take_in(letter, number)
        os._exit(0)
    if number and (status := os.wait()[1]) != signal.SIGKILL:
        print(number + 1)
        sys.exit(status > 0)
    take_in(letter)
"""


def written(cockpit, *flags):
    """What agents sent, without the cockpit's own kickoffs."""
    return [message for message in cockpit.json("mail", "thread", *flags) if message["source"] != "cockpit"]


def bodies(cockpit):
    return [message["body"] for message in written(cockpit)]


def test_a_plain_file_goes_to_the_operator_and_mail_send_to_its_recipients(cockpit, lab, thread, tmp_path):
    dropped = cockpit.drop("BlueLake", "note.md", "# Hello\r\nthere é\n")
    (tmp_path / "body").write_text("The body\n")
    flags = ("--sender", "RedForest", "--to", "BlueLake", "--subject", "Hi", "--body-file", tmp_path / "body")
    sent = cockpit.json("mail", "send", *flags)
    shown = [[message[key] for key in ("sender", "to", "subject", "body")] for message in written(cockpit)]
    assert shown == [
        ["BlueLake", ["operator"], "Hello", "# Hello\r\nthere é\n"],
        ["RedForest", ["BlueLake"], "Hi", "The body\n"],
    ]
    assert (written(cockpit)[1]["id"], dropped.exists()) == (sent["id"], False)
    assert max((lab.mail / "BlueLake" / "inbox").iterdir()).read_text().endswith("---\nThe body\n")


def test_files_enter_by_modification_time_and_then_name_and_drafts_are_ignored(cockpit, thread):
    for sender, name, moment in [("BlueLake", "c", 10), ("RedForest", "b", 20), ("GreenValley", "a", 20)]:
        os.utime(cockpit.drop(sender, f"{name}.md", name), (moment, moment))
    cockpit.drop("BlueLake", "again.md", "c")
    drafts = [cockpit.drop("BlueLake", name, "draft") for name in (".hidden.md", "half.md.tmp", "saved.md~")]
    assert bodies(cockpit) == ["c", "a", "b", "c"]
    assert all(draft.exists() for draft in drafts)


def test_an_unknown_thread_is_created_and_a_stranger_is_heard_and_both_are_told_of(cockpit, thread):
    cockpit.drop("Stranger", "a.md", f"---\nthread_id: New\n---\n{HYPOTHESIS}")
    cockpit.drop("BlueLake", "b.md", "on my own thread")
    cockpit.drop("Other", "c.md", "on the lab's newest")
    status = cockpit.json("session", "status", "--thread-id", "New")
    assert (status["applied"], "created by mail" in status["notices"][0]) == (1, True)
    assert "Other, Stranger" in status["notices"][1]
    assert [message["sender"] for message in written(cockpit, "--thread-id", thread)] == ["BlueLake"]


def test_what_cannot_be_read_is_moved_aside_with_a_note_and_the_rest_goes_on(cockpit, lab, thread, tmp_path):
    box, secret = lab.mail / "BlueLake" / "outbox", tmp_path / "secret"
    secret.write_text("secret")
    (box / "link.md").symlink_to(secret)
    os.mkfifo(box / "pipe.md")
    (box / "folder").mkdir()
    causes = dict.fromkeys(["link.md", "pipe.md", "folder"], "not an ordinary file")
    for name, content, cause in [
        ("big.md", "x" * (4 * 2**20 + 1), "4 MiB"),
        ("bad.json", "{", "JSON"),
        ("thread.md", "---\nthread_id: ../up\n---\nx", "can't name a thread"),
        ("n" * 250 + ".md", b"\0\1\2\0\0", "binary"),
    ]:
        causes[cockpit.drop("BlueLake", name, content).name[-200:]] = cause
    cockpit.drop("BlueLake", "good.md", "good")
    ran = cockpit("session", "status")
    assert (ran.status, ran.err.count("was not sent"), "Unreadable mail" in ran.out) == (0, len(causes), True)
    assert (bodies(cockpit), list(box.iterdir()), secret.read_text()) == (["good"], [], "secret")
    for name, cause in causes.items():
        assert os.path.lexists(box.with_name("rejected") / name)
        assert cause in (box.with_name("rejected") / f"{name}.why.txt").read_text()
    cockpit.drop("BlueLake", "bad.json", "[")
    cockpit.json("session", "status")
    assert len(outbox.rejected(lab.mail)) == len(causes) + 1


def test_a_blocked_inbox_or_a_fault_in_reading_one_file_stops_no_other_mail(cockpit, lab, thread, monkeypatch):
    (lab.mail / "Blocked").write_text("a file where its folder should be")
    cockpit.drop("BlueLake", "a.md", "---\nto: Blocked\n---\nfirst")
    cockpit.drop("BlueLake", "poison.md", "poison")
    cockpit.drop("BlueLake", "z.md", "last")
    read = intake.read_letter
    monkeypatch.setattr(intake, "read_letter", lambda name, data: 1 / 0 if name == "poison.md" else read(name, data))
    assert bodies(cockpit) == ["first", "last"]
    assert [path.name for path in outbox.rejected(lab.mail)] == ["poison.md"]
    (lab.mail / "Blocked").unlink()
    cockpit.json("session", "status")
    assert [path.read_text()[-5:] for path in (lab.mail / "Blocked" / "inbox").iterdir()] == ["first"]


def test_a_file_that_is_still_open_stays_until_it_is_whole(cockpit, lab, thread):
    path = lab.mail / "BlueLake" / "outbox" / "slow.md"
    with path.open("w") as file:
        with path.open() as probe:
            if not outbox._open_for_writing(probe.fileno()):
                pytest.skip("this system does not say whether a file is open for writing")
        assert bodies(cockpit) == []
        print("first half", file=file, flush=True)
        assert bodies(cockpit) == []
        print("second half", file=file)
    cockpit.drop("BlueLake", "empty.md", "")
    assert bodies(cockpit) == ["first half\nsecond half\n"]
    assert [path.name for path in outbox.rejected(lab.mail)] == ["empty.md"]


def test_a_file_that_keeps_growing_stays_and_holds_up_no_other(cockpit, lab, thread, monkeypatch):
    monkeypatch.setattr(outbox, "SETTLE_SECONDS", 1.2)
    path, done = lab.mail / "BlueLake" / "outbox" / "growing.md", threading.Event()
    path.write_text("line\n")

    def grow():
        while not done.wait(0.02):
            with path.open("a") as file:
                file.write("line\n")

    (writer := threading.Thread(target=grow)).start()
    try:
        cockpit.drop("RedForest", "other.md", "other")
        assert (bodies(cockpit), path.exists()) == (["other"], True)
    finally:
        done.set()
        writer.join()
    whole = path.read_text()
    assert bodies(cockpit) == ["other", whole]


def test_a_supervisors_pass_keeps_the_order_while_an_earlier_file_settles(cockpit, lab, thread, monkeypatch):
    monkeypatch.setattr(outbox, "SETTLE_SECONDS", 600)
    monkeypatch.setattr(intake, "_PATIENCE_SECONDS", 600)
    first, second = cockpit.drop("BlueLake", "a.md", "first"), cockpit.drop("RedForest", "b.md", "second")
    assert Intake(lab).run(renamed=[second]).count == 0
    assert Intake(lab).run(renamed=[first, second], most=1).again_in == 0
    assert (first.exists(), second.exists()) == (False, True)


def test_a_kill_at_any_step_of_taking_in_loses_nothing_and_doubles_nothing(cockpit, lab, thread):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_EVERY_STEP, lab.root, HYPOTHESIS], capture_output=True)
    assert killed.returncode == 0, killed.stderr.decode()
    count = int(killed.stdout)
    assert count > 10
    assert [message["subject"] for message in written(cockpit)] == [f"letter {number}" for number in range(count)]
    assert cockpit.json("session", "compile")["applied"] == count
    assert len(list((lab.mail / "RedForest" / "inbox").glob("*-BlueLake.md"))) == count
    assert cockpit.json("verify")["ok"]


def test_a_message_that_a_kill_kept_from_its_inbox_gets_there_later(cockpit, lab, thread, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr("cockpit.mail.messages.put_in_inboxes", lambda *_: None)
        cockpit.json("send", "--to", "BlueLake", "recorded, not filed")
    cockpit.json("session", "status")
    filed = max((lab.mail / "BlueLake" / "inbox").iterdir())
    assert filed.read_text().endswith("recorded, not filed")
    filed.unlink()
    cockpit.json("session", "status")
    assert not filed.exists()


def test_commands_that_race_take_each_file_once(cockpit, thread):
    for number in range(60):
        cockpit.drop("BlueLake", f"{number:02d}.md", f"letter {number}")
    readers = [cockpit.process("mail", "thread") for _ in range(3)]
    assert [reader.communicate()[0].count("BlueLake → operator") for reader in readers] == [60] * 3
    assert bodies(cockpit) == [f"letter {number}" for number in range(60)]


def test_pitfall_a_stale_lock_looks_like_an_empty_inbox(cockpit, lab, thread, monkeypatch):
    cockpit.drop("BlueLake", "a.md", "waiting")
    command = [sys.executable, "-c", HOLD_LOCK, lab.run / "intake.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(LockBusy):
            Intake(lab).run(lock_seconds=0)
        with monkeypatch.context() as impatient:
            impatient.setattr(intake, "_LOCK_SECONDS", 0.1)
            assert cockpit.error("mail", "thread", status=1)["code"] == "BUSY"
        holder.kill()
    assert bodies(cockpit) == ["waiting"]


def test_mail_that_is_sent_just_before_a_turn_ends_counts_as_that_turns_answer(crew):
    crew.cockpit.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "Mail=external")
    agent = crew.add("Ann", "--role", "hypothesis_generator", hooks=True, on_submit="working")
    wait_for(lambda: agent.prompts)
    agent.order()
    (crew.lab.mail / "Ann" / "outbox" / "answer.md").write_text(HYPOTHESIS)
    agent.order(finish=True)
    wait_for(lambda: len(list((crew.lab.mail / "operator" / "inbox").glob("*.md"))) == 2)
    compiled = crew.cockpit.json("session", "compile")
    assert (compiled["applied"], compiled["rejected"]) == (1, [])


def test_plain_talk_gets_a_reading_only_when_that_tells_the_thread_something(cockpit, lab, thread):
    talk = [cockpit.say(sender, "A remark.", "Note") for sender in ("BlueLake", "BlueLake", "Visitor", "Visitor")]
    passed = cockpit.say("BlueLake", "NO DELTAS", "Note")
    readings = [event.body(MessageRead).message for event in lab.ledger.read(kinds=[MessageRead.KIND])]
    assert readings == [talk[0], talk[2], passed]
    assert state_of(lab, thread).round.heard == {"BlueLake", "Visitor"}
