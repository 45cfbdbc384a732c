"""Turns a user's bytes into text, whatever editor or system saved them."""

import codecs
import re

from corpus.errors import Unreadable

# Thai, kana, Han and Hangul, in which spaces don't tell where each word ends. For a character class.
UNSPACED_LETTERS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 65536
_CONTROLS = bytes([*range(0x08), *range(0x0E, 0x1A), *range(0x1C, 0x20)])
_COLOUR = re.compile(r"\x1b\[[0-9;:]{0,60}[mK]")
_BINARY = "is binary, not text. Save it as UTF-8 text"


def decode(data: bytes) -> str:
    """Line ends are left as they are."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        raise Unreadable("is damaged, or mixes encodings. Save it as UTF-8 text") from None
    sample = text[:_SAMPLE]
    if "\0" in sample or _count_controls(sample) > len(sample) / 50 + 2:
        raise Unreadable(_BINARY)
    return text


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_colours(text: str) -> str:
    """For what was saved from a terminal."""
    return _COLOUR.sub("", text) if "\x1b" in text else text


def _count_controls(text: str) -> int:
    data = text.encode(errors="replace")
    return len(data) - len(data.translate(None, _CONTROLS))


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE]
    if b"\0" in sample:
        # UTF-16 with no mark: its zeros all stand on one side.
        even, odd = sample[0::2].count(0), sample[1::2].count(0)
        if len(data) % 2 == 0 and max(even, odd) > len(sample) / 10 and min(even, odd) <= max(even, odd) / 20:
            return "utf-16-be" if even > odd else "utf-16-le"
        raise Unreadable(_BINARY)
    try:
        data.decode()
    except UnicodeDecodeError as error:
        sample = data[max(0, error.start - 1024) :][:_SAMPLE]
        if not _is_damaged_utf8(data[: error.start], sample):
            return _legacy_encoding(sample)
    return "utf-8"


def _is_damaged_utf8(before_fault: bytes, sample: bytes) -> bool:
    """Another encoding seldom makes whole UTF-8 characters, and reading UTF-8 as one would garble them all."""
    text = sample.decode(errors="replace")
    faults = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - faults
    return whole >= faults or len(before_fault) - len(before_fault.decode()) > 8


def _legacy_encoding(sample: bytes) -> str:
    # A few accents among plain letters give a detector too little to go on, and are nearly always Western.
    high = re.findall(rb"[\x80-\xff]+", sample)
    if (
        sum(map(len, high)) < len(sample) / 4
        and max(map(len, high)) <= 3
        and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", sample)
    ):
        return "cp1252"
    from charset_normalizer import from_bytes

    if (best := from_bytes(sample.rpartition(b"\n")[0] or sample).best()) is None:
        raise Unreadable(_BINARY)
    return best.encoding
