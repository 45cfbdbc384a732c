"""Splits a unified diff into files and blocks of lines. It trusts no line count, since models get them wrong."""

import base64
import codecs
import os
import re
import textwrap
import zlib
from dataclasses import dataclass, field

from cockpit.errors import CockpitError
from cockpit.sandbox.files import git_mode

MAX_FILE_BYTES = 64 * 1024 * 1024
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_RANGES = re.compile(r"@@+ *-(\d{1,12})(?:,(\d+))? +\+\d+(?:,\d+)? *(?:@@+)?(.*)")
_MODE = re.compile(r"(new file|deleted file|old|new) mode ([0-7]{6})\s*$")
_MOVE = re.compile(r"(rename|copy) (from|to) (.+)")
_ENVELOPE = re.compile(r"\*\*\* (Update File|Add File|Delete File|Move to): (.+)")
_STAMP = re.compile(r"\s+\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*$")


def bad_patch(message: str) -> CockpitError:
    return CockpitError("BAD_PATCH", message)


@dataclass
class Block:
    """The lines under one `@@`, each with its mark: a space, `-` or `+`."""

    # Where the diff says that it starts, counted from 0, and the text after its `@@`.
    start: int | None = None
    heading: str = ""
    lines: list[tuple[str, bytes]] = field(default_factory=list)


@dataclass
class Section:
    """What a diff says about one file."""

    old_name: str = ""
    new_name: str = ""
    from_git: bool = False
    creates: bool = False
    deletes: bool = False
    # "rename" or "copy". Their names have no a/ or b/.
    move: str = ""
    new_mode: int = 0
    blocks: list[Block] = field(default_factory=list)
    literal: bytes | None = None


def read_sections(text: str) -> list[Section]:
    lines, sections, at = _lines(text), list[Section](), 0
    named = False
    while at < len(lines):
        line = lines[at].removesuffix("\r")
        if line.startswith("diff --git "):
            sections.append(Section(*_git_names(line.removeprefix("diff --git ")), from_git=True))
            named = False
        elif _starts_names(lines, at):
            if named or not sections or sections[-1].blocks or not _is_about(sections[-1], lines[at : at + 2]):
                sections.append(Section())
            _take_names(sections[-1], _name(line[4:]), _name(lines[at + 1][4:]))
            named, at = True, at + 1
        elif envelope := _ENVELOPE.match(line):
            _take_envelope(sections, envelope[1], envelope[2].strip())
            named = True
        elif line.startswith("@@") or (named and not sections[-1].blocks and line[:1] in ("+", "-", " ")):
            if not sections:
                raise bad_patch("The patch names no file. Put `--- a/PATH` and `+++ b/PATH` before its first `@@`.")
            block, at = _block(lines, at)
            sections[-1].blocks.append(block)
            continue
        elif sections and line == "GIT binary patch":
            sections[-1].literal = _literal(lines, at + 1)
        elif line.startswith("Binary files "):
            raise bad_patch(f"The patch says only “{line}”. Make the change in your copy, or leave that file out.")
        elif sections and not sections[-1].blocks:
            _take_header(sections[-1], line)
        at += 1
    return sections


def _lines(text: str) -> list[str]:
    if re.search("[\ud800-\udfff]", text):
        raise bad_patch("The patch holds half of a surrogate pair. Send it as valid Unicode.")
    text = text.removeprefix("\ufeff")
    first = re.search(r"^([ \t]*)(diff --git |--- |\*\*\* ).*", text, re.MULTILINE)
    if first and first[0].endswith("\r"):
        text = text.replace("\r\n", "\n")
    if first and first[1]:
        text = textwrap.dedent(text[first.start() :])
    return text.split("\n")


def _starts_names(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and at + 1 < len(lines) and lines[at + 1].startswith("+++ ")


def _is_about(section: Section, names: list[str]) -> bool:
    """Say whether the `---` and `+++` lines belong to the `diff --git` line before them."""
    if not (section.move or section.creates or section.deletes or section.new_mode):
        return True
    return any(os.path.basename(_name(line[4:])) == os.path.basename(section.new_name) for line in names)


def _ends_block(lines: list[str], at: int) -> bool:
    line = lines[at]
    if _starts_names(lines, at):
        # Otherwise they are a removed line that starts with `--`, and an added one that starts with `++`.
        return at + 2 < len(lines) and lines[at + 2].startswith("@@")
    if line == "-- " and at + 1 < len(lines) and re.match(r"\d+\.\d+", lines[at + 1]):
        return True
    return line.startswith(("@@", "diff -", "```", "*** ", "Index: ", "Binary files ", "Only in "))


def _block(lines: list[str], at: int) -> tuple[Block, int]:
    block = Block()
    if ranges := _RANGES.match(lines[at]):
        block.start = int(ranges[1]) if ranges[2] == "0" else max(0, int(ranges[1]) - 1)
        block.heading = ranges[3].strip()
    elif lines[at].startswith("@@"):
        block.heading = lines[at].rpartition("@@")[2].strip()
    if lines[at].startswith("@@"):
        at += 1
    marked = 0
    while at < len(lines) and not _ends_block(lines, at):
        line = lines[at]
        if line.startswith("\\ ") and block.lines:
            mark, content = block.lines.pop()
            block.lines.append((mark, content.removesuffix(b"\n")))
        elif line[:1] in (" ", "+", "-"):
            block.lines.append((line[0], _encoded(line[1:])))
            marked = len(block.lines)
        elif ranges and _starts_words(lines, at) and sum(mark != "+" for mark, _ in block.lines) == int(ranges[2] or 1):
            break
        else:
            # Context that lost its space or, if no marked line follows, words after the diff.
            block.lines.append((" ", _encoded(line)))
        at += 1
    del block.lines[marked:]
    return block, at


def _starts_words(lines: list[str], at: int) -> bool:
    """Say whether a blank line and a sentence stand here. A list in what follows would look like removed lines."""
    return not lines[at] and at + 1 < len(lines) and lines[at + 1][:1].isupper()


def _encoded(line: str) -> bytes:
    return line.encode() + b"\n"


def _name(text: str) -> str:
    if quoted := re.match(_QUOTED, text.strip()):
        try:
            return os.fsdecode(codecs.decode(_encoded(quoted[0][1:-1])[:-1], "unicode_escape").encode("latin-1"))
        except UnicodeError:
            raise bad_patch(f"The file name {text!r} has a bad escape. Write it without quotes.") from None
    return (text.partition("\t")[0] if "\t" in text else _STAMP.sub("", text)).strip()


def _git_names(text: str) -> tuple[str, str]:
    if both := re.fullmatch(rf"({_QUOTED}) (.+)|(.+?) ({_QUOTED})", text):
        return _name(both[1] or both[3]), _name(both[2] or both[4])
    middle = len(text) // 2
    if text[middle : middle + 1] == " " and text[2:middle] == text[middle + 3 :]:
        return text[:middle], text[middle + 1 :]
    old, gap, new = text.partition(" b/" if " b/" in text else " ")
    return old, (gap + new).strip()


def _take_names(section: Section, old: str, new: str) -> None:
    section.creates |= old in ("/dev/null", "a/dev/null", "dev/null")
    section.deletes |= new in ("/dev/null", "b/dev/null", "dev/null")
    if not section.move:
        section.old_name = new if section.creates else old
        section.new_name = old if section.deletes else new


def _take_header(section: Section, line: str) -> None:
    if mode := _MODE.match(line):
        if mode[2] == "160000":
            raise bad_patch(f"The patch moves the submodule {section.new_name}. Change the files in it instead.")
        section.creates |= mode[1] == "new file"
        section.deletes |= mode[1] == "deleted file"
        if mode[1].startswith("new"):
            section.new_mode = git_mode(int(mode[2], 8))
    elif move := _MOVE.match(line):
        section.move = move[1]
        if move[2] == "from":
            section.old_name = _name(move[3])
        else:
            section.new_name = _name(move[3])


def _take_envelope(sections: list[Section], action: str, name: str) -> None:
    """Read a header of the `*** Begin Patch` form, in which Codex writes."""
    if action == "Move to" and sections:
        sections[-1].move, sections[-1].new_name = "rename", name
    else:
        sections.append(Section(name, name, creates=action == "Add File", deletes=action == "Delete File"))


def _literal(lines: list[str], at: int) -> bytes:
    size = re.fullmatch(r"literal (\d{1,12})", lines[at]) if at < len(lines) else None
    if not size or int(size[1]) > MAX_FILE_BYTES:
        raise bad_patch("A binary file must be given whole, as a `literal` of at most 64 MiB. Change it in your copy.")
    packed = bytearray()
    try:
        for line in lines[at + 1 :]:
            if not re.fullmatch(r"[A-Za-z]\S+", line):
                break
            length = ord(line[0]) - ord("A") + 1 if line[0].isupper() else ord(line[0]) - ord("a") + 27
            packed += base64.b85decode(line[1:])[:length]
        data = zlib.decompressobj().decompress(packed, int(size[1]) + 1)
    except (ValueError, zlib.error):
        data = None
    if data is None or len(data) != int(size[1]):
        raise bad_patch("The patch's binary data is damaged. Make the change in your copy instead.")
    return data
