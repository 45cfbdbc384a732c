"""An evidence record, the `evidence.json` that other tools also write, and a record as Markdown."""

import re
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.files import MIB, read_json
from cockpit.lab.tomlfile import describe
from cockpit.threads.findings.shared_format import SharedFormat

PACK_VERSION = "0.1"


class _Open(SharedFormat):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Excerpt(_Open):
    anchor: str = Field(pattern=r"^E\d{1,9}$")
    text: str
    verbatim: bool = False
    location: str | None = None
    note: str | None = None


class Record(_Open):
    id: str = Field(pattern=r"^EV-\d{1,9}$")
    type: str
    title: str
    source: str = ""
    access_method: str = "manual"
    imported_at: str = ""
    imported_by: str = ""
    relevance: str = ""
    key_findings: list[str] = []
    verified: bool = False
    excerpts: list[Excerpt] = []
    authors: list[str] | None = None
    date: str | None = None
    supports: list[str] | None = None
    refutes: list[str] | None = None
    informs: list[str] | None = None
    verification_notes: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class PackFile(_Open):
    version: str = PACK_VERSION
    thread_id: str = ""
    created_at: str = ""
    next_id: int = 1
    records: list[Record]


def read_pack(path: Path) -> PackFile:
    data = read_json(path, 64 * MIB, "an evidence pack")
    version = str(data.get("version", PACK_VERSION)) if isinstance(data, dict) else PACK_VERSION
    if [int(part) for part in re.findall(r"\d{1,9}", version)[:2]] > [0, 1]:
        raise NewerFormat(str(path), version, PACK_VERSION)
    try:
        return PackFile.model_validate(data | {"version": version} if isinstance(data, dict) else data)
    except ValidationError as error:
        location, problem = describe(error, PackFile)
        raise CockpitError("BAD_EVIDENCE", f"{path}: {'.'.join(map(str, location)) or 'it'} {problem}.") from error


def render_record(record: Record, added_by: str = "") -> str:
    facts = {
        "Type": record.type + (", verified" if record.verified else ", not verified"),
        "Source": record.source,
        "Authors": ", ".join(record.authors or ()),
        "Date": record.date,
        "Relevance": record.relevance,
        "Key findings": "; ".join(record.key_findings),
        "Supports": ", ".join(record.supports or ()),
        "Refutes": ", ".join(record.refutes or ()),
        "Informs": ", ".join(record.informs or ()),
        "Verification": record.verification_notes,
        "Added by": added_by,
    }
    lines = [f"## {record.id}: {record.title}", *(f"- {label}: {text}" for label, text in facts.items() if text)]
    lines = [" ".join(line.split()) for line in lines]
    for excerpt in record.excerpts:
        about = ", ".join(
            filter(None, ("verbatim" if excerpt.verbatim else "paraphrase", excerpt.location, excerpt.note))
        )
        lines += [
            "",
            f"**{record.id}#{excerpt.anchor}** ({' '.join(about.split())})",
            *(f"> {line}" for line in excerpt.text.splitlines()),
        ]
    return "\n".join(lines)
