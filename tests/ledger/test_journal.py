"""The ledger's journal suits the file system that it is on."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cockpit.lab.lab import Lab
from cockpit.lab.record.audit import verify_lab
from cockpit.ledger import file_systems, journal
from cockpit.ledger.verify import Verifier
from tests.ledger.helping import Note, fill
from tests.support import REPOSITORY, wait_for

WRITER = """
import sys
from pathlib import Path
from cockpit.lab.lab import Lab
from tests.ledger.helping import Note
ledger = Lab(Path(sys.argv[1])).ledger
for number in range(40):
    ledger.append(Note(), actor="a", once=f"{sys.argv[2]}-{number}")
    assert sum(1 for _ in ledger.store.read()) > number
"""
MOUNTS = b"""\
61 1 8:32 / / rw,relatime - ext4 /dev/sdc rw
6 61 0:52 / /mnt/c rw,noatime shared:1 - 9p C:\\134 rw,aname=drvfs
612 61 0:60 / /home/a\\040-\\040b rw - nfs4 host:/a rw
"""


def mode_of(root):
    with closing(sqlite3.connect(root / ".cockpit" / "ledger.db")) as database:
        return database.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.fixture
def on_a_share(monkeypatch):
    monkeypatch.setattr(file_systems, "kind_of", lambda folder: "9p")


@pytest.fixture
def fuse(tmp_path):
    if not shutil.which("bindfs") or not os.access("/dev/fuse", os.W_OK):
        pytest.skip("needs bindfs and FUSE")
    for name in ("behind", "mount"):
        (tmp_path / name).mkdir()
    # Without the page cache, shared memory through a file is refused, as on several kinds of share.
    command = ["bindfs", "-f", "--no-allow-other", "-o", "direct_io", tmp_path / "behind", tmp_path / "mount"]
    with subprocess.Popen(command) as server:
        try:
            wait_for(lambda: os.path.ismount(tmp_path / "mount") or server.poll() is not None)
            if server.poll() is not None:
                pytest.skip("FUSE can't be mounted here")
            yield tmp_path / "mount"
        finally:
            server.terminate()


def test_a_lab_moved_to_fuse_keeps_its_log_and_takes_several_writers_and_moves_back(lab, fuse, tmp_path):
    lab.ledger.append(Note(), actor="a", once="still in the log")
    moved, before = Path(shutil.copytree(lab.root, fuse / "lab")), lab.ledger.head()
    assert (moved / ".cockpit" / "ledger.db-wal").stat().st_size and mode_of(lab.root) == "wal"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, moved, name], cwd=REPOSITORY) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert (file_systems.kind_of(moved), mode_of(moved)) == ("fuse", "delete")
    with closing(Lab(Path(shutil.copytree(moved, tmp_path / "back")))) as back:
        assert (verify_lab(back).problems, back.ledger.head(), mode_of(back.root)) == ([], before + 160, "wal")


def test_on_a_share_a_slow_reader_keeps_no_writer_out_and_reads_what_was_there(on_a_share, lab):
    with lab.ledger.transaction():
        for _ in range(450):
            lab.ledger.append(Note(), actor="a", thread="T")
    reading = lab.ledger.store.read(thread="T", kinds=[Note.KIND])
    first = next(reading)
    with closing(Lab(lab.root)) as other:
        other.ledger.append(Note(), actor="a", thread="T")
    assert [record.seq for record in reading] == list(range(first.seq + 1, first.seq + 450))
    assert (mode_of(lab.root), lab.ledger.store.scrub()) == ("delete", True)


def test_on_a_share_a_long_read_takes_in_a_redaction_that_overtakes_it(on_a_share, lab):
    seqs, verifier, records = fill(lab, 300), Verifier(), lab.ledger.store.read()
    first = next(records)
    with closing(Lab(lab.root)) as other:
        other.ledger.redact({seqs[-1]: None}, actor="a", reason="a test")
    verifier.check([first, *records])
    assert (verifier.problems, verifier.next_seq) == ([], lab.ledger.head() + 1)


def test_no_commit_can_run_beside_a_checkpoint_and_the_log_stays_small(lab, monkeypatch):
    path, checkpoint, refusals = lab.folder / "ledger.db", journal.checkpoint, []

    def try_to_write_first(path):
        with closing(sqlite3.connect(path, timeout=0)) as rival, pytest.raises(sqlite3.OperationalError) as refusal:
            rival.execute("BEGIN IMMEDIATE")
        refusals.append(str(refusal.value))
        checkpoint(path)

    monkeypatch.setattr(journal, "checkpoint", try_to_write_first)
    for _ in range(14):
        lab.ledger.append(Note(text="x" * 2**20), actor="a")
    assert refusals == ["database is locked"] * 3
    assert Path(f"{path}-wal").stat().st_size <= 4 * 2**20 < path.stat().st_size


@pytest.mark.parametrize(("mount", "kind"), [(b"61", "ext4"), (b"6", "9p"), (b"612", "nfs4"), (b"1", ""), (b"", "")])
def test_a_mounts_kind_is_read_from_the_kernels_table(mount, kind):
    assert file_systems.kind_of_mount(MOUNTS, mount) == kind
