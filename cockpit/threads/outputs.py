"""Files under `artifacts/`. They are copies of what the ledger holds, for people and other tools to read."""

from datetime import datetime
from pathlib import Path

from cockpit.lab.files import write_whole


def write_output(path: Path, text: str, *, previous: str | None) -> Path | None:
    """`previous` is what we last wrote there. A file that someone has changed since is kept, and its path returned."""
    kept = None
    if path.is_file() and path.read_bytes() not in [
        known.encode(errors="replace") for known in (text, previous) if known
    ]:
        kept = path.rename(path.with_name(f"{path.stem}.edited-{datetime.now():%Y%m%d-%H%M%S-%f}{path.suffix}"))
    write_whole(path, text)
    return kept
