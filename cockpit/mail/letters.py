"""Reads what an agent put in its outbox: Markdown with optional front matter, or JSON."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.names import check_name, split_names
from cockpit.mail.attachments import File
from cockpit.mail.messages import IMPORTANCES
from cockpit.protocol import front_matter
from cockpit.protocol.nesting import MAX_NESTING, TOO_DEEP
from cockpit.protocol.schema import snake
from corpus.decoding import decode
from corpus.errors import Unreadable

_SYNONYMS = {"thread": "thread_id", "body_md": "body", "in_reply_to": "reply_to", "attachment_paths": "attachments"}
# A full lab, and its operator.
MAX_RECIPIENTS = 129


@dataclass
class Letter:
    """A message before the cockpit has settled its thread and recipients."""

    body: str
    subject: str = ""
    thread: str | None = None
    to: list[str] = field(default_factory=list)
    ack_required: bool = False
    headers: dict[str, Any] = field(default_factory=dict)
    cc: list[str] = field(default_factory=list)
    bcc: list[str] = field(default_factory=list)
    # Empty for the default, which in a reply is that of the message it answers.
    importance: str = ""
    reply_to: int | None = None
    topic: str = ""
    channel: str = ""
    # How long its recipients have to acknowledge it, if not as long as the settings say.
    ack_seconds: float | None = None
    # Files that the sender has read itself; and paths that the cockpit is to read, which must lie in the lab.
    files: list[File] = field(default_factory=list)
    attachment_paths: list[str] = field(default_factory=list)
    # When it was first sent, if that was elsewhere.
    written: str = ""


def read_letter(name: str, data: bytes) -> Letter:
    try:
        text = decode(data)
        written, body = _from_json(text) if name.lower().endswith(".json") else _from_markdown(text)
        headers = {_SYNONYMS.get(snake(key), snake(key)): value for key, value in (written or {}).items()}
        if name.lower().endswith(".json"):
            body = _text(headers, "body")
        if _depth(headers) > MAX_NESTING:
            raise ValueError(f"JSON {TOO_DEEP}")
        subject = " ".join(_text(headers, "subject").split())
        letter = Letter(body, subject, _text(headers, "thread_id").strip() or None, _names(headers, "to"))
        letter.cc, letter.bcc = _names(headers, "cc"), _names(headers, "bcc")
        _take_options(letter, headers)
        letter.ack_required = str(headers.pop("ack_required", "")).lower() in ("true", "yes", "1")
        if headers:
            letter.headers = json.loads(json.dumps(headers), parse_constant=_not_a_number)
    except Unreadable as error:
        raise CockpitError("BAD_MAIL", f"The file {error}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise CockpitError("BAD_MAIL", f"Its {error}. Correct it and put it in the outbox again.") from error
    if not letter.body.strip() and not letter.subject and not letter.attachment_paths:
        raise CockpitError("BAD_MAIL", "It has no body and no subject. Write the message and send it again.")
    return letter


def _take_options(letter: Letter, headers: dict[str, Any]) -> None:
    """A value that means nothing here, as another mail system's might, stays a header."""
    if str(headers.get("importance")).strip().lower() in IMPORTANCES:
        letter.importance = _text(headers, "importance").strip().lower()
    if number := re.fullmatch(r"#?([0-9]{1,18})(?:\.0+)?", str(headers.get("reply_to")).strip()):
        letter.reply_to = int(number[1])
        del headers["reply_to"]
    letter.topic, letter.channel = (
        _text(headers, key).strip() if isinstance(headers.get(key), str | int) else "" for key in ("topic", "channel")
    )
    paths = headers.get("attachments") or []
    paths = paths if isinstance(paths, list) else [paths]
    if all(isinstance(path, str) for path in paths):
        letter.attachment_paths = paths
        headers.pop("attachments", None)


def _from_markdown(text: str) -> tuple[dict[str, Any] | None, str]:
    """Lines may end in a bare carriage return. The body keeps its own line ends."""
    written, body = front_matter.split(text if "\n" in text else text.replace("\r", "\n"))
    return written, text[len(text) - len(body) :]


def _not_a_number(constant: str) -> None:
    raise ValueError(f"{constant} is not a number that JSON allows")


def _from_json(text: str) -> tuple[dict[str, Any], str]:
    try:
        written = json.loads(text)
    except RecursionError:
        raise ValueError(f"JSON {TOO_DEEP}") from None
    except ValueError as error:
        raise ValueError(f"JSON can't be read: {error}") from error
    if not isinstance(written, dict):
        raise ValueError('JSON is not an object such as {"subject": "…", "body": "…"}')
    return written, ""


def _text(headers: dict[str, Any], key: str) -> str:
    value = headers.pop(key, None)
    if isinstance(value, list | dict):
        raise ValueError(f"{key} is not text; put it in quotes")
    return "" if value is None else str(value).encode(errors="replace").decode()


def _names(headers: dict[str, Any], key: str) -> list[str]:
    written = headers.pop(key, None) or []
    parts = written if isinstance(written, list) else [written]
    names = [check_name(name, "a recipient") for part in parts for name in split_names(str(part))]
    if len(set(names)) > MAX_RECIPIENTS:
        raise ValueError(f"list of recipients is over the limit of {MAX_RECIPIENTS}")
    return names


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [member for member in level if isinstance(member, dict | list)]:
        level = [inner for member in level for inner in (member.values() if isinstance(member, dict) else member)]
        depth += 1
    return depth
