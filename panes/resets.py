"""Reads when a usage limit resets from the words in which a CLI says so."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])")
_WAIT = re.compile(rf"\b(?:in|after) ((?:{_SPAN.pattern},? ?)+)")
_CLOCK = re.compile(
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"\b(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)\b"
    r"(?: \((?P<zone>[\w/+-]+)\)| (?P<utc>GMT|UTC)(?P<shift>[+-]\d\d?(?::\d\d)?)?)?",
    re.IGNORECASE,
)
# A clock time leaves out the seconds.
_ROUNDING = timedelta(minutes=1)


def reset_time(message: str, said_at: float) -> float:
    """Return the time that a message such as "try again at 10:28 AM" or "resets in 2h" gives, or 0 if it gives none."""
    message = " ".join(message[:2000].split())
    if wait := _WAIT.search(message):
        return said_at + sum(float(number) * _UNIT_SECONDS[unit[0]] for number, unit in _SPAN.findall(wait[1]))
    try:
        return _next_time(clock, said_at) if (clock := _CLOCK.search(message)) else 0
    except (ValueError, KeyError, OSError, OverflowError):
        return 0


def _next_time(clock: re.Match[str], said_at: float) -> float:
    now = datetime.fromtimestamp(said_at, _zone(clock))
    hour = int(clock["hour"]) % 12 + (12 if clock["half"].lower() == "pm" else 0)
    moment = now.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    if clock["month"]:
        date = _MONTHS.index(clock["month"].lower()) + 1, int(clock["day"])
        year = int(clock["year"] or now.year + (1 if date < (now.month, now.day) else 0))
        moment = moment.replace(year, *date)
    elif moment + 2 * _ROUNDING < now:
        moment += timedelta(days=1)
    return (moment + _ROUNDING).timestamp()


def _zone(clock: re.Match[str]) -> tzinfo | None:
    """None is this machine's own, which a CLI uses when it names none or gives only its letters."""
    if clock["shift"]:
        hours, _, minutes = clock["shift"][1:].partition(":")
        shift = timedelta(hours=int(hours), minutes=int(minutes or 0))
        return timezone(shift if clock["shift"].startswith("+") else -shift)
    if clock["utc"] or clock["zone"] == "UTC":
        return UTC
    return ZoneInfo(clock["zone"]) if clock["zone"] else None
