"""Real processes meet real faults. Nothing that was acknowledged is lost, and nothing damaged passes."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cockpit.lab import places
from tests.ledger import mishaps, stranger
from tests.ledger.helping import Note, close, events, everything_in, fill, leaves, problems
from tests.support import Cockpit

WRITER = """
import itertools, pathlib, sys
from cockpit.lab.lab import Lab
from cockpit.lab.record.sealing import seal
from cockpit.ledger.events import Body
class Note(Body):
    KIND = "test.note"
lab = Lab(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    print(lab.ledger.append(Note(text=f"{number:<3000}"), actor="a").seq, number, flush=True)
    if number % 5 == 4:
        seal(lab, "a", "request")
    if number % 20 == 19:
        sys.stdin.readline()
"""
EACH_COMMAND = """
import sys
from cockpit.cli import main
for words in sys.argv[1:]:
    main(["--lab", "disk/lab", *words.split(), "--json"])
"""
INSERT = ("cockpit.ledger.sqlite:SqliteStore", "insert")


def kill_after(place, count, cockpit, *words):
    assert mishaps.run(cockpit, words, mishaps.killed_after, *place, count) == -signal.SIGKILL


def writer(lab):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, lab.root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def assert_kept(lab, acknowledged):
    assert acknowledged
    for seq, number in (line.split() for line in acknowledged if line.endswith("\n")):
        assert lab.ledger.get(int(seq)).body(Note).text.strip() == number


def test_backups_and_checks_beside_writers_that_are_then_killed(lab, cockpit):
    writers = [writer(lab), writer(lab)]
    heard = [one.stdout.readline() for one in writers]
    for turn in range(2):
        for one in writers:
            print(file=one.stdin, flush=True)
        assert problems(cockpit) == []
        cockpit.json("export", f"backup{turn}")
    for one in writers:
        print("\n" * 50, file=one.stdin, flush=True)
        heard += [one.stdout.readline() for _ in range(62)]
        one.kill()
        heard += one.communicate()[0].splitlines(keepends=True)
    assert_kept(lab, heard)
    assert problems(cockpit) == []
    Cockpit(Path("restored")).json("import", "backup1")
    restored, known = leaves(Cockpit(Path("restored"))), leaves(cockpit)
    assert restored == known[: len(restored)]
    key = cockpit("key", "show").out
    for path in list(places.user_state().glob("checkpoints/*/*.checkpoint"))[:5]:
        size, root = stranger.open_checkpoint(path.read_text(), key)
        assert root == stranger.root_of(known[:size])


def test_a_kill_inside_an_append_leaves_none_of_it(cockpit, thread):
    before = events(cockpit)
    kill_after(INSERT, 2, cockpit, "mail", "send", "--subject", "s", "--body", "Half.")
    assert (events(cockpit), problems(cockpit)) == (before, [])


@pytest.mark.parametrize("place", [INSERT, ("cockpit.ledger.bells", "ring")], ids=["uncommitted", "committed"])
def test_a_kill_inside_a_seal_leaves_a_true_checkpoint_and_no_false_alarm(lab, cockpit, place):
    fill(lab, 3)
    kill_after(place, 1, cockpit, "seal-epoch")
    assert cockpit.json("verify")["checkpoint"] == 4
    fill(lab, 1)
    assert stranger.open_proof(cockpit("prove", 4).out, cockpit("key", "show").out) and problems(cockpit) == []


@pytest.mark.parametrize(("place", "count"), [(INSERT, 3), (("pathlib:Path", "rename"), 1)], ids=["reading", "moving"])
def test_a_kill_inside_an_import_leaves_no_lab_and_the_next_try_works(lab, cockpit, place, count):
    fill(lab, 5)
    cockpit.json("export", "archive")
    new = Cockpit(Path("new"))
    kill_after(place, count, new, "import", "archive")
    assert new.error("verify")["code"] == "NO_LAB"
    new.json("import", "archive")
    assert (events(new), sorted(os.listdir("new"))) == (events(cockpit), [".cockpit", "cockpit.toml"])


def test_a_kill_inside_a_redaction_is_finished_by_running_it_again(lab, cockpit, thread):
    message = cockpit.say("BlueLake", "The key is 9fQx27LmZp04Tt.", "INFO: key")
    kill_after(("cockpit.ledger.bells", "ring"), 1, cockpit, "redact", message, "--reason", "pasted")
    assert problems(cockpit) == []
    cockpit.json("redact", message, "--reason", "pasted")
    assert not any(b"9fQx27LmZp04Tt" in data for data in everything_in(lab.root).values())


def on_a_small_disk(lab, script):
    """Runs it with a copy of the lab on a file system of 1 MiB, in a mount namespace of its own, and copies it back."""
    close(lab)
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    Path("disk").mkdir()
    mount = "mount -t tmpfs -o size=1m tmpfs disk"
    if subprocess.run(f"{shlex.join(namespace)} '{mount}'", shell=True, capture_output=True).returncode:
        pytest.skip("needs `unshare`, to mount a small file system")
    command = f'cockpit() {{ {shlex.join([sys.executable, "-c", EACH_COMMAND])} "$@"; }}'
    whole = f"{command}; {mount}; cp -a lab disk; {script}; rm -r lab; cp -a disk/lab lab"
    done = subprocess.run([*namespace, whole], capture_output=True, text=True, input="\n" * 99, timeout=120)
    assert done.returncode == 0, done
    return done


def test_a_full_disk(lab, cockpit):
    Path("writer.py").write_text(WRITER)
    script = f"{sys.executable} writer.py disk/lab > heard || true; cat /dev/zero > disk/rest || true"
    done = on_a_small_disk(lab, f"{script}; cockpit 'export disk/archive'; test ! -e disk/archive")
    assert "free space" in done.stderr and json.loads(done.stdout)["error"]["code"] in ("IO_ERROR", "LEDGER_UNWRITABLE")
    assert_kept(lab, Path("heard").read_text().splitlines(keepends=True))
    assert problems(cockpit) == [] and cockpit.json("seal-epoch")


def test_a_read_only_folder_is_verified_and_backed_up_and_refuses_a_write(lab, cockpit, thread):
    script = "mount -o remount,ro,bind disk; cockpit verify 'export archive' 'mail thread' seal-epoch"
    verified, exported, mail, refused = map(json.loads, on_a_small_disk(lab, script).stdout.splitlines())
    assert (verified["ok"], exported["events"], problems(cockpit, "archive")) == (True, verified["events"], [])
    assert len(mail) == 3 and "writable" in refused["error"]["message"]


def test_a_clock_that_goes_back_changes_no_order(lab, cockpit, thread):
    cockpit.say("BlueLake", "First.", "INFO: one")
    cockpit.json("seal-epoch")
    words = ["mail", "send", "--subject", "s", "--body", "Second."]
    assert mishaps.run(cockpit, words, mishaps.clock_stands_at, "2001-01-01T00:00Z") == 0
    assert [one["body"] for one in cockpit.json("mail", "thread")][-2:] == ["First.", "Second."]
    assert cockpit.json("verify")["backdated"] == 1


def test_no_damaged_page_of_the_database_passes_unless_it_held_nothing(lab, cockpit, thread):
    cockpit.json("seal-epoch")
    path, before = lab.folder / "ledger.db", events(cockpit)
    close(lab)
    true, caught = path.read_bytes(), 0
    pages = range(0, len(true), 4096)
    for spoiled in [true[: len(true) // 2], b"", *(true[:at] + b"\xa5" * 4096 + true[at + 4096 :] for at in pages)]:
        for stale in lab.folder.glob("ledger.db*"):
            stale.unlink()
        path.write_bytes(spoiled)
        caught += bool(found := problems(cockpit))
        assert found or events(cockpit) == before
    path.write_bytes(true)
    assert (caught > len(pages) // 2, problems(cockpit)) == (True, [])
