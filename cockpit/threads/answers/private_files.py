"""Which uncommitted files must stay out of the ledger and the report."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from cockpit.reflexes.sanitize.credentials import masked
from cockpit.sandbox.project import Project
from cockpit.threads.answers.protection import PROGRAM_ENDINGS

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
_BUILD_ENDINGS = (
    *(".sh", ".bash", ".toml", ".cfg", ".lock", ".mod", ".sum", ".gradle", ".cmake", ".mk", ".proto", ".pyi", ".css"),
    *("makefile", "justfile", "package.json", "package-lock.json", "tsconfig.json", "pom.xml", "requirements.txt"),
    *("cmakelists.txt", "pytest.ini", "tox.ini", ".gitignore", ".gitattributes", ".vue", ".svelte"),
)


def is_private(project: Project, used: Collection[str], path: str, is_committed: bool) -> bool:
    """Return whether a file looks secret, or is a document or a new data file that no command's program names."""
    name, text = path.rpartition("/")[2], (project.read(path) or b"")[: 2**18].decode(errors="replace")
    if any(fnmatchcase(name.lower(), pattern) for pattern in _NAMES) or masked(text) != text:
        return True
    is_code = name.lower().endswith((*PROGRAM_ENDINGS, *_BUILD_ENDINGS)) or text.startswith("#!")
    # A new .sql file is as likely a dump as a query.
    is_code = is_code and not name.lower().endswith(".sql")
    if path in used or is_code or (is_committed and not name.lower().endswith(_DOCUMENTS)):
        return False
    return not any(name.encode() in (project.read(program) or b"") for program in used)
