import pytest

from cockpit.ledger import cipher


@pytest.fixture
def passphrase(isolation, monkeypatch):
    """Set for the commands, with a key derivation that is cheap."""
    monkeypatch.setattr(cipher, "COST", {"n": 16, "r": 8, "p": 1})
    monkeypatch.setenv("COCKPIT_PASSPHRASE", "crème brûlée")
    return "crème brûlée"
