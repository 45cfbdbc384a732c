"""Which uncommitted files must stay out of the ledger and the report."""

from fnmatch import fnmatchcase

from cockpit.reflexes.sanitize.credentials import masked

_NAMES = (
    *(
        ".env",
        ".env.*",
        "*.env",
        ".envrc",
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".pgpass",
        "id_rsa*",
        "id_ed25519*",
        "id_ecdsa*",
    ),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.keystore", "*.tfvars", "*.tfstate", "*credentials*", "*secret*"),
)


def is_secret(path: str, content: bytes | None) -> bool:
    """Return whether a file's name or text looks like a secret's."""
    name, text = path.rpartition("/")[2].lower(), (content or b"")[: 2**18].decode(errors="replace")
    return any(fnmatchcase(name, pattern) for pattern in _NAMES) or masked(text) != text
