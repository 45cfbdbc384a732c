import hashlib
import json
import os
import unicodedata
from base64 import b64decode
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from cockpit.lab import places
from cockpit.ledger.cipher import COST
from tests.ledger.helping import events, everything_in, fill, machine, problems
from tests.protocol.building import hypothesis
from tests.support import Cockpit

NEW = Cockpit(Path("deep/new"))


def refused(*words, status=2):
    """The import's error. Nothing may be left of it."""
    keys = everything_in(places.user_keys())
    error = NEW.error("import", *words, status=status)
    assert (Path("deep").exists(), everything_in(places.user_keys())) == (False, keys)
    return error


def test_a_lab_moves_whole_in_an_encrypted_archive(lab, cockpit, thread, passphrase):
    cockpit.say("BlueLake", hypothesis("cache"))
    cockpit.json("session", "publish", "--reason", "early")
    (lab.artifacts(thread) / "raw é.bin").write_bytes(raw := os.urandom(1_200_000))
    (lab.artifacts(thread) / "link").symlink_to(next(places.user_keys().iterdir()))
    (lab.root / "source.py").write_text("not the lab's")
    assert cockpit.error("export", "archive", "--with-key")["code"] == "USAGE"
    cockpit.json("export", "archive", "--encrypt", "--with-key")
    assert (b"cache" in Path("archive").read_bytes(), Path("archive").stat().st_mode & 0o777) == (False, 0o600)
    key, compiled, before = cockpit("key", "show").out, cockpit("session", "compile").out, events(cockpit)
    with machine("other"):
        Path("words").write_bytes(f"{unicodedata.normalize('NFD', passphrase)}\r\n".encode("utf-16"))
        assert problems(NEW, "archive", "--key", key) == []
        assert NEW.json("import", "archive", "--decrypt", "--passphrase-file", "words", "--key", key)["warnings"] == []
        assert (events(NEW), NEW("session", "compile").out) == (before, compiled)
        folder = NEW.root / "artifacts" / thread
        assert ((folder / "raw é.bin").read_bytes(), (folder / "link").exists()) == (raw, False)
        assert sorted(os.listdir(NEW.root)) == [".cockpit", "artifacts", "cockpit.toml"]
        assert os.listdir(NEW.root / ".cockpit/mail/BlueLake/inbox")
        NEW.say("BlueLake", hypothesis("disk"))
        assert NEW.json("seal-epoch") and problems(NEW) == problems(NEW, folder / "artifact.md") == []
        assert NEW.error("import", "archive", status=1)["code"] == "LAB_EXISTS"


def test_an_encrypted_archive_opens_with_no_code_of_ours(lab, cockpit, monkeypatch):
    monkeypatch.setenv("COCKPIT_PASSPHRASE", "four plain words here")
    assert COST == {"n": 2**17, "r": 8, "p": 1}
    monkeypatch.setitem(COST, "n", 2**10)
    fill(lab, 120)
    cockpit.json("export", "archive", "--encrypt")
    magic, line, data = Path("archive").read_bytes().split(b"\n", 2)
    settings = json.loads(line)
    cost = {name: settings[name] for name in "nrp"} | {"dklen": 32}
    cipher = AESGCM(hashlib.scrypt(b"four plain words here", salt=b64decode(settings["salt"]), **cost))
    chunks = [data[:16], *(data[start : start + 65552] for start in range(16, len(data), 65552))]
    plain = b"".join(
        cipher.decrypt(number.to_bytes(11) + bytes([chunk is chunks[-1]]), chunk, b"%s\n%s\n" % (magic, line))
        for number, chunk in enumerate(chunks)
    )
    *lines, end = plain.splitlines(keepends=True)
    assert (len(chunks), json.loads(end)["end"]) == (3, hashlib.sha256(b"".join(lines)).hexdigest())
    assert [json.loads(line) for line in lines if line.startswith(b'{"seq"')] == events(cockpit)


def test_a_wrong_passphrase_a_cut_and_a_hostile_header_change_nothing(lab, cockpit, passphrase, monkeypatch):
    fill(lab, 200)
    cockpit.json("export", "archive", "--encrypt", "--with-key")
    true = Path("archive").read_bytes()
    start = true.index(b"}\n") + 2 + 16
    first, second = true[start : start + 65552], true[start + 65552 : start + 2 * 65552]
    spoiled = [
        *(true[:end] for end in (30, start - 3, start, start + 65552, len(true) - 1)),
        true + b"\0",
        true.replace(first + second, second + first),
        *(true.replace(b'"n": 16', cost) for cost in (b'"n": 1099511627776', b'"n": 17', b'"n": -2', b'"n": 1e9')),
        *(true.replace(b'"p": 1', b'"p": 99999999'), true.replace(b'"r": 8', b'"r": true')),
    ]
    with machine("other"):
        for data in spoiled:
            Path("bad").write_bytes(data)
            assert refused("bad")["code"] == "BAD_ARCHIVE"
        Path("bad").write_bytes(true.replace(b'"format": 1', b'"format": 2'))
        assert refused("bad")["code"] == "NEWER_FORMAT"
        monkeypatch.setenv("COCKPIT_PASSPHRASE", "a guess")
        assert refused("archive")["code"] == "WRONG_PASSPHRASE"


@pytest.fixture
def lines(lab, cockpit):
    fill(lab, 3)
    cockpit.json("export", "archive")
    return Path("archive").read_bytes().splitlines(keepends=True)


def rewrite(lines):
    """As a forger would: with a true hash, and no signature."""
    end = {"end": hashlib.sha256(b"".join(lines)).hexdigest(), "note": None}
    Path("bad").write_bytes(b"".join(lines) + json.dumps(end).encode() + b"\n")


def test_an_archive_may_write_only_a_labs_own_files(lines, tmp_path):
    names = ["../out", str(tmp_path / "out"), "artifacts/../../out", "artifacts//x", ".git/hooks/x", "artifacts/.GIT/x"]
    names += [
        "conftest.py",
        ".cockpit/LEDGER.db-wal",
        ".cockpit/lab.json",
        ".cockpit",
        "artifacts/\0",
        "artifacts/\ud800",
    ]
    for name in [*names, "cockpit.toml", ".cockpit/mail", ".cockpit/.gitignore/x"]:
        rewrite([*lines[:-1], json.dumps({"file": name, "modified": 0}).encode() + b"\n"])
        assert (refused("bad")["code"], Path("out").exists()) == ("BAD_ARCHIVE", False), name


def test_a_cut_or_edited_plain_archive_is_refused(cockpit, lines):
    for spoiled in (lines[:-1], [*lines[:-1], lines[-1][:-9]], [*lines[:-2], lines[-1]], [*lines, b"more\n"]):
        Path("bad").write_bytes(b"".join(spoiled))
        assert refused("bad")["code"] == "BAD_ARCHIVE"
    rewrite([line.replace(b'"text":"1"', b'"text":"2"') for line in lines[:-1]])
    assert "Event 2: its body is not" in refused("bad", status=1)["message"]
    rewrite(lines[:-1])
    assert "not signed" in refused("bad", "--key", cockpit("key", "show").out, status=1)["message"]
    assert "who wrote its files" in NEW.json("import", "bad")["not_checked"]


def test_an_import_overwrites_nothing_and_says_what_the_lab_needs(lab, cockpit, lines):
    NEW.root.mkdir(parents=True)
    (NEW.root / "cockpit.toml").write_text("mine")
    assert NEW.error("import", "archive", status=1)["code"] == "WOULD_OVERWRITE"
    assert os.listdir(NEW.root) == ["cockpit.toml"]
    (NEW.root / "cockpit.toml").unlink()
    fill(lab, 1)
    cockpit.json("seal-epoch")
    assert "ledger continue" in NEW.json("import", "archive")["warnings"][0]
    Path("export").write_text(cockpit("ledger", "export").out)
    with machine("other"):
        assert "key recover" in Cockpit(Path("from-export")).json("import", "export")["warnings"][0]
        assert events(Cockpit(Path("from-export"))) == events(cockpit)


def test_an_export_replaces_an_earlier_archive_and_no_other_file(cockpit, passphrase):
    cockpit.json("key", "add", "recovery", "--out-file", "recovery")
    Path("notes.md").write_text("Mine.")
    for name in ("recovery", "notes.md"):
        before = Path(name).read_bytes()
        assert (cockpit.error("export", name, status=1)["code"], Path(name).read_bytes()) == ("EXISTS", before)
    for words in ((), ("--encrypt",), ()):
        cockpit.json("export", "archive", *words)


def test_a_reformatted_archive_is_named_as_one(cockpit, lines):
    text, entries = b"".join(lines).decode(), [json.loads(line) for line in lines]
    texts = [json.dumps(entries, indent=2), text.replace("\n", "\r\n"), text.replace("\n", "\n\n")]
    for options in ({}, {"indent": 2}, {"indent": 4, "sort_keys": True}):
        texts.append("".join(json.dumps(entry, **options) + "\n" for entry in entries))
    for spoiled in (*map(str.encode, texts), text.encode("utf-8-sig"), text.encode("utf-16")):
        Path("bad").write_bytes(spoiled)
        for error in (refused("bad"), cockpit.error("verify", "bad")):
            assert "was reformatted" in error["message"] and "export again" in error["message"]
