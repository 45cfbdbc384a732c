"""Naming a store, as far as that goes without a server."""

import subprocess
import sys

import pytest

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.ledger.postgres.address import Address
from tests.support import Cockpit


@pytest.fixture
def url(tmp_path):
    return f"postgresql://ada:s3cret@/lab?host={tmp_path}"


@pytest.mark.parametrize(
    ("written", "url", "password"),
    [
        ("postgresql://db/lab", "postgresql://db/lab", None),
        (" Postgres://ada:s%40fe@db:6000/lab\r\n", "postgresql://ada@db:6000/lab", "s@fe"),
        (
            "postgresql://ada:a@b/c#d:e?f@db/lab?sslmode=require",
            "postgresql://ada@db/lab?sslmode=require",
            "a@b/c#d:e?f",
        ),
        ("postgresql://db/lab?user=a@b&password=x&y&port=7", "postgresql://db/lab?user=a@b&port=7", "x&y"),
        ("postgresql://[::1]:7,db2/lab?password=x", "postgresql://[::1]:7,db2/lab", "x"),
    ],
)
def test_a_urls_password_is_held_apart(written, url, password):
    address = Address.parse(written, "It")
    assert (address.url, address.secrets.get("password"), repr(address)) == (url, password, f"Address(url={url!r})")


@pytest.mark.parametrize(
    "written",
    ["mysql://a:s3cret@db/x", "host=db password=s3cret", "postgresql://a:s3cret/x", "postgresql://a:s3cret?x=@db"],
)
def test_a_bad_url_is_not_repeated(written):
    with pytest.raises(CockpitError, match="not a PostgreSQL URL") as error:
        Address.parse(written, "It")
    assert "s3cret" not in str(error.value)


def test_a_url_neither_hides_a_local_lab_nor_is_ignored(lab, cockpit, url, monkeypatch):
    scratch = Lab.create(lab.root / "scratch", scratch=True)
    monkeypatch.setenv("COCKPIT_STORE", url)
    for words in (["init"], ["verify"], ["seal-epoch"]):
        error = cockpit.error(*words)
        assert error["code"] == "STORE_MISMATCH" and "store migrate" in error["message"]
        assert "s3cret" not in error["message"]
    assert scratch.ledger.head() == 0
    monkeypatch.setenv("COCKPIT_STORE", "SQLite")
    assert cockpit.json("store", "status")["events"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_labs_settings_may_name_a_store_but_hold_no_password(lab, cockpit, url, encoding):
    (lab.root / "cockpit.toml").write_text(f'[store]\r\nurl = "{url}"\r\n', encoding)
    error = cockpit.error("verify")
    assert "holds a password" in error["message"] and "s3cret" not in error["message"]
    (lab.root / "cockpit.toml").write_text(f'[store]\r\nurl = "{url.replace(":s3cret", "")}"\r\n', encoding)
    assert cockpit.error("verify")["code"] == "STORE_MISMATCH"


def test_a_missing_extra_is_named_and_no_lab_is_made(tmp_path, url, monkeypatch):
    monkeypatch.setenv("COCKPIT_STORE", url)
    for name in [name for name in sys.modules if name.startswith("cockpit.ledger.postgres.") and "address" not in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    error = Cockpit(tmp_path / "new").error("init")
    assert error["code"] == "MISSING_EXTRA" and ".[team]" in error["message"]
    assert not (tmp_path / "new").exists()


def test_a_lab_on_sqlite_never_imports_psycopg(lab):
    script = "import sys; from cockpit.cli import main; sys.exit(main(sys.argv[1:]) or 'psycopg' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", script, "store", "--lab", lab.root], capture_output=True).returncode == 0
    )


def test_a_url_is_not_taken_for_a_folder(cockpit, url, tmp_path):
    assert "COCKPIT_STORE" in cockpit.error("init", url)["message"] and not (tmp_path / "postgresql:").exists()
