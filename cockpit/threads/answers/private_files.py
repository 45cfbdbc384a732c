"""Which uncommitted files must stay out of the ledger and the report."""

from collections.abc import Collection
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
# A report needs the code that was studied, and not the notes that lie beside it.
_DOCUMENTS = (
    *(".md", ".txt", ".rst", ".org", ".rtf", ".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsx", ".ppt", ".pptx", ".eml"),
    *(".log", ".png", ".jpg", ".jpeg", ".gif", ".bak", ".orig", ".swp", ".proof", "_history"),
)


def is_private(path: str, content: bytes | None, used: Collection[str]) -> bool:
    """Return whether a file looks secret, by its name or its text, or is a document that no command names."""
    name, text = path.rpartition("/")[2].lower(), (content or b"")[: 2**18].decode(errors="replace")
    is_secret = any(fnmatchcase(name, pattern) for pattern in _NAMES) or masked(text) != text
    return is_secret or (name.endswith(_DOCUMENTS) and path not in used)
