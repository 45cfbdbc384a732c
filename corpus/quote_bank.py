"""Brenner Bot's quote bank: tagged quotations, each from a section of the transcript."""

import re
from dataclasses import dataclass, field

_ENTRY = re.compile(r"#{2,3}\s+§\s?(\d{1,6})(?:\s?[-–]\s?§?(\d{1,6})(?=\s|$))?\s*(?:[-–—―−:]+\s*)?(.*)")
_LABELLED = re.compile(r"[*_]{0,2}(takeaway|why it matters|tags)[*_]{0,2}\s*:[*_]{0,2}\s*(.*)", re.IGNORECASE)


@dataclass
class BankEntry:
    line: int
    first: int
    last: int
    title: str
    quote: str = ""
    takeaway: str = ""
    tags: list[str] = field(default_factory=list)

    @property
    def anchor(self) -> str:
        return f"§{self.first}" + (f"-{self.last}" if self.last != self.first else "")


def tag_named(written: str) -> str:
    return "-".join(written.strip("`#*. \t").casefold().replace("_", " ").split())


def bank_entries(text: str) -> list[BankEntry]:
    """Empty for a text that is not a quote bank: one in which most sections are no such entry."""
    if not re.search(r"##\s+§", text):
        return []
    entries: list[BankEntry] = []
    entry, others, label = None, 0, ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if heading := _ENTRY.fullmatch(line):
            first = int(heading[1])
            entries.append(entry := BankEntry(number, first, max(first, int(heading[2] or 0)), heading[3]))
            label = ""
        elif line.startswith("## "):
            entry, others = None, others + 1
        elif entry and line.startswith(">"):
            entry.quote = f"{entry.quote}\n{line[1:].strip()}".strip()
        elif entry:
            # A wrapped line goes on with the label above it.
            found = _LABELLED.fullmatch(line)
            label, rest = (found[1].lower(), found[2]) if found else (label if line.strip("-") else "", line)
            if label == "tags":
                entry.tags += filter(None, map(tag_named, re.split(r"[,;]|`\s+`", rest)))
            elif label:
                entry.takeaway = f"{entry.takeaway} {rest}".strip()
    quoting = [entry for entry in entries if entry.quote]
    return quoting if len(quoting) >= others else []
