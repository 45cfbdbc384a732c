"""The steps of docs/teams.md as they are written there, with TLS and a least-privilege role."""

import re
import shlex
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import psycopg
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.ledger.helping import problems
from tests.support import REPOSITORY
from tests.team.hosts import Host
from tests.team.server import PASSWORD, Server

PEM = serialization.Encoding.PEM


def certificate():
    """Self-signed, for the loopback address."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(key, hashes.SHA256()).public_bytes(PEM), private


@pytest.fixture
def server():
    """Of its own, since the steps change who may connect."""
    yield (server := Server())
    server.remove()


def test_the_steps_for_a_team(server, tmp_path):
    page = (REPOSITORY / "docs/teams.md").read_text()
    page = page.replace("db.example.org:5432", f"127.0.0.1:{server.port}").replace("10.0.0.0/8", "127.0.0.1/32")
    settings, access, roles, pgpass, founding, joining, *_ = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    public, private = certificate()
    for name, content in {"server.crt": public, "server.key": private}.items():
        (server.data / name).touch(0o600)
        (server.data / name).write_bytes(content)
        server.own(server.data / name)
    (server.data / "postgresql.conf").write_text(settings)
    (server.data / "pg_hba.conf").write_text(f"local all admin trust\n{access}")
    server.stop(), server.start()
    server.sql(
        "postgres", *roles.splitlines(), *(f"ALTER ROLE {one} PASSWORD '{PASSWORD}'" for one in ("lab_owner", "ada"))
    )

    def follow(name, role, steps):
        host = Host(name, tmp_path / name, tmp_path / f"{name}-run", None)
        (host.home / ".postgresql").mkdir()
        (host.home / ".postgresql/root.crt").write_bytes(public)
        (host.home / ".pgpass").touch(0o600)
        (host.home / ".pgpass").write_text(pgpass.replace(":ada:PASSWORD", f":{role}:{PASSWORD}"))
        for program, *words in map(shlex.split, steps.splitlines()):
            if program == "export":
                host.variables.update([words[0].split("=", 1)])
            else:
                host.json(*words)
        return host

    owner, ada = follow("first", "lab_owner", founding), follow("second", "ada", joining)
    status = ada.json("store", "status")
    assert (status["role"], status["owner"], status["tls"][:3]) == ("ada", False, "TLS")

    ada.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "A=external:test_designer")
    assert not ada.json("redact", ada.say("A", "a secret", "A note"), "--reason", "pasted")["unfinished"]
    with ada.here():
        ada.open().ledger.store.announce("topic", 1, seconds=1, wake=True)
    assert problems(owner) == []
    assert ada.error("store", "migrate", "sqlite")["code"] == "LEDGER_UNWRITABLE"
    assert ada.error("store", "grant", "ada", status=1)["code"] == "NOT_OWNER"
    assert owner.error("store", "grant", 'x"; DROP')["code"] == "UNKNOWN_ROLE"
    url = ada.variables["COCKPIT_STORE"]
    with ada.here(), psycopg.connect(url, autocommit=True) as connection:
        for statement in (
            *("DELETE FROM cockpit.events", "DROP TABLE cockpit.bodies", "UPDATE cockpit.version SET version = 9"),
            *("ALTER TABLE cockpit.events DISABLE TRIGGER ALL", "CREATE TABLE cockpit.more ()"),
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)

    owner.json("store", "grant", "ada", "--read-only")
    assert problems(ada) == [] and ada.json("mail", "thread") and ada.json("session", "status")
    assert "store grant" in ada.error("session", "advance")["message"]
    ada.variables["COCKPIT_STORE"] = url.replace("verify-full", "disable")
    assert "sslmode=verify-full" in ada.error("verify")["message"]
    ada.variables["COCKPIT_STORE"] = url
    (ada.home / ".postgresql/root.crt").write_bytes(certificate()[0])
    assert ada.error("verify")["code"] == "STORE_TLS"
